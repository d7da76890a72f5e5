PYTHON ?= python3
BIN := .venv/bin
# Named after its inputs, not dated: a fresh checkout of the same lock file needs no new install.
ENV := $(BIN)/.installed-$(firstword $(shell cat requirements.lock pyproject.toml | cksum))
# Every test starts the gate as a process; without bytecode each start compiles it anew.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: env lint check e2e test verify demo bench claims hosts soak lock

env: $(ENV)

$(ENV):
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	rm -f $(BIN)/.installed-*
	$(BIN)/python -m pip install --quiet --no-deps --requirement requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

lint: $(ENV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

check: lint
	$(BIN)/pytest -q tests/unit

e2e: $(ENV)
	$(BIN)/pytest -q -n auto --dist worksteal tests/integration tests/e2e

test: lint
	$(BIN)/pytest -q -n auto --dist worksteal

verify: $(ENV)
	$(BIN)/gate verify --jobs 2

demo: $(ENV)
	$(BIN)/python examples/password_reset/demo.py

bench: $(ENV)
	$(BIN)/python -m benchmarks.speed

claims: $(ENV)
	$(BIN)/python -m benchmarks.claims

# Installs five agent hosts from npm (1.5 GB), and runs the gate inside them with no network.
hosts: $(ENV)
	$(BIN)/python -m benchmarks.hosts

# The fault and property tests, with new random cases and twenty times as many.
soak: $(ENV)
	GATE_TESTS_SOAK=20 $(BIN)/pytest -q -n auto --dist worksteal tests/e2e/test_faults.py tests/integration/test_state_machine.py

# Needs uv. The result installs with plain pip.
lock:
	uv pip compile pyproject.toml --extra mcp --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file requirements.lock
