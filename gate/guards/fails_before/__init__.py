"""The `fails-before` guard."""
