"""One labelled photograph beside a model's prediction: the path that every score takes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from retina_monai.datasets import Record
from retina_monai.datasets.labels import read_label
from retina_monai.datasets.mask_files import read_mask
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.evaluation.rivals import Rival
from retina_monai.geometry.units import Row
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.measurements import measure
from retina_monai.shipped import SHIPPED
from retina_monai.tasks import TASKS, Task

#: Whatever is scored.
type Source = Model | Rival


def supporting_models(task: Task, runtime: str = "auto") -> list[Model]:
    """The shipped models whose findings a task's own, or its measurements, depend on."""
    needed = {*task.needs, *(name for column in task.columns for name in column.needs)}
    return [Model(SHIPPED[name], runtime) for name in TASKS if name in needed]


class Case:
    """Predicts as ``segment`` does, and meets the untouched labels at the photograph's size.

    Args:
        model: the model that is scored.
        record: the photograph and its labels.
        support: from :func:`supporting_models`. They run only if a score asks for findings.
    """

    def __init__(self, model: Source, record: Record, support: Sequence[Model] = ()) -> None:
        self.record, self.task = record, model.task
        self._support = support
        self.pixels = read_photograph(record.image).pixels
        self.field = find_field(self.pixels)
        self._stored = None
        if isinstance(model, Rival):
            self.prediction, self._stored = model.read(record, self.field)
        else:
            self.prediction = model.predict(self.pixels, self.field)
        #: The true masks of those of the model's classes that this photograph has labels for.
        self.truth = {
            name: read_label(record.masks[name], self.field.shape)
            for name in self.prediction.classes
            if name in record.masks
        }

    @cached_property
    def inside(self) -> np.ndarray:
        """The pixels that are scored: the publisher's field of view where there is one."""
        if self.record.field_mask is None:
            return self.field.mask()
        return read_mask(self.record.field_mask)

    @cached_property
    def found(self) -> dict[str, Any]:
        """The findings of the supporting models and of the one that is scored, by task."""
        found: dict[str, Any] = {}
        for model in self._support:
            found[model.task.name] = model.task.find(model.predict(self.pixels, self.field), found)
        if self._stored is not None:
            return found | {self.task.name: self.task.restore(self._stored)}
        return found | {self.task.name: self.task.find(self.prediction, found)}

    @cached_property
    def label_map(self) -> np.ndarray:
        """As ``segment`` writes it."""
        labels = self.task.mask(self.found[self.task.name], self.field)
        return self.task.label_map(self.prediction) if labels is None else labels

    def detected(self, name: str) -> np.ndarray:
        """One class's pixels in the label map."""
        return np.logical_or.reduce([self.label_map == v for v in self.task.values_of(name)])

    def measure(self, labels: np.ndarray, classes: Sequence[str]) -> tuple[Row, list[Row]]:
        """The measurements of a label map in which only ``classes`` were looked for."""
        unknown = set(self.task.classes) - set(classes)
        found: dict[str, Any] = {**self.found, self.task.name: labels}
        return measure(self.field, unreliable=unknown, **found)

    def histogram(self, name: str) -> ScoreHistogram:
        return ScoreHistogram.of(self.prediction.probability(name), self.truth[name], self.inside)
