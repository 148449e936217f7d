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

#: The training command names a config at a bundle's root, and MONAI seeks these beside it.
ROOT_COPIES = ("metadata.json", "logging.conf")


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


def copy_to_root(folder: Path, *others: str) -> None:
    """Copy :data:`ROOT_COPIES` and other configs. Links would not survive a zip, or Windows."""
    for name in (*ROOT_COPIES, *others):
        shutil.copyfile(folder / "configs" / name, folder / name)


def write_json(path: Path, content: Any) -> None:
    write_bytes(path, f"{_laid_out(content)}\n".encode())


def _laid_out(value: Any, indent: str = "", key: str = "") -> str:
    """JSON as a person would write it: on one line whatever fits there."""
    line = f"{indent}{key}{json.dumps(value)}"
    if not isinstance(value, dict | list | tuple) or (indent and len(line) < 100) or not value:
        return line
    inner, keyed = indent + "    ", isinstance(value, dict)
    parts = (
        [_laid_out(item, inner, f"{json.dumps(str(name))}: ") for name, item in value.items()]
        if isinstance(value, dict)
        else [_laid_out(item, inner) for item in value]
    )
    opening, closing = "{}" if keyed else "[]"
    return f"{indent}{key}{opening}\n{',\n'.join(parts)}\n{indent}{closing}"


def copy_weights(source: Path, target: Path) -> None:
    """Copy both files from one bundle's folder to another's, or neither."""
    names = (TORCH_WEIGHTS, ONNX_WEIGHTS)
    for name in names:
        if not (source / name).is_file():
            raise InputError(f"'{source}' has no weights: {name} is missing.")
    for name in names:
        write_bytes(target / name, (source / name).read_bytes())
