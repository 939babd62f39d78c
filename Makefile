PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready
OLDEST_COPIER := $(shell sed -n 's/^_min_copier_version: "\(.*\)"/\1/p' copier.yml)

.PHONY: start setup test test-fast model clients tiers lint docs demo screenshot bench revision pins

test: lint model clients
	$(BIN)/pytest -n auto $(ARGS)

test-fast: $(READY)
	$(BIN)/pytest -n auto -m "not slow" $(ARGS)

tiers: model clients
	$(BIN)/pytest -n auto --record-slow

# Fetched once, into $(VENV). Where it cannot be had, this says why and still succeeds.
model: $(READY)
	@$(BIN)/python -m tests.support.embedding

# The same, for Codex, Gemini CLI and Copilot CLI, which need npm.
clients: $(READY)
	@$(BIN)/python -m tests.support.clients.packages

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Tables in the manual are generated from the code, between cog's markers.
GENERATED = $(shell grep -l '\[\[\[cog' *.md docs/*.md docs/reference/*.md examples/*.md)
docs: $(READY)
	$(if $(GENERATED),$(BIN)/cog -r -n utf-8 -I . --verbosity=1 $(GENERATED))

demo: $(READY)
	@$(BIN)/python -m examples.demo

screenshot: $(READY)
	$(BIN)/python -m scripts.screenshot

bench: model
	@$(BIN)/python -m benchmarks $(ARGS)

# Only the command line counts: SERVER or REPO in the environment is likely another tool's.
given = $(if $(filter command line,$(origin $1)),$(subst ','\'',$(value $1)))
start setup:
	@$(foreach name,PROJECT REPO LENS SERVER,$(name)='$(call given,$(name))') $(PYTHON) scripts/install.py $@

revision: $(READY)
	$(BIN)/python scripts/write_settings.py
	$(BIN)/python scripts/record_revision.py $(NUMBER)

$(READY): pyproject.toml requirements-test.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --requirement requirements-test.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	$(BIN)/python -m pip install --quiet --no-deps --upgrade --target $(VENV)/oldest-copier \
		copier==$(OLDEST_COPIER)
	touch $@

pins:
	uv pip compile pyproject.toml --extra test --universal --python-version 3.11 --quiet \
		--no-annotate --custom-compile-command "make pins" --output-file requirements-test.txt
