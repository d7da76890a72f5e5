"""What a coding agent's host calls: `gate hook start`, `pre-tool` and `stop`."""
