"""`gate gap --replay`: the gap of a repository that has no ledger, from its git history."""
