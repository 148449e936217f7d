PYTHON_VERSION := $(shell cat .python-version)
PYENV_VERSIONS := $(or $(PYENV_ROOT),$(HOME)/.pyenv)/versions
# The first of these that is the right version builds the environment.
PYTHON ?= python$(PYTHON_VERSION) python3 python \
	$(wildcard $(PYENV_VERSIONS)/$(PYTHON_VERSION).*[0-9]/bin/python)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
LABEL_VENV ?= .venv-label
LABEL_PYTHON := $(LABEL_VENV)/bin/python
LABEL_INSTALLED := $(LABEL_VENV)/.installed
LABEL_REQUIREMENTS := retina_monai/label/requirements.txt
PIP_INSTALL := -m pip install --constraint constraints.txt
export PIP_BUILD_CONSTRAINT := constraints.txt

.PHONY: demo test test-slow test-gpu test-label label-server lint evaluate study figure benchmark mlflow \
	configs constraints

demo: $(INSTALLED)
	$(BIN)/retina-monai demo

test: $(INSTALLED)
	$(BIN)/python -m pytest

test-slow: $(INSTALLED)
	$(BIN)/python -m pytest -m slow

test-gpu: $(INSTALLED)
	$(BIN)/python -m pytest -m gpu

test-label: $(LABEL_INSTALLED)
	$(LABEL_PYTHON) -m pytest -m label tests/label

label-server: $(LABEL_INSTALLED)
	@$(LABEL_PYTHON) -m retina_monai label "$(STUDIES)" $(if $(PORT),--port "$(PORT)") \
		$(if $(MODELS),--models "$(MODELS)") $(if $(WEIGHTS),--bundle "$(WEIGHTS)")

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

evaluate: $(INSTALLED)
	@$(BIN)/retina-monai evaluate $(if $(BUNDLE),--bundle "$(BUNDLE)") \
		$(if $(DATA),--data "$(DATA)") $(if $(WEIGHTS),--weights "$(WEIGHTS)") \
		$(if $(SPLIT),--split "$(SPLIT)") $(if $(PREDICTIONS),--predictions "$(PREDICTIONS)")

study: $(INSTALLED)
	@$(BIN)/retina-monai study "$(NAME)" $(if $(DATA),--data "$(DATA)") \
		$(if $(ROWS),--rows "$(ROWS)") $(if $(SEEDS),--seeds "$(SEEDS)") \
		$(if $(STEPS),--steps "$(STEPS)") $(if $(TIME_BUDGET),--time-budget "$(TIME_BUDGET)") \
		$(if $(RECIPE),--recipe "$(RECIPE)") $(if $(OVERLAY),--overlay "$(OVERLAY)") \
		$(if $(OUT),--output "$(OUT)")

figure: $(INSTALLED)
	@$(BIN)/retina-monai figure "$(NAME)" $(if $(DATA),--data "$(DATA)") \
		$(if $(WEIGHTS),--weights $(WEIGHTS)) $(if $(PHOTOGRAPHS),--photographs "$(PHOTOGRAPHS)") \
		$(if $(OUT),--output "$(OUT)")

benchmark: $(LABEL_INSTALLED)
	$(BIN)/python $(PIP_INSTALL) --quiet --editable ".[benchmark]"
	$(BIN)/python -m benchmarks "$(or $(DATA),data)" $(LABEL_PYTHON)

# MLflow's job workers serve only its language-model features, and would take 2 GB.
mlflow: $(INSTALLED)
	@mkdir -p runs
	MLFLOW_DISABLE_TELEMETRY=true MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false \
		$(BIN)/mlflow ui --host 127.0.0.1 --workers 1 \
		--backend-store-uri "$${MLFLOW_TRACKING_URI:-sqlite:///runs/mlflow.db}"

configs: $(INSTALLED)
	$(BIN)/python -m retina_monai.publishing.ship $(dir $(wildcard bundles/*/configs))

# Pins the latest releases that setup.cfg and MONAI Label allow. Run .ci/run before committing them.
PINS := import json, sys; \
	found = (package["metadata"] for package in json.load(sys.stdin)["install"]); \
	pins = (m["name"].lower().replace("_", "-") + "==" + m["version"].split("+")[0] for m in found); \
	print(*sorted(pin for pin in pins if not pin.startswith("retina-monai=")), sep="\n")
constraints: | $(BIN)/python
	@$(call refuse_other_python,$(VENV))
	@pins=$$(PIP_BUILD_CONSTRAINT= $(BIN)/python -m pip install --quiet --dry-run --ignore-installed \
		--report - --editable ".[dev,benchmark]" --requirement $(LABEL_REQUIREMENTS) \
		| $(BIN)/python -c '$(PINS)') && echo "$$pins" > constraints.txt

fits = $(1) -V 2> /dev/null | grep -q '^Python $(PYTHON_VERSION)\.'
# An environment may hold packages of the user's own, so it is not replaced unasked.
refuse_other_python = [ ! -e $(1)/pyvenv.cfg ] || $(call fits,$(1)/bin/python) || { \
	echo "$(1) was not built with a Python $(PYTHON_VERSION) that is still installed." \
		"Delete that folder, and make will build it again." >&2; exit 1; }

$(BIN)/python:
	@$(call refuse_other_python,$(VENV))
	@for python in $(PYTHON); do \
		if $(call fits,"$$python"); then exec "$$python" -m venv $(VENV); fi; \
	done; \
	echo "retina-monai needs Python $(PYTHON_VERSION), and none of these is it: $(strip $(PYTHON))." >&2; \
	echo "Install it from python.org, with your package manager or with" \
		"'pyenv install $(PYTHON_VERSION)', or name it: make PYTHON=/path/to/python" >&2; \
	exit 1

$(INSTALLED): setup.cfg constraints.txt .python-version | $(BIN)/python
	@$(call refuse_other_python,$(VENV))
	$(BIN)/python $(PIP_INSTALL) --editable ".[dev]"
	touch $@

# MONAI Label's declared dependencies do not work, so it has an environment of its own. That one
# finds everything else in the main environment, which saves a second copy of torch. The second
# .pth file gives pydicom-seg a module that pydicom 3 has merged into another.
SITE_PACKAGES := -c 'import sysconfig; print(sysconfig.get_path("purelib"))'
$(LABEL_INSTALLED): $(LABEL_REQUIREMENTS) $(INSTALLED)
	@$(call refuse_other_python,$(LABEL_VENV))
	$(BIN)/python -m venv --without-pip $(LABEL_VENV)
	echo "import site; site.addsitedir('$$($(BIN)/python $(SITE_PACKAGES))')" \
		> "$$($(LABEL_PYTHON) $(SITE_PACKAGES))/main-environment.pth"
	$(LABEL_PYTHON) $(PIP_INSTALL) --requirement $<
	$(LABEL_PYTHON) -m pip install --no-deps monailabel==0.8.5 pydicom-seg==0.4.1
	echo "import sys, pydicom; sys.modules['pydicom._storage_sopclass_uids'] = pydicom.uid" \
		> "$$($(LABEL_PYTHON) $(SITE_PACKAGES))/pydicom-seg.pth"
	touch $@
