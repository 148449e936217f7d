"""A model's answer for one photograph."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from retina_monai.imaging.grid import Grid


@dataclass(frozen=True, eq=False)
class Prediction:
    """Probabilities ``maps`` (classes, height, width) on a grid, zero outside the field."""

    classes: tuple[str, ...]
    thresholds: dict[str, float]
    grid: Grid
    maps: np.ndarray

    def probability(self, name: str) -> np.ndarray:
        """One class's probability at the photograph's size."""
        return self.grid.to_photograph(self.maps[self.classes.index(name)])

    def probability_at(self, name: str, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """One class's probability at some pixels of the photograph."""
        return self.grid.sample(self.maps[self.classes.index(name)], xs, ys)

    def label_map(self) -> np.ndarray:
        """uint8 at the photograph's size: 0, or ``i + 1`` for ``classes[i]``.

        Probabilities are resized before they meet their thresholds; the likelier class wins.
        """
        labels = np.zeros(self.grid.field.shape, np.uint8)
        best = np.zeros(self.grid.field.shape, np.float32)
        for value, name in enumerate(self.classes, start=1):
            probability = self.probability(name)
            wins = (probability >= self.thresholds[name]) & (probability > best)
            labels[wins] = value
            best[wins] = probability[wins]
        return labels
