# Each target installs what it needs into .venv, at the versions in constraints.txt.
# PYTHON=/path/to/python chooses the interpreter.
BIN := .venv/bin
PYTEST := $(BIN)/pytest

.PHONY: build test test-slow test-packaging test-browser test-spark test-postgres lint bench model clean

build: .venv/has-shell
	$(BIN)/dbt build
	$(BIN)/duckdb -readonly "$${MUTUALS_DB:-mutuals.duckdb}" "from common_friends order by all limit 5; from recommend('A')"

test: .venv/has-test
	$(PYTEST) -n auto --dist loadfile

test-slow: .venv/has-test
	$(PYTEST) -n auto -m 'slow and not (packaging or browser or spark or postgres)'

test-packaging: .venv/has-test
	$(PYTEST) -n auto --dist loadfile -m packaging

test-browser: .venv/has-test
	$(PYTEST) -m browser

test-spark: .venv/has-test .venv/has-spark
	$(PYTEST) -m spark

test-postgres: .venv/has-test
	$(PYTEST) -n auto --maxschedchunk 1 -m postgres

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint models/staging models/intermediate/*.sql models/graph models/marts models/lookups tests
	$(BIN)/sqlfluff lint --config .ci/evaluation.sqlfluff models/evaluation models/intermediate/weights models/intermediate/*__unmatched_ids.sql

# make bench PARTS="ranking hubs" runs those parts alone.
bench: .venv/has-bench .venv/has-spark
	$(BIN)/python -m benchmarks $(PARTS)

# Trains the weights that ship with the score learned.
model: .venv/has-bench
	$(BIN)/python -m benchmarks.quality

clean:
	rm -rf .venv target logs

$(BIN)/pip:
	@python=$$(scripts/find-python $(PYTHON)) && "$$python" -m venv .venv

# metricflow, which dbt requires, declares Python < 3.15 but runs on it. The constraints pin versions that do.
PIP_OPTIONS = $$(test -d .venv/lib/python3.15 && echo --ignore-requires-python)

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet $(PIP_OPTIONS) --constraint constraints.txt --editable ".[$*]"
	touch $@
