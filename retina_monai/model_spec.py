"""What a trained model is, apart from its weights."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from retina_monai.errors import InputError
from retina_monai.tasks import task_of

FORMAT_VERSION = 1

TRAIN_CONFIG = "configs/train.json"
INFERENCE_CONFIG = "configs/inference.json"
TORCH_WEIGHTS = "models/model.pt"
ONNX_WEIGHTS = "models/model.onnx"


@dataclass(frozen=True)
class ModelSpec:
    """The plain values at the top of a bundle's ``configs/inference.json``.

    Attributes:
        name: the kind of bundle, such as ``"rtnet"``.
        classes: what the network's first output channels find; later channels only help training.
        network_def: ``_target_`` and the arguments of the network.
        diameter: width of the field on the network's grid.
        enhancement: name of the contrast enhancement.
        activation: ``"sigmoid"``, or ``"softmax"`` against a background logit of zero.
        tile: side of the squares that the network sees; None for the whole photograph at once.
        thresholds: the probability from which each class is marked.
        demo: whether the weights come from the built-in demo set.
        least_peak: a region is marked only if its probability somewhere reaches this.
        task: the name of its task. Bundles of 0.4.0 name none, and their classes tell it.
    """

    name: str
    classes: tuple[str, ...]
    network_def: dict[str, Any]
    diameter: int
    enhancement: str
    activation: str
    tile: int | None
    thresholds: dict[str, float]
    demo: bool
    least_peak: float = 0.0
    task: str = ""

    def __post_init__(self) -> None:
        task = task_of(self.classes).name
        if self.task not in ("", task):
            raise InputError(f"{', '.join(self.classes)} are not classes of {self.task!r}.")
        object.__setattr__(self, "task", task)

    @classmethod
    def read(cls, folder: str | Path) -> ModelSpec:
        path = Path(folder) / INFERENCE_CONFIG
        if not path.is_file():
            raise InputError(f"'{folder}' is not a run or a bundle: it has no {INFERENCE_CONFIG}.")
        try:
            config = {"task": "", **json.loads(path.read_bytes())}
            if config["format_version"] > FORMAT_VERSION:
                raise InputError(f"'{folder}' was written by a later release of retina-monai.")
            values = {field.name: config[field.name] for field in fields(cls)}
        except json.JSONDecodeError as error:
            raise InputError(f"'{path}' is not valid JSON: {error}.") from error
        except KeyError as error:
            raise InputError(f"'{path}' lacks the entry {error}.") from error
        return cls(**{**values, "classes": tuple(values["classes"])})
