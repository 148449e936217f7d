"""Turn a run's best checkpoint into a standard bundle."""

import dataclasses
import logging
import tempfile
from pathlib import Path

import torch
from monai.bundle import ConfigParser

from retina_monai.atomic import atomic
from retina_monai.bundling.configs import copy_weights, write_configs
from retina_monai.bundling.int8 import allow_int8
from retina_monai.bundling.onnx_model import write_onnx
from retina_monai.evaluation.calibrate import choose_thresholds
from retina_monai.inference.model import Model
from retina_monai.model_spec import INFERENCE_CONFIG, ONNX_WEIGHTS, TORCH_WEIGHTS, ModelSpec
from retina_monai.shipped import bundle_folder
from retina_monai.training.checkpoints import BEST

logger = logging.getLogger(__name__)

#: Arguments of a network that say where its training starts, not what it is.
STARTING_ARGUMENTS = ("pretrained", "encoder_weights")


def write_bundle(folder: Path, parser: ConfigParser, start: str | None) -> None:
    """Write both weight files and the configs, with thresholds chosen on validation.

    A class that validation does not show keeps the threshold of the bundle ``start``.
    """
    logger.info("Exporting the best weights and choosing thresholds.")
    spec, data = _spec(parser, _inherited(folder, start)), parser.get_parsed_content("data")
    state = torch.load(folder / BEST, map_location="cpu", weights_only=True)
    # A draft first: stopped half-way, the run would look finished but have untuned thresholds.
    with tempfile.TemporaryDirectory(prefix=".part-", dir=folder) as scratch:
        draft = Path(scratch)
        with atomic(draft / TORCH_WEIGHTS) as temporary:
            torch.save({name: _halved(tensor) for name, tensor in state.items()}, temporary)
        write_onnx(spec, draft / TORCH_WEIGHTS, draft / ONNX_WEIGHTS)
        write_configs(draft, spec)
        if not spec.demo:
            allow_int8(draft, data.training, data.validation)
        chosen = choose_thresholds(Model(draft), data.validation)
        copy_weights(draft, folder)
    thresholds = {name: float(f"{value:.4g}") for name, value in chosen.items()}
    write_configs(folder, dataclasses.replace(spec, thresholds=thresholds))
    logger.info("Thresholds: %s", thresholds)


def _inherited(folder: Path, start: str | None) -> dict[str, float]:
    # The start may have moved since a pause, at which the run took its thresholds over.
    for bundle in (bundle_folder(start), folder) if start else ():
        if (bundle / INFERENCE_CONFIG).is_file():
            return ModelSpec.read(bundle).thresholds
    return {}


def _spec(parser: ConfigParser, inherited: dict[str, float]) -> ModelSpec:
    value = parser.get_parsed_content
    arguments = [name for name in parser["network_def"] if name not in STARTING_ARGUMENTS]
    return ModelSpec(
        name=value("name"),
        classes=tuple(value("classes")),
        network_def={name: value(f"network_def::{name}") for name in arguments},
        diameter=value("diameter"),
        enhancement=value("enhancement"),
        activation=value("activation"),
        tile=value("tile"),
        thresholds={name: inherited.get(name, 0.5) for name in value("classes")},
        demo=value("demo"),
        least_peak=value("least_peak"),
    )


def _halved(tensor: torch.Tensor) -> torch.Tensor:
    # Norms' statistics are few, and can lie outside fp16's range.
    wide = tensor.is_floating_point() and tensor.ndim > 1
    return tensor.contiguous().half() if wide else tensor
