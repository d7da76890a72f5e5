"""The project's own compose file, rewritten so that a run shares nothing with anybody."""
