"""The configs that make a folder of weights a bundle."""

from __future__ import annotations

import dataclasses
import json
from pathlib import Path

from retina_monai.imaging.write import write_bytes
from retina_monai.model_spec import FORMAT_VERSION, INFERENCE_CONFIG, ModelSpec


def write_configs(folder: Path, spec: ModelSpec) -> None:
    """Write ``configs/inference.json``, whose first entries are ``spec``."""
    config = {"format_version": FORMAT_VERSION, **dataclasses.asdict(spec)}
    write_bytes(folder / INFERENCE_CONFIG, (json.dumps(config, indent=4) + "\n").encode())
