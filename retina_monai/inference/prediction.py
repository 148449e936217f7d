"""A model's answer for one photograph."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.imaging.grid import Grid


@dataclass(frozen=True, eq=False)
class Prediction:
    """Probabilities ``maps`` (classes, height, width) on a grid, zero outside the field."""

    classes: tuple[str, ...]
    thresholds: dict[str, float]
    grid: Grid
    maps: np.ndarray
    least_peak: float = 0.0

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
        window = labels[top:bottom, left:right]
        values = values or range(1, len(self.classes) + 1)
        names = dict(zip(values, self.classes, strict=True))
        for (value, name), on_grid in zip(names.items(), self.maps, strict=True):
            if on_grid.max() < max(self.thresholds[name], self.least_peak):
                continue
            probability = self.grid.to_box(self._without_faint_regions(name, on_grid))
            marked = probability >= self.thresholds[name]
            # Classes seldom meet, so rivals are looked up pixel by pixel.
            contested = np.flatnonzero(np.logical_and(marked, window))
            ys, xs = np.divmod(contested, window.shape[1])
            for rival in np.unique(window[ys, xs]):
                y, x = (axis[window[ys, xs] == rival] for axis in (ys, xs))
                rivals = self.probability_at(names[rival], x + left, y + top)
                marked[y, x] = probability[y, x] > rivals
            np.copyto(window, np.uint8(value), where=marked)
        return labels

    def _without_faint_regions(self, name: str, on_grid: np.ndarray) -> np.ndarray:
        """Raising the threshold would also drop faint specks, but would shrink every lesion."""
        if self.least_peak <= self.thresholds[name]:
            return on_grid
        count, regions = cv2.connectedComponents((on_grid >= self.thresholds[name]).view(np.uint8))
        faint = np.setdiff1d(np.arange(1, count), regions[on_grid >= self.least_peak])
        return on_grid * np.isin(regions, faint, invert=True, kind="table")
