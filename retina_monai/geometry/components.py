"""The 8-connected regions of a sparse mask, at a cost that follows its marked pixels."""

from functools import cached_property

import cv2
import numpy as np


class Components:
    """Pixels ``xs``, ``ys`` grouped into regions; ``ids`` numbers each pixel's region from 0."""

    def __init__(self, xs: np.ndarray, ys: np.ndarray) -> None:
        self.xs, self.ys = xs, ys
        # Empty rows and columns connect nothing, so each run of them is squeezed to one.
        columns, rows = _squeeze(xs), _squeeze(ys)
        squeezed = np.zeros((rows.max(initial=0) + 1, columns.max(initial=0) + 1), np.uint8)
        squeezed[rows, columns] = 1
        count, regions = cv2.connectedComponents(squeezed, connectivity=8)
        self.count = count - 1
        self.ids = regions[rows, columns].astype(np.intp) - 1
        self.areas = np.bincount(self.ids, minlength=self.count)

    @cached_property
    def centres(self) -> tuple[np.ndarray, np.ndarray]:
        """The xs and ys of the regions' centroids."""
        return self.mean(self.xs), self.mean(self.ys)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Each region's mean of ``values``, which has a value per pixel."""
        return np.bincount(self.ids, values, self.count) / self.areas

    def least(self, values: np.ndarray) -> np.ndarray:
        """Each region's smallest of ``values``."""
        least = np.full(self.count, np.inf)
        np.minimum.at(least, self.ids, values.astype(np.float64, copy=False))
        return least


def marked_pixels(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The xs and ys of a mask's pixels that are not zero; many times as fast as ``np.nonzero``."""
    ys, xs = np.divmod(np.flatnonzero(mask.astype(bool, copy=False)), mask.shape[1])
    return xs, ys


def regions_by_value(label_map: np.ndarray, count: int) -> list[Components]:
    """The regions of each of the values 1 to ``count``."""
    xs, ys = marked_pixels(label_map)
    values = label_map[ys, xs]
    return [Components(xs[values == value], ys[values == value]) for value in range(1, count + 1)]


def _squeeze(coordinates: np.ndarray) -> np.ndarray:
    used = np.bincount(coordinates, minlength=1) > 0
    kept = used.copy()
    kept[1:] |= used[:-1]
    return np.cumsum(kept)[coordinates] - 1
