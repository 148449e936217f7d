"""The ``training`` entry of every recipe: from a ``monai.bundle run`` command to a training."""

import json
import re
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from retina_monai.deploy.running import running_workflow
from retina_monai.errors import InputError
from retina_monai.training.recipes import DEMO_OVERLAY, Recipe, stored_recipe, upgraded, wired
from retina_monai.training.settings import check_names
from retina_monai.training.stock_app import fine_tune_in_place
from retina_monai.training.workflow import run_recipe

#: What may differ when a training goes on; none of it changes what is learnt.
RESUME_SETTINGS = ("resume", "time_budget", "num_workers", "device", "dataset_dir", "compile")

#: YAML reads 1e-3 as text, and the command line does that to false.
_LITERAL = re.compile(r"true|false|null|\d+(\.\d+)?[eE][-+]?\d+")


def train() -> Path:
    """Run the config that ``monai.bundle run`` was given, and return the run's folder."""
    workflow = running_workflow()
    parser, configs = workflow.parser, workflow.config_root_path
    if isinstance(parser.get("train::dataset::data"), list) and "bundle_root" in parser:
        return fine_tune_in_place(parser)
    recipe = upgraded(_with_literals(parser.get()))
    recipe.pop(ConfigParser.meta_key, None)
    base = upgraded(_read(configs / "train.json"))
    try:
        check_names(wired(recipe), wired(base))
        if recipe.get("resume") is not None:
            return run_recipe(_resumed(recipe, base))
        if "bundle_root" in recipe:
            recipe["bundle_root"] = parser.get_parsed_content("bundle_root")
            if recipe["bundle_root"] is None:
                raise InputError("Name the folder of the bundle to start from with --bundle_root.")
        # What the user has set wins over the demo's settings.
        given, before, demo = (
            ConfigParser(recipe),
            ConfigParser(base),
            _read(configs / DEMO_OVERLAY),
        )
        return run_recipe(recipe, {k: v for k, v in demo.items() if given.get(k) == before.get(k)})
    except InputError as error:
        # MONAI wraps an error once for every component around it, but lets an exit through.
        raise SystemExit(f"error: {error}") from None


def _read(path: Path) -> Recipe:
    return ConfigParser.load_config_file(path) if path.is_file() else {}


def _with_literals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_literals(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_literals(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return json.loads(value) if isinstance(value, str) and _LITERAL.fullmatch(value) else value


def _resumed(recipe: Recipe, base: Recipe) -> Recipe:
    folder = Path(str(recipe["resume"]))
    if not (folder / "checkpoints").is_dir():
        raise InputError(f"--resume '{folder}' is not the folder of a training run.")
    stored = stored_recipe(folder)
    if stored["name"] != recipe["name"]:
        raise InputError(f"'{folder}' is a run of {stored['name']}, not of {recipe['name']}.")
    asked = {key: value for key, value in recipe.items() if value != base.get(key)}
    for key, value in asked.items():
        if key not in (*RESUME_SETTINGS, "output_dir") and value != stored.get(key):
            raise InputError(
                f"--resume keeps the run's recipe, in which {key} is {stored.get(key)!r}. To "
                "change it, start a new run with --initial_weights."
            )
    return stored | {key: asked[key] for key in RESUME_SETTINGS if key in asked}
