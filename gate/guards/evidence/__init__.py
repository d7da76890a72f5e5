"""The `evidence` guard."""
