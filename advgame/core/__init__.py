"""What every layer uses: instances, labels, utilities, names, splits and array types."""
