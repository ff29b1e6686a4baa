PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest --maxprocesses 8 --dist worksteal
CORES = $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

# Tests start many processes, and without bytecode each would compile the whole package again.
unexport PYTHONDONTWRITEBYTECODE
export PATH := $(PATH):$(CURDIR)/.tools/bin

.PHONY: help demo test quick lint setup pins

help: ## List the targets
	@grep -E '^[a-z]+:.*## ' Makefile | sed -E 's/:.*## /\t/'

demo: .venv/.installed ## Set up, and see the whole loop with no key and no Docker
	@$(BIN)/handraise demo

# One process more than cores, since tests often wait. More than that cost more than they gain.
test: setup ## Set up, and run all tests. Those that need Postgres, Chromium or Node.js skip without them
	$(PYTEST) --numprocesses $$(($(CORES) + 1)) $(ARGS)

quick: setup ## Run the tests that need no server
	$(PYTEST) --numprocesses $$(($(CORES) + 1)) -m 'not server' $(ARGS)

lint: setup ## ruff, Biome, strict tsc, the direction of imports, and strict mypy
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	npx --no-install biome ci .
	npx --no-install tsc --project clients/typescript --noEmit
	npx --no-install tsc
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

setup: .venv/.developer .tools/.installed $(if $(shell command -v npm),node_modules/.package-lock.json) ## Install the development tools

pins: setup ## Write constraints.txt anew from pyproject.toml
	$(BIN)/uv pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --output-file constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "handraise needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing handraise into .venv. The first time, this takes a minute or two."
	@$(INSTALL) --editable .
	@touch $@

# uv, because the tests of installing then find every package in its cache.
.venv/.developer: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) uv
	$(BIN)/uv --quiet --native-tls pip install --python .venv --constraint constraints.txt --editable '.[dev]'
	@touch $@ .venv/.installed

node_modules/.package-lock.json: package-lock.json
	npm ci --silent --no-audit --no-fund

.tools/.installed: | .venv/.developer
	$(BIN)/python .ci/install_tools.py actionlint shellcheck
	@touch $@
