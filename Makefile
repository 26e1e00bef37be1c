PYTHON ?= $(shell command -v python3.11 || command -v python3)
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
LAYOUT := build/layout
UV := build/uv/bin/uv
NEWEST_PYTHON ?= python3.14

# The tests start many processes. If Python may not write bytecode, each compiles every module again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-newest lint benchmarks constraints

demo: $(VENV)/installed
	$(BIN)/padflow demo demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -n 2 --dist worksteal

# A short check on the newest Python, with the newest releases that pyproject.toml allows.
test-newest: $(UV)
	$(UV) venv --quiet --clear --python $(NEWEST_PYTHON) build/newest
	$(UV) pip install --quiet --python build/newest --editable . pytest pytest-xdist
	build/newest/bin/pytest -n 2 -W error::DeprecationWarning -W error::FutureWarning tests/test_quiet.py tests/media

# mypy and import-linter need flows/ and tasks/ inside padflow/, as they are once installed.
lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf $(LAYOUT)/padflow && mkdir -p $(LAYOUT) && cp -Rp padflow $(LAYOUT) && cp -Rp flows tasks $(LAYOUT)/padflow
	cd $(LAYOUT) && $(BIN)/mypy --config-file ../../pyproject.toml
	cd $(LAYOUT) && $(BIN)/lint-imports --no-logo ../../pyproject.toml

benchmarks: $(VENV)/installed-dev
	PATH="$(BIN):$$PATH" $(BIN)/python -m benchmarks

# This keeps every pin that pyproject.toml still allows. To move them all: make constraints UPGRADE=--upgrade
constraints: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --all-extras --no-annotate $(UPGRADE) \
		--custom-compile-command "make constraints" --output-file constraints.txt pyproject.toml

$(UV):
	$(PYTHON) -m venv build/uv
	build/uv/bin/pip install --quiet uv

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml setup.py constraints.txt | $(BIN)/python
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

$(VENV)/installed-dev: pyproject.toml setup.py constraints.txt | $(BIN)/python $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt --editable ".[dev]"
	touch $@ $(VENV)/installed
