"""The `contract` guard."""
