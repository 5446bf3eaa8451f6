PYTHON ?= python3
BIN := .venv/bin

.PHONY: dashboard tutorial test lint notebooks benchmarks site

dashboard: .venv/base
	$(BIN)/gptraj dashboard $(ARGS)

tutorial: .venv/base
	$(BIN)/gptraj tutorial $(ARGS)

test: .venv/test .venv/book
	$(BIN)/pytest --nbval -n 2 --dist loadfile $(ARGS)

site: .venv/book
	$(BIN)/python book/build.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Runs the chapters and stores their outputs. Needs Chromium, for the pictures.
notebooks: .venv/dev .venv/test .venv/bench
	$(BIN)/python scripts/refresh_notebooks.py $(ARGS)

benchmarks: .venv/test .venv/bench
	for name in accuracy scenes live movements speed scaling dashboard; do $(BIN)/python benchmarks/$$name.py || exit; done
	$(BIN)/python benchmarks/raw.py --peers

.venv/base: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/test .venv/dev .venv/bench .venv/book: .venv/base
	$(BIN)/python -m pip install --quiet --editable ".[$(@F)]"
	@touch $@
