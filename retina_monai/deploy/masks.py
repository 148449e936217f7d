"""A model's label map as ``segment`` writes it: its name, its values and its file."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ignite.engine import Engine, Events

from retina_monai.classes import LESION_NAMES, VESSELS, label_values, task_of
from retina_monai.datasets.mask_files import LESION_COLOURS
from retina_monai.imaging.write import write_label_map, write_mask

logger = logging.getLogger(__name__)


def viewer_labels(classes: Sequence[str]) -> dict[str, int]:
    """The same by the names that people read."""
    return {LESION_NAMES.get(name, name): value for name, value in label_values(classes).items()}


def write_png(path: Path, labels: np.ndarray, classes: Sequence[str]) -> None:
    """Write a label map (height, width): black and white for vessels, otherwise with a palette."""
    if VESSELS in classes:
        write_mask(path, labels)
    else:
        write_label_map(path, labels, LESION_COLOURS)


class MaskSaver:
    """Write each prediction to ``<folder>/<photograph>/<task>.png``."""

    def __init__(self, folder: str, classes: Sequence[str]) -> None:
        self.folder = Path(str(folder))
        self.classes = classes

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.ITERATION_COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        state: Any = engine.state
        path = self.folder / state.batch["name"] / f"{task_of(self.classes)}.png"
        write_png(path, state.output["pred"].T, self.classes)
        logger.info("Wrote %s", path)
