PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the tests and the images use. A CPU build of it that is already in $(VENV) is kept:
# docs/deployment.md says how to get one on Linux, where pip otherwise takes a CUDA build of several GB.
TORCH := torch==2.13.0
INSTALL := $(BIN)/pip install $(TORCH)

# Servers and workers start twice as fast from bytecode.
unexport PYTHONDONTWRITEBYTECODE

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
	$(INSTALL) -e ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) -e ".[train,dev]"
	touch $@ $(VENV)/.run
