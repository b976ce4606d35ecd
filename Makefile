PYTHON ?= python3
DIST ?= dist
BIN := .venv/bin
# An editable install has no bytecode, and where Python may not write any, each start would pay for that.
COMPILE := $(BIN)/python -m compileall -q bunraku */bunraku_*/

.PHONY: run test coverage record lint bench growth packages settings reference lock

run: .venv/.product
	@$(BIN)/python examples/demo.py

test: .venv/.tools
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(PYTEST_ARGS)

coverage:
	$(MAKE) test PYTEST_ARGS='--cov --cov-report=term:skip-covered'

# Records stock Puppet's answer to CASE=SUITE/TOPIC/NAME, then runs the case. See CONTRIBUTING.md.
record: .venv/.tools
	PYTHONPATH=tests $(BIN)/python -m conformance.record '$(CASE)'

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.product
	PYTHONPATH=tests $(BIN)/python benchmarks/speed.py
	PYTHONPATH=tests $(BIN)/python benchmarks/health.py
	PYTHONPATH=tests $(BIN)/python benchmarks/console.py

growth: .venv/.product
	PYTHONPATH=tests $(BIN)/python benchmarks/growth.py

# The wheel, and the .deb and .rpm files of the agent and the server, for each interpreter in PYTHONS or .venv's.
packages: .venv/.tools
	$(BIN)/python packaging/build.py $(DIST) $(PYTHONS)

settings: .venv/.product
	$(BIN)/python docs/settings.py > docs/settings.md

reference: .venv/.product
	$(BIN)/python docs/reference.py > docs/reference.md

# Pins every package of the development environment anew.
lock: .venv/.tools
	$(BIN)/uv pip compile --quiet --universal --no-header --no-annotate --python-version 3.11 \
		--extra dev pyproject.toml --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.product: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	$(COMPILE)
	@touch $@

.venv/.tools: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	$(COMPILE)
	@touch $@ .venv/.product
