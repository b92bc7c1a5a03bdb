PYTHON ?= python3
BIN := .venv/bin
# Part of `make chaos`, since it would take `make test` past ten minutes on two slow cores.
SHORT_CHAOS := tests/chaos/test_short_trial.py
INSTALL ?= $(BIN)/pip install -q --disable-pip-version-check --no-compile

# Nothing that make starts may look for Google's metadata server.
export NO_GCE_CHECK := true
# The tests start many processes, and each would compile the same modules again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint e2e chaos test-deploy bench lock

demo: .venv/.runtime
	@$(BIN)/dataplex-bridge demo

test: lint pytest

pytest: .venv/.dev
	$(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder --ignore $(SHORT_CHAOS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

e2e: .venv/.dev
	$(BIN)/python -m tests.e2e

chaos: .venv/.dev
	$(BIN)/pytest -q $(SHORT_CHAOS)
	$(BIN)/python -m tests.chaos $(CHAOS)

test-deploy: .venv/.dev
	tests/deploy/run

bench: .venv/.dev
	$(BIN)/python -m benchmarks

# Run it after changing the dependencies in pyproject.toml.
lock:
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --generate-hashes pyproject.toml -o requirements.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --generate-hashes --extra catalog --extra kafka -c requirements.txt pyproject.toml -o requirements-image.txt
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --generate-hashes --extra catalog --extra kafka --extra mcp --extra dev -c requirements-image.txt pyproject.toml -o requirements-dev.txt

# The lock files are complete. Without --no-deps, an older pip looks up a package with an extra again, and finds a newer one.
.venv/.runtime: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one: make PYTHON=python3.12")'
	@echo "Installing into .venv"
	@test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@$(INSTALL) --require-hashes --no-deps -r requirements.txt
	@$(INSTALL) --no-deps -e .
	@$(BIN)/python -m compileall -qq -j0 bridge .venv/lib || true  # It only saves time at each start.
	@touch $@

.venv/.dev: .venv/.runtime requirements-dev.txt
	@echo "Installing the test tools into .venv"
	@$(INSTALL) --require-hashes --no-deps -r requirements-dev.txt
	@$(BIN)/python -m compileall -qq -j0 -x '/mypyc?/' .venv/lib || true
	@touch $@
