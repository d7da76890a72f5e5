"""`gate score`."""
