PYTHON ?= python3

# uv compiles nothing, so with this set every process would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint bench chaos

demo: .venv/core
	.venv/bin/threadline demo

test: .venv/dev
	PYTHONHASHSEED=0 .venv/bin/pytest -q -n auto --dist worksteal

lint: .venv/dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: .venv/dev
	.venv/bin/python -m benchmarks $(ARGS)

chaos: .venv/dev
	.venv/bin/python -m tests.chaos $(ARGS)

.venv/bin/uv:
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet uv

.venv/core: pyproject.toml | .venv/bin/uv
	.venv/bin/uv pip install --quiet --python .venv/bin/python --editable .
	touch $@

.venv/dev: pyproject.toml | .venv/bin/uv
	.venv/bin/uv pip install --quiet --python .venv/bin/python --editable '.[dev]'
	touch $@
