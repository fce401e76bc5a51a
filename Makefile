# The everyday commands. Each sets up what it needs in .venv.
PYTHON ?= python3
VENV ?= .venv
PINS ?=
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: setup demo test test-torch test-wasm test-wine lint stubs notebooks plots verify accuracy benchmark

setup: $(VENV)/.installed

$(VENV)/.installed: setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable '.[dev]' $(PINS)
	touch $@

demo: setup
	$(BIN)/normlab demo

test: setup
	$(BIN)/pytest --numprocesses auto --dist loadgroup

# Adds PyTorch, and runs the tests that need it.
test-torch: setup
	$(INSTALL) --editable '.[torch]'
	$(BIN)/python -c 'import torch'
	$(BIN)/pytest tests/reference/test_against_torch.py
	$(BIN)/pytest -m torch --numprocesses auto

# The sandbox's tests in WebAssembly. The first command compiles it, once.
test-wasm: setup
	$(INSTALL) --editable '.[wasm]'
	NORMLAB_SANDBOX=webassembly $(BIN)/normlab check solutions --part batchnorm_forward
	$(BIN)/pytest -m wasm --numprocesses auto

# Windows Python. It needs wine, binutils and micromamba.
test-wine: setup
	VENV=$(VENV) .ci/wine

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

stubs: setup
	$(BIN)/python -m normlab.stubs

notebooks: setup
	$(BIN)/python -m normlab.release.notebooks --out out/notebooks $(if $(COURSE),--course $(COURSE))

plots: setup
	$(BIN)/python -m benchmarks.plots

verify: setup
	$(BIN)/normlab verify --part all --seeds 200

accuracy: setup
	$(BIN)/python -m benchmarks.tolerance
	$(BIN)/python -m benchmarks.mutation

benchmark: setup
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed --sample 10 --scale --seed 11
	$(BIN)/python -m benchmarks.term
	$(BIN)/python -m benchmarks.pytorch
	$(BIN)/python -m benchmarks.pages
	$(BIN)/python -m benchmarks.similarity
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.sandbox
