"""The `canary` guard."""
