# `make run` and `make test` set everything up first, in .venv. Only `make check` needs Node.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check

run: .venv/installed
	$(BIN)/fieldmark $(if $(FOLDER),label "$(patsubst ~/%,$(HOME)/%,$(FOLDER))",demo) $(OPTIONS)

test: .venv/installed-dev
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install chromium
	$(BIN)/pytest

# mypy cannot follow the package-dir mapping, so it is given a folder of links.
check: .venv/installed-dev node_modules/.package-lock.json
	npm run check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/types/fieldmark
	for name in app assets engine store; do ln -sfn ../../../$$name build/types/fieldmark/$$name; done
	MYPYPATH=build/types $(BIN)/mypy -p fieldmark
	PYTHONPATH=build/types $(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -e ".[dev]"
	touch $@ .venv/installed

node_modules/.package-lock.json: package.json package-lock.json
	npm ci
