# Each target sets up what it needs. Python 3.11 or newer is all that must be installed.
PYTHON ?= python3
UV := $(shell uv --version >/dev/null 2>&1 && command -v uv || echo .tools/bin/uv)
SYNC := $(UV) sync --frozen --inexact --python $(PYTHON)
BIN := .venv/bin
# Not --dist loadfile: it runs only one of Schemathesis's tests, which all have the same id.
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# numba's cache does not tell code with bounds checks from code without, so each has a folder.
CHECKED := NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.boundscheck_cache

.PHONY: run test test-bounds lint bench setup

run: $(UV)
	$(SYNC) --no-dev
	$(BIN)/python -m everspan.precompile
	$(BIN)/everspan serve --demo $(ARGS)

test: setup
	$(BIN)/python -m everspan.precompile
	$(PYTEST) $(ARGS)

test-bounds: setup
	$(CHECKED) $(BIN)/python -m everspan.precompile
	$(CHECKED) $(PYTEST) tests/engine $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(UV)
	$(if $(DATA),,$(error Name the folder of the data sets: make bench DATA=folder))
	$(SYNC) --group bench
	$(BIN)/python -m everspan.precompile
	$(BIN)/python -m benchmarks "$(DATA)" $(ARGS)

setup: $(UV)
	$(SYNC)

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
