"""The configs that make a folder of weights a bundle."""

import dataclasses
import json
import shutil
from pathlib import Path
from typing import Any

from retina_monai.atomic import write_bytes
from retina_monai.bundling.metadata import metadata, model_card
from retina_monai.errors import InputError
from retina_monai.model_spec import (
    FORMAT_VERSION,
    INFERENCE_CONFIG,
    ONNX_WEIGHTS,
    TORCH_WEIGHTS,
    ModelSpec,
)

TEMPLATES = Path(__file__).with_name("templates")

#: The training command names the first at a bundle's root, and MONAI seeks the others beside it.
ROOT_COPIES = ("train.json", "metadata.json", "logging.conf")


def write_configs(folder: Path, spec: ModelSpec) -> None:
    """Write all but the weights and ``train.json``. ``spec`` heads ``inference.json``.

    A ``logging.conf`` or a model card that is already there stays.
    """
    wiring = json.loads((TEMPLATES / "inference.json").read_bytes())
    config = {"format_version": FORMAT_VERSION, **dataclasses.asdict(spec), **wiring}
    write_json(folder / INFERENCE_CONFIG, config)
    write_json(folder / "configs/metadata.json", metadata(spec))
    write_bytes(folder / "configs/evaluate.json", (TEMPLATES / "evaluate.json").read_bytes())
    defaults = {
        "configs/logging.conf": (TEMPLATES / "logging.conf").read_bytes(),
        "docs/README.md": model_card(spec).encode(),
    }
    for name, content in defaults.items():
        if not (folder / name).exists():
            write_bytes(folder / name, content)


def copy_to_root(folder: Path) -> None:
    """Refresh a bundle's :data:`ROOT_COPIES`. Links would not survive a zip, or Windows."""
    for name in ROOT_COPIES:
        shutil.copyfile(folder / "configs" / name, folder / name)


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_bytes(path, (json.dumps(content, indent=4) + "\n").encode())


def copy_weights(source: Path, target: Path) -> None:
    """Copy both files from one bundle's folder to another's, or neither."""
    names = (TORCH_WEIGHTS, ONNX_WEIGHTS)
    for name in names:
        if not (source / name).is_file():
            raise InputError(f"'{source}' has no weights: {name} is missing.")
    for name in names:
        write_bytes(target / name, (source / name).read_bytes())
