"""The way from a photograph to a network's grid, and back."""

import math
from functools import cached_property

import cv2
import numpy as np

from retina_monai.imaging.field import Field, fill_outline


class Grid:
    """The field's box, scaled so that the field is round and ``diameter`` pixels across.

    On the grid, the camera's resolution and the photograph's borders no longer matter.
    """

    def __init__(self, field: Field, diameter: int) -> None:
        self.field = field
        self.diameter = diameter
        self.scale = diameter / max(field.diameter, 1.0)
        left, top, right, bottom = field.box
        extent = np.array([right - left, bottom - top])
        width, height = (
            np.maximum(np.rint(extent * field.stretch * self.scale), 1).astype(int).tolist()
        )
        self.shape = (height, width)
        self._corner = np.array([left, top])
        # Rounding makes the scale differ a little between the axes.
        self._step = extent / np.array([width, height])

    @cached_property
    def inside(self) -> np.ndarray:
        """True inside the field."""
        return fill_outline(self.points_to_grid(self.field.outline), self.shape)

    def points_to_grid(self, points: np.ndarray) -> np.ndarray:
        """Map points (..., 2) of the photograph, as (x, y), onto the grid."""
        return (points - self._corner + 0.5) / self._step - 0.5

    def points_to_photograph(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self._step - 0.5 + self._corner

    def point_to_photograph(self, x: float, y: float) -> tuple[float, float]:
        x, y = self.points_to_photograph(np.array([x, y]))
        return float(x), float(y)

    def to_grid(self, array: np.ndarray) -> np.ndarray:
        """Resample a uint8 picture or mask. Shrinking averages, so thin structures survive."""
        left, top, right, bottom = self.field.box
        array, (height, width) = array[top:bottom, left:right], self.shape
        scale = self.scale * self.field.stretch.max()
        if scale >= 1:
            return cv2.resize(array, (width, height), interpolation=cv2.INTER_CUBIC)
        # OpenCV averages four times as fast by halves. Linear steps of under 2 skip no pixel.
        halvings = math.floor(-math.log2(scale))
        if halvings:
            array = cv2.resize(array, (width << halvings, height << halvings))
        for remaining in reversed(range(max(halvings, 1))):
            size = (width << remaining, height << remaining)
            array = cv2.resize(array, size, interpolation=cv2.INTER_AREA)
        return array

    def to_photograph(self, values: np.ndarray) -> np.ndarray:
        """Resample a float32 map to the photograph's size; zero outside the field's box."""
        left, top, right, bottom = self.field.box
        result = np.zeros(self.field.shape, np.float32)
        result[top:bottom, left:right] = self.to_box(values)
        return result

    def to_box(self, values: np.ndarray) -> np.ndarray:
        """Resample a map to the size that the field's box has in the photograph."""
        left, top, right, bottom = self.field.box
        return cv2.resize(values, (right - left, bottom - top))

    def sample(self, values: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """What :meth:`to_photograph` gives at some pixels, for maps (..., height, width)."""
        (x0, x1, across), (y0, y1, down) = (
            [table.take(pixels) for table in tables]
            for tables, pixels in zip(self._neighbours, (xs, ys), strict=True)
        )
        cells = values.reshape(*values.shape[:-2], -1)
        upper, lower = (
            cells.take(row + x0, axis=-1) * (1 - across) + cells.take(row + x1, axis=-1) * across
            for row in (y0 * self.shape[1], y1 * self.shape[1])
        )
        return upper * (1 - down) + lower * down

    @cached_property
    def _neighbours(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each x, then each y: the cells on either side, and the weight of the second."""
        diagonal = np.arange(max(self.field.shape))[:, None]
        tables = []
        for places, cells in zip(self.points_to_grid(diagonal).T, self.shape[::-1], strict=True):
            weights, before = np.modf(places.clip(0, cells - 1))
            first = before.astype(np.intp)
            tables.append((first, np.minimum(first + 1, cells - 1), weights.astype(np.float32)))
        return tables
