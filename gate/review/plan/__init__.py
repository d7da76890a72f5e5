"""`gate plan`."""
