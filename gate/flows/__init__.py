"""One module per command: a list of stages that returns one result."""
