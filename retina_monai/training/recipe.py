"""The config of a training, with its overlays and overrides: found, checked and stored."""

import copy
import difflib
import json
import re
from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from retina_monai.deploy.running import running_workflow
from retina_monai.errors import InputError
from retina_monai.model_spec import TRAIN_CONFIG

Recipe = dict[str, Any]

#: What may differ when a training goes on; none of it changes what is learnt.
RESUME_SETTINGS = ("resume", "time_budget", "num_workers", "device", "dataset_dir", "compile")

#: YAML reads 1e-3 as text, and the command line does that to false.
_LITERAL = re.compile(r"true|false|null|\d+(\.\d+)?[eE][-+]?\d+")


def running_recipe() -> Recipe:
    """The recipe of the ``monai.bundle run`` that called us, or the stored one if it resumes."""
    workflow = running_workflow()
    recipe = _with_literals(workflow.parser.get())
    recipe.pop(ConfigParser.meta_key, None)
    base_file = workflow.config_root_path / "train.json"
    base = ConfigParser.load_config_file(base_file) if base_file.is_file() else {}
    _reject_unused(recipe, base)
    return recipe if recipe.get("resume") is None else _resumed(recipe, base)


def resolve_knobs(parser: ConfigParser) -> Recipe:
    """The recipe with the values of the settings that depend on whether it is a demo."""
    recipe = copy.deepcopy(parser.get())
    for key, value in recipe.items():
        if key == "demo" or (isinstance(value, str) and "@demo" in value):
            recipe[key] = parser.get_parsed_content(key)
    return recipe


def _with_literals(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_literals(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_literals(item) for item in value]
    if isinstance(value, Path):
        return str(value)
    return json.loads(value) if isinstance(value, str) and _LITERAL.fullmatch(value) else value


def _reject_unused(recipe: Recipe, base: Recipe) -> None:
    """MONAI accepts any override, so a misspelt one would train with the default."""
    if not base:
        return
    references = json.dumps(recipe).replace("#", "::")
    sections = {"": (recipe, base)}
    for key, known in base.items():
        # A component refuses an unknown argument itself, and the sampler an unknown data set.
        if key != "shares" and isinstance(known, dict) and known and "_target_" not in known:
            sections[f"{key}::"] = (recipe[key], known)
    for prefix, (given, known) in sections.items():
        for key in given.keys() - known.keys():
            if not re.search(rf"@{re.escape(prefix + key)}\b", references):
                close = difflib.get_close_matches(key, known, n=1)
                hint = f" Did you mean '{prefix}{close[0]}'?" if close else ""
                raise InputError(f"The recipe has no setting '{prefix}{key}'.{hint}")


def _resumed(recipe: Recipe, base: Recipe) -> Recipe:
    folder = Path(str(recipe["resume"]))
    if not (folder / TRAIN_CONFIG).is_file() or not (folder / "checkpoints").is_dir():
        raise InputError(f"--resume '{folder}' is not the folder of a training run.")
    stored: Recipe = json.loads((folder / TRAIN_CONFIG).read_bytes())
    if stored["name"] != recipe["name"]:
        raise InputError(f"'{folder}' is a run of {stored['name']}, not of {recipe['name']}.")
    asked = {key: value for key, value in recipe.items() if value != base.get(key)}
    for key, value in asked.items():
        if key not in (*RESUME_SETTINGS, "output_dir") and value != stored.get(key):
            raise InputError(
                f"--resume keeps the run's recipe, in which {key} is {stored.get(key)!r}. To "
                "change it, start a new run with --initial_weights."
            )
    settings = {key: asked[key] for key in RESUME_SETTINGS if key in asked}
    return {**stored, **settings, "output_dir": str(folder.absolute())}
