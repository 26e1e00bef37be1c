PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
LAYOUT := build/layout

.PHONY: demo test lint benchmarks

demo: $(VENV)/installed
	$(BIN)/padflow demo demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

# mypy and import-linter need flows/ and tasks/ inside padflow/, as they are once installed.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(LAYOUT)/padflow && mkdir -p $(LAYOUT) && cp -Rp padflow $(LAYOUT) && cp -Rp flows tasks $(LAYOUT)/padflow
	cd $(LAYOUT) && $(BIN)/mypy --config-file ../../pyproject.toml
	cd $(LAYOUT) && $(BIN)/lint-imports --no-logo ../../pyproject.toml

benchmarks: $(VENV)/installed-dev
	PATH="$(BIN):$$PATH" $(BIN)/python -m benchmarks

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ $(VENV)/installed
