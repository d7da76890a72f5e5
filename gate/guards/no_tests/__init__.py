"""The `no-tests` guard."""
