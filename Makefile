PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install -q --disable-pip-version-check -c constraints.txt -e

.PHONY: demo test lint bench accuracy gallery

demo: $(VENV)/.run
	@mkdir -p demo
	@$(BIN)/whytree demo --plot demo/lenses.svg --plot demo/lenses.html

test: $(VENV)/.test
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv-bench/.peers
	.venv-bench/bin/python benchmarks/speed.py --chart docs/speed.svg $(WORKS)

accuracy: .venv-bench/.peers
	.venv-bench/bin/python benchmarks/accuracy.py

gallery: $(VENV)/.run
	$(BIN)/python docs/make_gallery.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	@touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[test]"
	@touch $@

$(VENV)/.lint: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[test,lint]"
	@touch $@

.venv-bench/.peers: pyproject.toml benchmarks/requirements.txt
	benchmarks/install.sh .venv-bench
	@touch $@
