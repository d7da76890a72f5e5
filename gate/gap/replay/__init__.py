"""`gate gap --replay`: the tasks of git history, each run again at its commit."""
