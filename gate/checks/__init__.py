"""Running one check and deciding what it proved."""
