"""The kinds of server that the gate knows. A new one is a module with a `Kind`, and a line in `registry`."""
