"""`gate init`: a list of planned edits, which is then either shown or applied."""
