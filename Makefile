# The tests need symusic, which has no build for Python 3.15. The package itself runs there too.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find cython_src -type f)

.PHONY: demo test lint sanitize install

demo: .venv-demo/installed
	.venv-demo/bin/python -m examples.demo demo_output

test: install
	$(BIN)/python -m pytest -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

sanitize: install
	scripts/sanitize.sh $(BIN)/python

install: $(VENV)/installed

.venv-demo/installed: $(BUILD_INPUTS)
	python3 -m venv --clear .venv-demo
	.venv-demo/bin/python -m pip install --quiet --editable .
	touch $@

$(VENV)/installed: $(BUILD_INPUTS) .python-version
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[test,lint]"
	touch $@
