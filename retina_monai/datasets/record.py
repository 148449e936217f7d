"""What a data set knows about one photograph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from retina_monai.datasets.mask_files import Label
from retina_monai.tasks import Task

Split = Literal["train", "validation", "test"]


@dataclass(frozen=True)
class MaskSource:
    """Where one class's mask is: a whole file, or the pixels of some ``values`` in a label map.

    ``key`` is what stands for the values 1, 2, ... in the file, or the task whose file it is.
    """

    path: Path
    values: tuple[int, ...] = ()
    key: tuple[Label, ...] | Task = ()


def label_map_sources(path: Path, task: Task) -> dict[str, MaskSource]:
    """Each of a task's classes in its label map."""
    return {name: MaskSource(path, task.values_of(name), task) for name in task.classes}


def mask_sources(path: Path, task: Task) -> dict[str, MaskSource]:
    """The classes in a task's file, be it a label map or the mask of one class."""
    return label_map_sources(path, task) if task.categories[1:] else {task.file: MaskSource(path)}


@dataclass(frozen=True)
class Record:
    """A photograph and its labels. Points are (x, y) in the upright photograph's pixels.

    In ``masks``, None says that the class is absent, and a missing key that nobody looked.
    ``scores`` are from 0 to 1, and hold for the whole photograph.
    """

    name: str
    source: str
    split: Split
    image: Path
    masks: Mapping[str, MaskSource | None] = field(default_factory=dict)
    field_mask: Path | None = None
    second_observer: MaskSource | None = None
    grade: int | None = None
    oedema_risk: int | None = None
    disc_centre: tuple[float, float] | None = None
    fovea: tuple[float, float] | None = None
    scores: Mapping[str, float] = field(default_factory=dict)

    @property
    def points(self) -> dict[str, tuple[float, float]]:
        """The labelled points, by class."""
        points = {"disc_centre": self.disc_centre, "fovea": self.fovea}
        return {name: point for name, point in points.items() if point}

    @property
    def classes(self) -> frozenset[str]:
        """The masks, points and scores that this record labels."""
        return frozenset([*self.masks, *self.points, *self.scores])
