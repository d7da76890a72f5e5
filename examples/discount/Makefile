.PHONY: check

check:
	python -m compileall -q .
