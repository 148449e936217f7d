"""One labelled photograph beside a model's prediction: the path that every score takes."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from retina_monai.datasets import Record
from retina_monai.datasets.labels import read_label
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model


class Case:
    """Predicts as ``segment`` does, and meets the untouched labels at the photograph's size."""

    def __init__(self, model: Model, record: Record) -> None:
        self.record = record
        self.pixels = read_photograph(record.image).pixels
        self.field = find_field(self.pixels)
        self.prediction = model.predict(self.pixels, self.field)
        #: The model's classes that this photograph has labels for.
        self.classes = [name for name in self.prediction.classes if name in record.masks]
        self.truth = {
            name: read_label(record.masks[name], self.field.shape) for name in self.classes
        }

    @cached_property
    def inside(self) -> np.ndarray:
        """The pixels that are scored: the publisher's field of view where there is one."""
        if self.record.field_mask is None:
            return self.field.mask()
        return read_label(self.record.field_mask, self.field.shape)

    def histogram(self, name: str) -> ScoreHistogram:
        return ScoreHistogram.of(self.prediction.probability(name), self.truth[name], self.inside)
