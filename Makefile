PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: install demo test quick lint benchmark stress

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "Synsight needs Python 3.11 to 3.14: make PYTHON=python3.12")'
	test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m pip install --quiet --disable-pip-version-check uv; }
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/synsight demo
	@echo "To have synsight on your path: . $(BIN)/activate"

test: install
	$(BIN)/pytest

quick: install
	$(BIN)/pytest -m quick

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/pyright

benchmark: install
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --editable ".[dev,benchmark]"
	$(BIN)/python benchmarks/run.py --data "$(DATA)"

stress: install
	STRESS_ROUNDS=$${STRESS_ROUNDS:-20} $(BIN)/pytest -v tests/stress
