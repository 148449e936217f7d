"""A model's label map as ``segment`` writes it: its name, its values and its file."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events

from retina_monai.imaging.write import write_label_map
from retina_monai.tasks import task_of

logger = logging.getLogger(__name__)


def viewer_labels(classes: Sequence[str]) -> dict[str, int]:
    """The same by the names that people read."""
    return task_of(classes).titles(classes)


class MaskSaver:
    """Write each prediction to ``<folder>/<photograph>/<task>.png``."""

    def __init__(self, folder: str, classes: Sequence[str]) -> None:
        self.folder = Path(str(folder))
        self.classes = classes

    def attach(self, engine: Engine) -> None:
        engine.add_event_handler(Events.ITERATION_COMPLETED, self)

    def __call__(self, engine: Engine) -> None:
        state: Any = engine.state
        task = task_of(self.classes)
        path = self.folder / state.batch["name"] / f"{task.file}.png"
        write_label_map(path, state.output["pred"].T, task.colours)
        logger.info("Wrote %s", path)
