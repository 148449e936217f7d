"""What a config needs to know of the ``monai.bundle`` command that is running it."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from traceback import walk_stack
from typing import Any

from monai.bundle import ConfigWorkflow


def running_bundle(metadata: Mapping[str, Any] | None = None) -> str | None:
    """The ``bundle_root`` of a config, or None if it has to be given.

    ``monai.bundle run`` puts the bundle's folder on ``sys.path``. Other bundles may be there, or
    in the working directory, so it is told by its ``metadata``, which holds the weights' hash.
    """
    for folder in map(Path, [*sys.path[1:], "."]):
        file = folder / "configs/metadata.json"
        if file.is_file() and metadata in (None, json.loads(file.read_bytes())):
            return str(folder.absolute())
    return None


def running_workflow() -> ConfigWorkflow:
    """The workflow that called us.

    A run stores its config with the user's overrides, and MONAI has no syntax that hands a
    component the config unresolved.
    """
    for frame, _ in walk_stack(None):
        if isinstance(workflow := frame.f_locals.get("self"), ConfigWorkflow):
            return workflow
    raise RuntimeError("No bundle is running: use `monai.bundle run`, or call `run_recipe`.")


def give_load_the_trained_network() -> None:
    """The ``initialize`` entry of 0.4.0's runs, which need nothing done, and shipped bundles."""
    if (running_workflow().config_root_path / "shipped.json").is_file():
        raise SystemExit(
            "error: This is a copy of 0.4.0's bundle: use `retina-monai export` on it."
        )
