"""`gate doctor`."""
