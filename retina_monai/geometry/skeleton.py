"""Centre lines of a mask.

The result equals ``skimage.morphology.thin``. Visiting only the marked pixels is many times as
fast, and keeps SciPy's import out of a cold start.
"""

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
    """Lines one pixel wide, made by peeling a mask."""

    def __init__(self, mask: np.ndarray) -> None:
        self._padded = np.pad(np.ascontiguousarray(mask, bool), 1).view(np.uint8)
        self._offsets = _NEIGHBOURS @ (self._padded.shape[1], 1)
        self._pixels = np.flatnonzero(self._padded.view(bool))
        self._thin()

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
        # A pixel cannot go before one of its neighbours has. Setting those aside until then keeps
        # the cost in step with the mask's area, however thick its parts are.
        enclosed = self._codes() == 255
        buried = np.zeros(self._padded.size, bool)
        buried[self._pixels[enclosed]] = True
        self._pixels = self._pixels[~enclosed]
        changed = True
        while changed:
            changed = False
            for table in _THINNING:
                removed = self._remove(table)
                changed |= removed.size > 0
                self._uncover(removed, buried)
        self._pixels = np.flatnonzero(self._padded.view(bool))

    def _remove(self, table: np.ndarray) -> np.ndarray:
        doomed = table.take(self._codes())
        removed, self._pixels = self._pixels[doomed], self._pixels[~doomed]
        self._padded.ravel()[removed] = 0
        return removed

    def _uncover(self, removed: np.ndarray, buried: np.ndarray) -> None:
        pixels = [self._pixels]
        for offset in self._offsets:
            neighbours = removed + offset
            pixels.append(neighbours[buried.take(neighbours)])
            buried[pixels[-1]] = False
        self._pixels = np.concatenate(pixels)

    def _codes(self) -> np.ndarray:
        codes = np.zeros(self._pixels.size, np.uint8)
        for bit, offset in enumerate(self._offsets):
            codes += self._padded.take(self._pixels + offset) * np.uint8(2**bit)
        return codes
