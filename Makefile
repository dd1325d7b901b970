PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# An open range would take whichever torch is newest, which on Linux is a CUDA build of several GB.
TORCH := torch==2.13.0

.PHONY: run test lint

run: $(VENV)/.run
	$(BIN)/rulefuse serve --demo $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install $(TORCH) -e ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install $(TORCH) -e ".[train,dev]"
	touch $@ $(VENV)/.run
