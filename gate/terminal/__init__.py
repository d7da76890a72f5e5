"""Text and progress for a terminal. Nothing here knows of features."""
