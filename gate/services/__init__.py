"""Real databases, mail servers and the app under test, behind `interface.Stack`."""
