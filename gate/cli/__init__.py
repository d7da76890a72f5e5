"""Arguments, and the one error boundary."""
