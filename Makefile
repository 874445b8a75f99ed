PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable

.PHONY: install install-dev demo test quick lint benchmark stress

install: .venv/installed
install-dev: .venv/installed-dev

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Synsight needs Python 3.11 to 3.14: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml | $(BIN)/uv
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/uv
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed

demo: install
	$(BIN)/synsight demo
	@echo "To have synsight on your path: . $(BIN)/activate"

test: install-dev
	$(BIN)/pytest

quick: install-dev
	$(BIN)/pytest -m quick

lint: install-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/pyright

benchmark: install-dev
	$(INSTALL) ".[dev,benchmark]"
	$(BIN)/python benchmarks/run.py --data "$(DATA)"

stress: install-dev
	STRESS_ROUNDS=$${STRESS_ROUNDS:-20} $(BIN)/pytest -v tests/stress
