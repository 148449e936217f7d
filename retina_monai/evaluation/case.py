"""One labelled photograph beside a model's prediction: the path that every score takes."""

from functools import cached_property

import numpy as np

from retina_monai.classes import LANDMARKS
from retina_monai.datasets import Record
from retina_monai.datasets.labels import read_label
from retina_monai.datasets.mask_files import read_mask
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.measurements import Landmarks, locate_landmarks


class Case:
    """Predicts as ``segment`` does, and meets the untouched labels at the photograph's size.

    Args:
        model: the model that is scored.
        record: the photograph and its labels.
        locator: a landmarks model, for the measurements that need the disc and the fovea.
    """

    def __init__(self, model: Model, record: Record, locator: Model | None = None) -> None:
        self.record = record
        self._locator = locator
        self._pixels = read_photograph(record.image).pixels
        self.field = find_field(self._pixels)
        self.prediction = model.predict(self._pixels, self.field)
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
    def label_map(self) -> np.ndarray:
        return self.prediction.label_map()

    @cached_property
    def landmarks(self) -> Landmarks | None:
        if self._locator is None:
            return None
        return locate_landmarks(self._locator.predict(self._pixels, self.field))

    def marked(self, name: str) -> np.ndarray:
        """One class's mask as ``segment`` writes it. Landmarks overlap, so they do not compete."""
        if name not in LANDMARKS:
            return self.label_map == 1 + self.prediction.classes.index(name)
        return self.prediction.probability(name) >= self.prediction.thresholds[name]

    def histogram(self, name: str) -> ScoreHistogram:
        return ScoreHistogram.of(self.prediction.probability(name), self.truth[name], self.inside)
