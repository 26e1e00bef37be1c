PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
LAYOUT := build/layout

.PHONY: demo test lint install

demo: install
	$(BIN)/padflow demo demo

test: install
	$(BIN)/pytest -n 2 --dist loadfile

# mypy and import-linter need flows/ and tasks/ inside padflow/, as they are once installed.
lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(LAYOUT)/padflow && mkdir -p $(LAYOUT) && cp -Rp padflow $(LAYOUT) && cp -Rp flows tasks $(LAYOUT)/padflow
	cd $(LAYOUT) && $(BIN)/mypy --config-file ../../pyproject.toml
	cd $(LAYOUT) && $(BIN)/lint-imports --no-logo ../../pyproject.toml

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml setup.py
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
