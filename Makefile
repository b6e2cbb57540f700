PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

.PHONY: install demo serve test test-slow lint constraints

install: .venv/.installed-references

demo: .venv/.installed
	$(BIN)/python examples/demo.py

serve: .venv/.installed-references
	$(BIN)/passblame serve

test: .venv/.installed-dev
	$(PYTEST) -m "not slow" $(PYTEST_ARGS)

test-slow: .venv/.installed-dev
	$(PYTEST) -m slow $(PYTEST_ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

constraints: .venv/.installed
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --upgrade --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' \
		|| { echo "passblame needs Python 3.11 to 3.13. Try: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing passblame and IREE into .venv"
	$(INSTALL) --editable .
	@touch $@

.venv/.installed-references: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing passblame, IREE, jaxlib and ONNX into .venv"
	$(INSTALL) --editable '.[references]'
	@touch .venv/.installed $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing passblame, IREE and the test tools into .venv"
	$(INSTALL) --editable '.[dev]'
	@touch .venv/.installed .venv/.installed-references $@
