"""Whoever answers a prompt: a server, a coding agent's command line, or any command."""
