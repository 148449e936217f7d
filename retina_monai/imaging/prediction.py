"""A model's answer for one photograph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.grid import Grid

_PIXELS_AT_ONCE = 2**15
#: The byte that stands for a threshold, and how far rounding and resizing can move a byte.
_LEVEL, _ROUNDING = 128, 2


@dataclass(frozen=True, eq=False)
class Prediction:
    """Probabilities ``maps`` (classes, height, width) on a grid, zero outside the field."""

    classes: tuple[str, ...]
    thresholds: dict[str, float]
    grid: Grid
    maps: np.ndarray
    least_peak: float = 0.0

    def __post_init__(self) -> None:
        # NaN passes no threshold, so it would look like a healthy eye.
        if np.isnan(self.maps.max()):
            raise InputError("The network's answer is NaN: its weights have diverged or overflow.")

    def only(self, *classes: str) -> Prediction:
        """The same for some of the classes."""
        if classes == self.classes:
            return self
        maps = self.maps[[self.classes.index(name) for name in classes]]
        return replace(self, classes=classes, maps=maps)

    def probability(self, name: str) -> np.ndarray:
        """One class's probability at the photograph's size."""
        return self.grid.to_photograph(self.maps[self.classes.index(name)])

    def probability_at(self, name: str, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """One class's probability at some pixels of the photograph."""
        return self.grid.sample(self.maps[self.classes.index(name)], xs, ys)

    def label_map(self, values: Sequence[int] | None = None) -> np.ndarray:
        """uint8 at the photograph's size: 0, or each class's value, by default 1, 2, ...

        Probabilities are resized before they meet their thresholds; the likelier class wins.
        Regions that nowhere reach ``least_peak`` are left out.
        """
        labels = np.zeros(self.grid.field.shape, np.uint8)
        left, top, right, bottom = self.grid.field.box
        numbers = np.array(values or range(1, len(self.classes) + 1), np.uint8)
        thresholds = np.array([self.thresholds[name] for name in self.classes], np.float32)
        found = self.maps.max(axis=(1, 2)) >= np.maximum(thresholds, self.least_peak)
        if not found.any():
            return labels
        numbers, thresholds = numbers[found], thresholds[found]
        maps = self.maps[found]
        for plane, threshold in zip(maps, thresholds, strict=True):
            self._drop_faint_regions(plane, threshold)

        # A rough pass in bytes settles most pixels, at a quarter of the cost of one in floats.
        margin = reduce(np.maximum, map(np.subtract, maps, thresholds, strict=True))
        level = self.grid.to_box(cv2.convertScaleAbs(margin, alpha=127, beta=_LEVEL))
        doubtful = level >= _LEVEL - _ROUNDING
        if len(maps) == 1:
            sure = level > _LEVEL + _ROUNDING
            np.multiply(sure.view(np.uint8), numbers[0], out=labels[top:bottom, left:right])
            doubtful ^= sure
        pixels = np.flatnonzero(doubtful)
        for start in range(0, len(pixels), _PIXELS_AT_ONCE):
            ys, xs = np.divmod(pixels[start : start + _PIXELS_AT_ONCE], right - left)
            xs, ys = xs + left, ys + top
            probabilities = self.grid.sample(maps, xs, ys)
            probabilities *= probabilities >= thresholds[:, None]
            labels[ys, xs] = numbers[probabilities.argmax(axis=0)] * probabilities.any(axis=0)
        return labels

    def _drop_faint_regions(self, plane: np.ndarray, threshold: float) -> None:
        """Raising the threshold would also drop faint specks, but would shrink every lesion."""
        if self.least_peak <= threshold:
            return
        marked = plane >= threshold
        count, labelled = cv2.connectedComponents(marked.view(np.uint8))
        cells = np.flatnonzero(marked)
        regions = labelled.take(cells).astype(np.intp)
        is_sure = np.bincount(regions[plane.take(cells) >= self.least_peak], minlength=count) > 0
        plane.put(cells[~is_sure[regions]], 0)
