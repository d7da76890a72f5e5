"""Mail servers that deliver to nobody: Mailpit, or a built-in one with the same routes."""
