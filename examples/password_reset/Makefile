.PHONY: check e2e

check:
	pytest -q tests/unit

e2e:
	gate exec -- pytest -q tests/e2e
