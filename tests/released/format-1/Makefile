check:
	@true
