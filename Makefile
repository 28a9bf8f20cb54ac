# Needs only Python 3.11 or later, git and make. The first target that runs sets up .venv.
PYTHON ?= python3
BIN := .venv/bin
KG := $(BIN)/kg
WORKERS ?= 2

# Without bytecode, each process that the tests start would compile kg and the tests anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test test-quick test-neural lint format

demo: .venv/installed
	$(KG) ingest examples/shop --workspace shop
	$(KG) search "where is the card charged" --limit 3 --workspace shop
	$(KG) deps payments --env prod --workspace shop
	$(KG) envs staging prod --workspace shop
	$(KG) show PAYMENT_TIMEOUT_SECONDS --workspace shop
	@echo "Neo4j keeps running for your own questions. Stop it with: $(KG) db stop"

test: .venv/installed-dev
	$(BIN)/pytest -n $(WORKERS) $(ARGS)

# Those that need no database.
test-quick: .venv/installed-dev
	$(BIN)/pytest -n $(WORKERS) -m 'not neo4j and not neural' $(ARGS)

# Apart from `test`, since PyTorch takes 6 GB.
test-neural: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable '.[neural]'
	$(BIN)/pytest -m neural $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/installed-dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/installed
