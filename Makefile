PYTHON ?= python3
BIN := .venv/bin
# One thread each, because the tests already run on every core.
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1

.PHONY: demo test test-windows lint soak bench accuracy models lock test-tools

demo: .venv/installed
	$(BIN)/leaflab demo -o demo

test: test-tools lint
	$(ONE_THREAD) $(BIN)/pytest -n auto --dist worksteal

test-windows: .venv/installed
	scripts/test-windows.sh

lint: .venv/installed
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

soak: test-tools
	$(ONE_THREAD) $(BIN)/pytest -m soak --timeout 3600

bench: .venv/installed .venv-peers/installed
	scripts/system-packages.sh argyll time
	$(BIN)/python -m benchmarks.speed $(PARTS)

accuracy: .venv/installed
	scripts/system-packages.sh argyll time
	for topic in calibration chlorophyll charts devices device_models session finding touching traits lesions recognition segmentation station; do \
		$(BIN)/python -m benchmarks.$$topic || exit 1; \
	done

models: .venv-training/installed
	.venv-training/bin/python -m training $(MODELS)

lock: .venv/installed
	$(BIN)/uv pip compile --quiet pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements-dev.txt

test-tools: .venv/installed
	scripts/system-packages.sh argyll liblcms2-utils poppler-utils sane-utils
	scripts/browser.sh

.venv/installed: pyproject.toml requirements-dev.txt
	scripts/system-packages.sh python3-venv python3-dev gcc libc6-dev libsane-dev
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "leaflab needs Python 3.11 or newer. Install it, then run: make PYTHON=python3.11")'
	@echo "Creating the Python environment in .venv"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -r requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps -e .
	touch $@

.venv-peers/installed: benchmarks/peers/requirements.txt
	@echo "Creating the peers' environment in .venv-peers"
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r $<
	touch $@

.venv-training/installed: training/requirements.txt requirements-dev.txt
	@echo "Creating the training environment in .venv-training"
	$(PYTHON) -m venv .venv-training
	.venv-training/bin/pip install --quiet -r requirements-dev.txt -r training/requirements.txt
	touch $@
