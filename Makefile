# Every target builds .venv from requirements.lock if it is missing or out of date.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: paper test lab bench course lock

paper: $(READY)  ## regenerate figures/ and notebooks 01 to 08, and check the paper
	$(BIN)/lcrlib reproduce

test: $(READY)  ## lint, types, tests, and every notebook against its stored outputs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2 --dist loadfile --nbval --nbval-current-env lcrlib tests notebooks

lab: $(READY)  ## open JupyterLab on the notebooks; ARGS="--port 9000" passes it options
	PATH="$(CURDIR)/$(BIN):$$PATH" JUPYTER_PREFER_ENV_PATH=1 $(BIN)/jupyter lab notebooks $(ARGS)

bench: $(READY)  ## the measurements of docs/performance.md; ONLY="six eight" picks some
	-$(BIN)/pip install --quiet stormpy==2.0.0
	$(BIN)/python benchmarks/run.py $(ONLY)

course: $(READY)  ## refresh the stored outputs of the lecture and the problem sets
	$(BIN)/python -m lcrlib._support._execute notebooks/09_lecture.ipynb notebooks/exercises/*.ipynb

lock:  ## pin new versions; needs uv
	uv pip compile --quiet --universal --python-version 3.11 --extra test --no-header \
		--no-annotate --output-file requirements.lock pyproject.toml

$(READY): requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@
