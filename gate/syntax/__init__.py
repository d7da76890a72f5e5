"""What source files define and refer to.

Pure functions of (path, text). For a file in none of the six languages they find nothing, so ask
`languages.language_of` first and say that you did not look. Only `languages` is cheap to import.
"""
