PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed

# The documented training command names train.json at a bundle's root, and MONAI looks for the
# other two beside it. They are copies, because links do not survive zips or Windows.
ROOT_CONFIGS := $(foreach bundle,$(wildcard bundles/*/configs),\
	$(addprefix $(dir $(bundle)),train.json metadata.json logging.conf))

.PHONY: demo test lint evaluate mlflow configs

demo: $(INSTALLED)
	$(BIN)/retina-monai demo

test: $(INSTALLED)
	$(BIN)/python -m pytest

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

evaluate: $(INSTALLED)
	@$(BIN)/python -m retina_monai.evaluation $(if $(BUNDLE),--bundle "$(BUNDLE)") \
		$(if $(DATA),--data "$(DATA)") $(if $(WEIGHTS),--weights "$(WEIGHTS)") \
		$(if $(SPLIT),--split "$(SPLIT)")

mlflow: $(INSTALLED)
	@mkdir -p runs
	MLFLOW_DISABLE_TELEMETRY=true $(BIN)/mlflow ui --host 127.0.0.1 --workers 1 \
		--backend-store-uri "$${MLFLOW_TRACKING_URI:-sqlite:///runs/mlflow.db}"

configs:
	@$(foreach copy,$(ROOT_CONFIGS),cp $(dir $(copy))configs/$(notdir $(copy)) $(copy) &&) true

$(INSTALLED): setup.cfg
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@
