"""What a user's repository holds: the list, the settings, the ledger, standings and the baseline."""
