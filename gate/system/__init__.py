"""Git, processes, the shell and files. Nothing here knows of features."""
