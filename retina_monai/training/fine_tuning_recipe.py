"""The recipe that goes on from a bundle's weights, on other data and on any machine."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from retina_monai.errors import InputError
from retina_monai.model_spec import TRAIN_CONFIG, ModelSpec

#: Trained weights need smaller steps than the ones that made them.
LEARNING_RATE_DIVISOR = 10

#: What belonged to the first training's machine and data; shares are named after its folders.
_FRESH_START: dict[str, Any] = {
    "dataset_dir": None,
    "output_dir": None,
    "resume": None,
    "time_budget": None,
    "shares": {},
    "compile": False,
    "device": "$default_device()",
    "demo": "$@data.demo",
    "bundle_root": "$running_bundle()",
    "initial_weights": "@bundle_root",
    "epochs": "$2 if @demo else 10",
    "steps_per_epoch": "$10 if @demo else 100",
    "val_interval": 1,
}
_IMPORT = "$from retina_monai.deploy.running import running_bundle"
_ABSOLUTE_PATH = re.compile(r"""(^|['"])(~?/|[A-Za-z]:[\\/])\w""")


def fine_tuning_recipe(bundle: Path, model: ModelSpec | None = None) -> dict[str, Any]:
    """The recipe that made a bundle's weights, turned into one that fine-tunes them.

    It keeps the loss, the optimizer and the augmentation, and names no path or data set. The
    network and its preprocessing are those of ``model``, by default the bundle's own.
    """
    spec = model or ModelSpec.read(bundle)
    recipe, overlay = bundle / TRAIN_CONFIG, bundle / "configs/shipped.json"
    if not recipe.is_file():
        raise InputError(f"'{bundle}' has no recipe: configs/train.json is missing.")
    config = ConfigParser.load_config_files([recipe, overlay] if overlay.is_file() else [recipe])
    if "fine_tuning" not in config["data"] and not isinstance(config["learning_rate"], str):
        config["learning_rate"] /= LEARNING_RATE_DIVISOR
    config.update(
        _FRESH_START,
        classes=list(spec.classes),
        network_def=spec.network_def,
        diameter=spec.diameter,
        enhancement=spec.enhancement,
        activation=spec.activation,
        tile=spec.tile,
        least_peak=spec.least_peak,
        imports=list(dict.fromkeys([*config["imports"], _IMPORT])),
    )
    config["data"].update(folders="@dataset_dir", fine_tuning=True)
    config["data"].pop("unlabelled", None)
    config["load"].pop("teacher", None)
    for unused in ("encoder", "pretrained", "encoder_weights", "teacher_weights", "initialize"):
        config.pop(unused, None)
    if "vessel_weights" in config:
        config["vessel_weights"] = "pcat"
    if path := next(filter(_ABSOLUTE_PATH.search, _texts(config)), None):
        raise InputError(f"'{recipe}' names the local path {path!r}: remove it and try again.")
    return config


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
