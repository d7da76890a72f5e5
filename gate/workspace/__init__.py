"""Git, clean checkouts and child processes."""
