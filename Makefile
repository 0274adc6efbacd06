PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: install demo lint test test-all

install: $(READY)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: $(READY)
	$(BIN)/python examples/compare_tcgnn_tksvm.py
	$(BIN)/python examples/predict_links.py
	$(BIN)/python examples/draw_pictures.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -m "not slow"

test-all: lint
	$(BIN)/pytest
