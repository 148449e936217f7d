"""Centre lines of a mask.

The result equals ``skimage.morphology.thin``. Visiting only the marked pixels is many times as
fast, and keeps SciPy's import out of a cold start.
"""

from __future__ import annotations

import numpy as np

#: (dy, dx) of a pixel's neighbours, anticlockwise from the east: bit i of its neighbourhood code.
_NEIGHBOURS = np.array([(0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1)])
_BITS = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
_DEGREE = _BITS.sum(axis=0)


def _removable(bits: np.ndarray) -> np.ndarray:
    """For each neighbourhood code: may the pixel go? Guo and Hall, CACM 32(3):359, 1989."""
    sides, corners, next_sides = bits[::2], bits[1::2], np.roll(bits[::2], -1, axis=0)
    keeps_connection = (~sides & (corners | next_sides)).sum(axis=0) == 1
    thickness = np.minimum((sides | corners).sum(axis=0), (corners | next_sides).sum(axis=0))
    faces_away = (bits[1] | bits[2] | ~bits[7]) & bits[0]
    return keeps_connection & (thickness >= 2) & (thickness <= 3) & ~faces_away


_THINNING = (_removable(_BITS), _removable(np.roll(_BITS, 4, axis=0)))


class Skeleton:
    """Lines one pixel wide, kept as flat indices into a mask with an empty border."""

    def __init__(self, mask: np.ndarray) -> None:
        self._padded = np.pad(mask.astype(bool), 1).view(np.uint8)
        self._pixels = np.flatnonzero(self._padded.view(bool))
        self._thin()

    def __len__(self) -> int:
        return self._pixels.size

    @property
    def mask(self) -> np.ndarray:
        return self._padded[1:-1, 1:-1].view(bool)

    @property
    def points(self) -> np.ndarray:
        """(x, y) of every pixel."""
        return np.stack(np.divmod(self._pixels, self._padded.shape[1])[::-1], axis=1) - 1

    def degrees(self) -> np.ndarray:
        """How many neighbours each of ``points`` has: 1 at a tip, 3 or more at a junction."""
        return _DEGREE[self._codes()]

    def prune(self, length: int) -> None:
        """Take ``length`` pixels off every tip, and with them the spurs of a ragged edge."""
        for _ in range(length):
            self._remove(_DEGREE <= 1)
        self._thin()

    def _thin(self) -> None:
        while sum(self._remove(table) for table in _THINNING):
            pass

    def _remove(self, table: np.ndarray) -> int:
        doomed = table.take(self._codes())
        self._padded.ravel()[self._pixels[doomed]] = 0
        self._pixels = self._pixels[~doomed]
        return int(np.count_nonzero(doomed))

    def _codes(self) -> np.ndarray:
        width = self._padded.shape[1]
        corners = self._pixels - width - 1
        codes = np.zeros(corners.size, np.uint8)
        for bit, offset in enumerate((_NEIGHBOURS + 1) @ (width, 1)):
            codes += self._padded.ravel()[offset:].take(corners) * np.uint8(2**bit)
        return codes
