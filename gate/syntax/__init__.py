"""What source files define and refer to."""
