"""The `rules` guard."""
