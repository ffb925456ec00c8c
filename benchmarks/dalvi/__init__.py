"""The experiments of section 6 of Dalvi et al., one module each."""
