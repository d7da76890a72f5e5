"""What a project with no settings would have the gate run, read from its own files."""
