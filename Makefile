# `make` sets everything up and runs the demo round. It needs Python 3.11 or newer: make PYTHON=python3.12
PYTHON ?= python3
CORES ?= all
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo install test test-slow bench lock reference stored-round

demo: install
	$(BIN)/snakemake --cores $(CORES)

install: $(INSTALLED)

$(INSTALLED): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Smallwood needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --requirement requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation --editable .
	$(BIN)/python -m compileall -q src
	touch $@

test: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

test-slow: install
	$(BIN)/pytest -m slow

bench: install
	$(BIN)/python -m benchmarks.speed

# Pin what pyproject.toml asks for, for Python 3.11 and all newer ones. Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

# Generate config/schema.json and docs/config.md from the config's model.
reference: install
	$(BIN)/python -m smallwood.cli.reference

# Add the round of the present stored format to the tests.
stored-round: install
	$(BIN)/python -m tests.workflow.make_stored_round
