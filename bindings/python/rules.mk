# make wheel         build the Python package, with the library inside, in target/wheels
# make test-python   test it against SciPy, and install it by each route
# make test-torch    test it on PyTorch's tensors, on the stand-in for CUDA. PyTorch takes 5 GB in target/python
# make pictures      draw the results of the recipes in docs/python.md
# make lint-python   check its formatting, warnings and types
# make lint-imports  check that no files import each other in a circle, in any language

PYTHON ?= python3
PYTHON_DIR := bindings/python
PYTHON_OUT := $(TARGET)/python
VENV := $(PYTHON_OUT)/venv
# Keeps every cache out of the source tree. The tests start Python often, so they need the one for bytecode.
PYTHON_ENV := PYTHONDONTWRITEBYTECODE= PYTHONPYCACHEPREFIX=$(PYTHON_OUT)/bytecode RUFF_CACHE_DIR=$(PYTHON_OUT)/ruff \
	MYPY_CACHE_DIR=$(PYTHON_OUT)/mypy PIP_DISABLE_PIP_VERSION_CHECK=1
VENV_PYTHON := $(PYTHON_ENV) $(VENV)/bin/python
# The source has no library inside, so it takes the one that the system's loader finds.
FROM_SOURCE := cd $(PYTHON_DIR) && PYTHONPATH=$(CURDIR)/$(PYTHON_DIR)/src

PACKAGES_python := python3 python3-venv
PACKAGES_test += $(PACKAGES_python) git
PACKAGES_lint += $(PACKAGES_python)

.PHONY: wheel test-python test-torch pictures lint-python lint-imports

test: test-python
lint: lint-python lint-imports

$(VENV)/installed: $(PYTHON_DIR)/requirements-dev.txt | packages-python
	$(PYTHON) -m venv --clear $(VENV)
	$(VENV_PYTHON) -m pip install --quiet --no-compile --requirement $<
	touch $@

wheel: shipped $(VENV)/installed
	rm -f $(TARGET)/wheels/kestrelfft-*.whl
	KFFT_PREBUILT_LIBRARY=$(RELEASE)/libkestrelfft.so \
		$(VENV_PYTHON) -m pip wheel --quiet --no-deps --no-build-isolation --wheel-dir $(TARGET)/wheels ./$(PYTHON_DIR)

test-python: packages-test wheel
	$(FROM_SOURCE) LD_LIBRARY_PATH=$(RELEASE) KFFT_TEST_TARGET=$(TARGET) $(VENV_PYTHON) -m pytest --quiet $(PYTEST_FLAGS)

# Each of these adds one large package to the versions of the usual ones.
$(PYTHON_OUT)/%/installed: $(PYTHON_DIR)/requirements-%.txt $(PYTHON_DIR)/requirements-dev.txt | packages-python
	$(PYTHON) -m venv --clear $(@D)
	$(PYTHON_ENV) $(@D)/bin/python -m pip install --quiet --no-compile --no-cache-dir --requirement $<
	touch $@

test-torch: packages-test shipped $(PYTHON_OUT)/torch/installed
	tests/fake_cuda/build $(PYTHON_OUT)/fake-cuda
	$(FROM_SOURCE) LD_LIBRARY_PATH=$(PYTHON_OUT)/fake-cuda:$(RELEASE) FAKE_CUDA_HOST_MEMORY=1 $(PYTHON_ENV) \
		$(PYTHON_OUT)/torch/bin/python -m pytest --quiet -m torch $(PYTEST_FLAGS)

pictures: packages-run shipped $(PYTHON_OUT)/pictures/installed
	$(FROM_SOURCE) LD_LIBRARY_PATH=$(RELEASE) $(PYTHON_ENV) $(PYTHON_OUT)/pictures/bin/python draw_recipes.py

lint-python: packages-lint $(VENV)/installed
	cd $(PYTHON_DIR) && $(VENV_PYTHON) -m ruff format --check
	cd $(PYTHON_DIR) && $(VENV_PYTHON) -m ruff check
	cd $(PYTHON_DIR) && $(VENV_PYTHON) -m mypy --strict
	$(VENV_PYTHON) -m ruff format --check --config $(PYTHON_DIR)/pyproject.toml tests/cufft
	$(VENV_PYTHON) -m ruff check --config $(PYTHON_DIR)/pyproject.toml tests/cufft

IMPORT_CHECKER := scripts/import-cycles tests/scripts/test_import_cycles.py
lint-imports: packages-lint $(VENV)/installed
	$(VENV_PYTHON) -m ruff format --check --config $(PYTHON_DIR)/pyproject.toml $(IMPORT_CHECKER)
	$(VENV_PYTHON) -m ruff check --config $(PYTHON_DIR)/pyproject.toml $(IMPORT_CHECKER)
	$(VENV_PYTHON) -m mypy --strict $(IMPORT_CHECKER)
	$(VENV_PYTHON) -m pytest --quiet -p no:cacheprovider tests/scripts
	$(VENV_PYTHON) scripts/import-cycles
