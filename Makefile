PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
# Tools whose pins clash with ours each get an environment of their own.
TOOLS := $(patsubst tests/environments/%.txt,.venv-%/installed,$(wildcard tests/environments/*.txt))
# Installing compiles the viewer, so a change to it installs again.
INPUTS := pyproject.toml constraints.txt $(shell find viewer/src viewer/package-lock.json -type f)

.PHONY: demo test test-all lint constraints clean

demo: .venv/installed
	@PATH="$(CURDIR)/$(BIN):$$PATH" lineage demo
	@echo "To use the lineage command in this shell: source $(BIN)/activate"

# Tests start hundreds of processes, and where Python may not save bytecode each would compile anew.
test: .venv/installed-dev
	@$(BIN)/python -m compileall -q collector connectors
	$(PYTEST) -m 'not slow'

test-all: test $(TOOLS)
	$(PYTEST) -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm --prefix viewer run --silent check

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: $(INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	@touch $@

.venv/installed-dev: $(INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[all,dev]'
	@touch $@ .venv/installed

.venv-%/installed: tests/environments/%.txt
	$(PYTHON) -m venv .venv-$*
	.venv-$*/bin/python -m pip install --quiet -r $<
	@touch $@

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(PYTHON) -m venv --clear .venv-pins
	.venv-pins/bin/python -m pip install --quiet '.[all,dev]'
	.venv-pins/bin/python -m pip list --format freeze --exclude lineage-collector \
		--exclude pip --exclude setuptools > constraints.txt
	rm -rf .venv-pins

clean:
	rm -rf .venv .venv-* .cache build dist
