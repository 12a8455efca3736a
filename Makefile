PYTHON ?= python3
BIN := .venv/bin
CYTHON_SOURCES := $(shell find relica -name '*.pyx' -o -name '*.pxd')

.PHONY: run test lint bench build clean

run: build
	$(BIN)/relica serve $(ARGS)

test: lint tests/sdk/node_modules
	$(BIN)/pytest -n auto --dist worksteal
	$(MAKE) bench

lint: build
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint $(CYTHON_SOURCES)
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: build
	$(BIN)/pytest benchmarks

build: .venv/built

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/built

.venv/built: setup.py $(CYTHON_SOURCES) | .venv/installed
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

%/node_modules: %/package-lock.json
	cd $* && npm ci --no-audit --no-fund
	touch $@

clean:
	git clean -dfX --exclude='!/relica.db*'
