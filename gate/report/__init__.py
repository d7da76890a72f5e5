"""`gate report`."""
