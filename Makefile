PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The release that the tests and the images use.
TORCH := torch==2.13.0
INSTALL := $(BIN)/pip install $(TORCH)
# On Linux, pip takes a CUDA build of several GB. Without a GPU, the CPU build is put in first, and pip keeps it.
CPU_ONLY ?= $(shell test "$$(uname)" = Linux && ! nvidia-smi -L >/dev/null 2>&1 && echo yes)

# Servers and workers start twice as fast from bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-all lint

run: $(VENV)/.run
	$(BIN)/rulefuse serve --demo $(ARGS)

test: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow" $(ARGS)

# Also the browser, jobs, PostgreSQL, deployment, faults and fuzzing.
test-all: $(VENV)/.dev
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.torch: | $(BIN)/pip
ifeq ($(CPU_ONLY),yes)
	$(BIN)/pip show --quiet torch 2>/dev/null || { $(BIN)/pip install uv && \
	  UV_HTTP_TIMEOUT=20 UV_HTTP_RETRIES=1 $(BIN)/uv pip install --python $(BIN)/python --no-deps --torch-backend cpu $(TORCH); } || \
	  echo "The CPU build of torch cannot be had, so pip will choose a build, which may be several GB."
endif
	touch $@

$(VENV)/.run: pyproject.toml | $(VENV)/.torch
	$(INSTALL) -e ".[train]"
	touch $@

$(VENV)/.dev: pyproject.toml | $(VENV)/.torch
	$(INSTALL) -e ".[train,dev]"
	touch $@ $(VENV)/.run
