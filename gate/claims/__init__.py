"""`done`, `try`, `verify`, `audit`, `approve`, `status`, `start`, `block` and `exec`."""
