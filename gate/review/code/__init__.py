"""The changed code as a review reads it."""
