PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest

.PHONY: demo test test-lowest lint keywords digits benchmark

demo: .venv/.base
	scripts/system-packages.sh pdf
	$(BIN)/evalreport samples/predictions.xlsx -o report.pdf

test: .venv/.dev
	scripts/system-packages.sh pdf tests
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

# With every dependency at its lower bound. For the extras: make test-lowest EXTRAS=hf,dask TESTS="tests/scoring tests/batch"
test-lowest: TESTS ?= tests/sources tests/reading tests/report/test_documents.py
test-lowest:
	scripts/system-packages.sh pdf tests
	$(PYTHON) -m venv --clear $(LOWEST)
	$(PYTHON) scripts/lowest.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --no-compile --constraint $(LOWEST)/constraints.txt \
		--editable ".$(if $(EXTRAS),[$(EXTRAS)])" $(if $(EXTRAS),lightning) openpyxl polars psutil pypdf pytest
	$(LOWEST)/bin/pytest $(TESTS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

keywords: .venv/.base
	$(BIN)/python scripts/keywords.py

digits: .venv/.torch
	scripts/system-packages.sh pdf
	$(BIN)/python samples/digits/train.py

benchmark: .venv/.dev
	scripts/system-packages.sh pdf
	$(BIN)/python benchmarks/speed.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "evalreport needs Python 3.15 or later: make PYTHON=python3.15")'
	PYTHON=$(PYTHON) scripts/system-packages.sh venv
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
