# start.py sets everything up first, in .venv. Only `make check` needs Node.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test check

run:
	$(PYTHON) start.py $(if $(FOLDER),label "$(patsubst ~/%,$(HOME)/%,$(FOLDER))",demo) $(OPTIONS)

test:
	$(PYTHON) start.py test

# mypy cannot follow the package-dir mapping, so it is given a folder of links.
check: node_modules/.package-lock.json
	$(PYTHON) start.py setup
	npm run check
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/types/fieldmark
	for name in app assets engine store; do ln -sfn ../../../$$name build/types/fieldmark/$$name; done
	MYPYPATH=build/types $(BIN)/mypy -p fieldmark -m start
	PYTHONPATH=build/types $(BIN)/lint-imports

node_modules/.package-lock.json: package.json package-lock.json
	npm ci
