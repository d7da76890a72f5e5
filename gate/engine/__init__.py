"""Checkouts, commands, experiments and their results."""
