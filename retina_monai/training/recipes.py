"""A recipe is the settings, network, loss, optimizer and augmentation of a training.

Every recipe shares ``templates/wiring.json``, which joins them into MONAI's engines.
"""

import copy
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from retina_monai.bundling.configs import write_json
from retina_monai.errors import InputError
from retina_monai.model_spec import TRAIN_CONFIG, ModelSpec
from retina_monai.shipped import BUNDLES

type Recipe = dict[str, Any]

DEFAULTS, WIRING = (
    json.loads((Path(__file__).parent / "templates" / name).read_bytes())
    for name in ("defaults.json", "wiring.json")
)
#: Beside a ``train.json``, the overlay that applies on the demo set.
DEMO_OVERLAY = "demo.json"
#: Trained weights need smaller steps than the ones that made them.
LEARNING_RATE_DIVISOR = 10
#: A fine-tune often runs on a CPU, whatever made the weights, so its batches hold no more.
FINE_TUNING_PIXELS = 2**20

#: What belonged to one training's machine.
_LOCAL = {"output_dir", "resume", "time_budget", "initial_weights", "bundle_root", "compile"}
_LOCAL |= {"device", "num_workers", "demo", "imports"}
_ABSOLUTE_PATH = re.compile(r"""(^|['"])(~?/|[A-Za-z]:[\\/])\w""")


def wired(recipe: Recipe) -> Recipe:
    """A whole MONAI config: the recipe, and then whatever it lacks of the defaults and wiring."""
    shared = {key: value for key, value in (DEFAULTS | WIRING).items() if key not in recipe}
    return copy.deepcopy(recipe | shared)


def upgraded(recipe: Recipe) -> Recipe:
    """A recipe of 0.4.0 in today's form, in which it learns the same. Others pass unchanged."""
    if "transforms" in recipe or "train" not in recipe:
        return recipe
    old = ConfigParser(copy.deepcopy(recipe))
    old["transforms"] = old["train::preprocessing::transforms"]
    old["data"].pop("default", None)
    old.get().pop("initialize", None)
    old["imports"] = list(dict.fromkeys([*WIRING["imports"], *old["imports"]]))
    for handler in old["train::handlers"]:
        if handler["_target_"].endswith(".TrackingHandler"):
            handler["data"] = "@data"
    loader = ("train::dataloader::pin_memory", "train::dataloader::multiprocessing_context")
    caches = ("train::dataset::num_workers", "validate::dataset::num_workers")
    for key in ("run", "amp", "train::preprocessing::transforms", *loader, *caches):
        old[key] = ConfigParser(WIRING)[key]
    return old.get()


def stored_recipe(bundle: Path) -> Recipe:
    """The recipe of a run or bundle."""
    if not (bundle / TRAIN_CONFIG).is_file():
        raise InputError(f"'{bundle}' has no recipe: {TRAIN_CONFIG} is missing.")
    # In a copy of one of 0.4.0's shipped bundles, an overlay turns the paper's recipe into its own.
    files = [bundle / TRAIN_CONFIG, *bundle.glob("configs/shipped.json")]
    return wired(upgraded(ConfigParser.load_config_files(files)))


def fine_tuning_recipe(bundle: Path) -> Recipe:
    """The recipe that made a bundle's weights, turned into one that fine-tunes them.

    It keeps the loss, the optimizer and the augmentation, and names no path or data set.
    """
    recipe, spec = stored_recipe(bundle), ModelSpec.read(bundle)
    if "fine_tuning" not in recipe["data"] and not isinstance(recipe["learning_rate"], str):
        recipe["learning_rate"] = float(f"{recipe['learning_rate'] / LEARNING_RATE_DIVISOR:g}")
    if recipe["accumulation_steps"] == 1:
        value = ConfigParser(recipe).get_parsed_content
        most = max(2, FINE_TUNING_PIXELS // value("crop_size") ** 2)
        recipe["batch_size"] = min(value("batch_size"), most)
    model = ("network_def", "diameter", "enhancement", "activation", "tile", "least_peak")
    recipe |= {name: getattr(spec, name) for name in model}
    recipe |= {"classes": list(spec.classes), "dataset_dir": None, "shares": {}}
    recipe |= {"epochs": 10, "steps_per_epoch": 100, "val_interval": 1}
    recipe["data"] = DEFAULTS["data"] | {"fine_tuning": True}
    recipe["load"].pop("teacher", None)
    own_weights = {"bundle_root": "$running_bundle(@_meta_)", "initial_weights": "@bundle_root"}
    return wired(own_weights | portable(recipe, bundle))


def write_fine_tuning_recipe(source: Path, bundle: Path) -> None:
    """Give a bundle the ``train.json`` of the weights that it has from ``source``."""
    write_json(bundle / TRAIN_CONFIG, fine_tuning_recipe(source))
    write_json(bundle / "configs" / DEMO_OVERLAY, {"epochs": 2, "steps_per_epoch": 10})


def portable(recipe: Recipe, source: Path) -> Recipe:
    """What is particular to a stored recipe, without anything of the machine that ran it."""
    shared = DEFAULTS | WIRING
    own = {key: value for key, value in recipe.items() if key not in _LOCAL}
    own = {key: value for key, value in own.items() if key not in shared or value != shared[key]}
    while unused := unreferenced(wired(own)):
        own = {key: value for key, value in own.items() if key not in unused}
    if own.get("vessel_weights", "pcat") not in BUNDLES:
        own["vessel_weights"] = "pcat"
    imports = [line for line in recipe["imports"] if line not in WIRING["imports"]]
    own |= {"imports": [*WIRING["imports"], *imports]} if imports else {}
    if path := next(filter(_ABSOLUTE_PATH.search, _texts(own)), None):
        raise InputError(f"The recipe of '{source}' names the local path {path!r}: remove it.")
    return own


def unreferenced(recipe: Recipe) -> list[str]:
    """The entries of a whole config that nothing reads."""
    used = set(re.findall(r"[@%](\w+)", " ".join(_texts(recipe)))) | {"name", *DEFAULTS, *WIRING}
    return [key for key in recipe if key not in used]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
