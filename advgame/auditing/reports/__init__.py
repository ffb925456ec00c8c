"""An audit for people (terminal, HTML) and for programs (JSON)."""
