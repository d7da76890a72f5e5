"""What the guards about tests have in common."""
