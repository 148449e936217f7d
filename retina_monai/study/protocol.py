"""What the rows of one table have in common: recipe, length and photographs."""

import hashlib
import json
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from retina_monai.datasets import find_records
from retina_monai.errors import InputError
from retina_monai.evaluation.selection import select_data
from retina_monai.model_spec import TORCH_WEIGHTS
from retina_monai.shipped import bundle_folder
from retina_monai.study.catalogue import Row, Study


class Protocol:
    """How each row of ``study`` is trained.

    Args:
        study: the table.
        data: a folder that holds the study's data sets by name, or its only data set.
        recipe: ``"compact"`` or ``"paper"``.
        overlay: a file of settings for every row.
        steps: optimiser steps a row; None for the recipe's.
    """

    def __init__(
        self, study: Study, data: Path | None, recipe: str, overlay: Path | None, steps: int | None
    ) -> None:
        self.study, self.recipe, self.overlay = study, recipe, overlay
        self._bundle = bundle_folder(study.bundle)
        self._shared = [self._bundle / "train.json"]
        if recipe == "compact":
            self._shared.append(self._bundle / "configs/compact.json")
        if overlay:
            self._shared.append(_checked(overlay))
        self.folders = {name: _locate(name, data, study) for name in study.data_sets}

        parser = ConfigParser(ConfigParser.load_config_files(self._shared))
        value = parser.get_parsed_content
        self.steps: int = steps or value("epochs") * value("steps_per_epoch")
        self.steps_per_epoch: int = min(self.steps, value("steps_per_epoch"))
        self.epochs: int = self.steps // self.steps_per_epoch
        if self.steps % self.steps_per_epoch:
            raise InputError(f"STEPS must be a multiple of {self.steps_per_epoch}, got {steps}.")
        # A fault in the test split should not wait until a row has been trained.
        select_data(list(self.folders.values()), value("classes"), "test")
        self._inputs = {
            f"{name}'s photographs": _names_digest(folder, value("classes"))
            for name, folder in self.folders.items()
        }
        if "vessel_weights" in parser:
            weights = bundle_folder(value("vessel_weights")) / TORCH_WEIGHTS
            if not weights.is_file():
                raise InputError(f"vessel_weights {value('vessel_weights')!r} is not a model.")
            self._inputs["the vessel labeller"] = hashlib.sha256(weights.read_bytes()).hexdigest()

    def config_files(self, row: Row) -> list[Path]:
        return [*self._shared, self._bundle / f"configs/ablations/{row.overlay}.json"]

    def training_folder(self, row: Row) -> Path:
        return self.folders[row.trained_on or self.study.data_sets[0]]

    def conditions(self, row: Row) -> dict[str, Any]:
        """Everything but the seed and the code that decides what a row scores."""
        recipe = ConfigParser.load_config_files(self.config_files(row))
        length = {"epochs": self.epochs, "steps_per_epoch": self.steps_per_epoch}
        return {"steps": self.steps, **self._inputs, **recipe, **length}


def _checked(overlay: Path) -> Path:
    try:
        ConfigParser.load_config_file(overlay).items()
    except Exception as error:  # The readers of JSON and YAML share no base class.
        raise InputError(f"OVERLAY '{overlay}' is not a JSON or YAML file of settings.") from error
    return overlay.absolute()


def _locate(name: str, data: Path | None, study: Study) -> Path:
    root = (data or Path("data")).expanduser().absolute()
    if (root / name).is_dir():
        return root / name
    if data and len(study.data_sets) == 1:
        return root
    raise InputError(f"'{root}' holds no folder {name}. Say with DATA= where the data is.")


def _names_digest(folder: Path, classes: list[str]) -> str:
    names = [(record.name, record.split) for record in find_records(folder, classes)]
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()
