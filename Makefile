PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist worksteal --ignore tests/book --durations 25

.PHONY: demo lab book slides exam exercises test test-all test-slow test-extended test-library test-book lint lint-scripts bench studies

# Tests and pages spend most of their time compiling, in two processes that have a core each.
# XLA stops at a flag that it does not know, so these go only to the jaxlib that they were tried on.
QUICK_XLA := --xla_cpu_use_fusion_emitters=false --xla_backend_optimization_level=1 --xla_llvm_disable_expensive_passes=true --xla_cpu_parallel_codegen_split_count=1
CHECKING := test test-slow test-extended test-book book
$(CHECKING): export PJRT_NPROC ?= 1
$(CHECKING): export XLA_FLAGS ?= $(if $(shell ls -d .venv/lib/*/site-packages/jaxlib-0.10.* 2>/dev/null),$(QUICK_XLA))
$(CHECKING): export JAX_COMPILATION_CACHE_DIR ?= $(CURDIR)/.pytest_cache/jax
$(CHECKING): export JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS ?= 0

# The demo needs only the library; everything else needs the development tools too.
.venv/library: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("memlab needs Python 3.11 to 3.14: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/lab .venv/book .venv/dev: .venv/%: .venv/library
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$*]'
	@touch $@ $(if $(filter dev,$*),.venv/book)  # dev includes book

demo: .venv/library
	$(BIN)/memlab demo $(ARGS)

lab: .venv/lab
	$(BIN)/memlab lab $(ARGS)

book: .venv/book
	PYTHONPATH=. $(BIN)/python scripts/build_book.py $(PAGES)

slides: .venv/book
	$(BIN)/python scripts/build_slides.py

exam: .venv/book
	$(BIN)/python -m exam $(SEED)

exercises: .venv/lab
	$(BIN)/python scripts/make_exercises.py

test: .venv/dev
	$(PYTEST) -m "not slow and not browser and not extended" $(ARGS)

test-all: test test-slow test-extended test-book

test-slow: .venv/dev
	$(PYTEST) -m "(slow or browser) and not extended" $(ARGS)

test-extended: .venv/dev
	$(PYTEST) -m extended $(ARGS)

test-library: test test-slow test-extended

tests/book/node_modules: tests/book/package.json
	npm install --silent --no-package-lock --prefix tests/book
	@touch $@

test-book: .venv/dev tests/book/node_modules book
	$(BIN)/pytest --numprocesses 2 --dist worksteal tests/book $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python scripts/make_exercises.py --check

NODE_BIN := tests/book/node_modules/.bin
lint-scripts: tests/book/node_modules
	$(NODE_BIN)/tsc --project book/live
	$(NODE_BIN)/oxlint --deny-warnings book/live
	$(NODE_BIN)/prettier --print-width 110 --check book/live memlab/plots/scripts/*.js slides/_static/*.js

benchmarks/.venv-%/ready: benchmarks/%-requirements.txt
	$(PYTHON) -m venv benchmarks/.venv-$*
	benchmarks/.venv-$*/bin/python -m pip install --quiet --requirement $<
	@touch $@

studies: .venv/lab
	PYTHONPATH=. $(BIN)/python scripts/ship_studies.py $(ARGS)

bench: .venv/dev benchmarks/.venv-rejax/ready benchmarks/.venv-sb3/ready
	$(BIN)/python -m benchmarks $(ARGS)
