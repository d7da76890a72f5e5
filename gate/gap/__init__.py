"""`gate gap`."""
