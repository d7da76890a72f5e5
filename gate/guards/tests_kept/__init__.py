"""The `tests-kept` guard."""
