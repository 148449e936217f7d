"""Vessels as smooth lines between junctions, with their width and bend at every point."""

from functools import cached_property

import cv2
import numpy as np

from retina_monai.geometry.skeleton import Skeleton

# Lengths are in pixels of a grid on which the field is 1024 across.
_SPUR_LENGTH = 8
_SHORTEST_LINE = 4
#: Two running means of this half-width take the pixels' staircase out of a line.
_SMOOTHING = 3
#: Directions are taken this many points to either side, and bends twice as far.
_REACH = 4
_PROFILE_STEP, _WIDEST = 0.5, 28


class CentreLines:
    """The lines of a mask. Arrays have a value for each point, line after line.

    Attributes:
        skeleton: (x, y) of every pixel of the thinned mask.
        junctions: those where lines meet, without the forks of a ragged edge.
        points: (x, y) along the lines, to a fraction of a pixel.
        lines: the number of each point's line.
    """

    def __init__(self, mask: np.ndarray, coverage: np.ndarray) -> None:
        """``coverage`` is the share of each pixel that is vessel, from 0 to 255."""
        self._coverage = coverage
        skeleton = Skeleton(mask)
        self.skeleton = skeleton.points
        skeleton.prune(_SPUR_LENGTH)
        self.junctions = skeleton.points[skeleton.degrees() >= 3]
        traced = _trace(skeleton.mask, self.junctions)
        sizes = np.array([len(line) for line in traced], np.intp)
        self.lines = np.repeat(np.arange(len(sizes)), sizes)
        self._index = np.arange(len(self.lines))
        self._first = (np.cumsum(sizes) - sizes)[self.lines]
        self._last = self._first + sizes[self.lines] - 1
        self.points = np.concatenate([np.empty((0, 2)), *traced])
        for _ in range(2):
            self.points = self.running_mean(self.points, _SMOOTHING)

    def running_mean(self, values: np.ndarray, reach: int) -> np.ndarray:
        """Along each line. The window narrows towards its ends, which so stay in place."""
        half = np.minimum(self.from_end, reach)
        sums = np.cumsum(np.insert(values, 0, 0, axis=0), axis=0)
        return ((sums[self._index + half + 1] - sums[self._index - half]).T / (2 * half + 1)).T

    @cached_property
    def from_end(self) -> np.ndarray:
        """How many points lie between each point and its line's nearer end."""
        return np.minimum(self._index - self._first, self._last - self._index)

    @cached_property
    def steps(self) -> np.ndarray:
        """The distance to the next point; zero at a line's end."""
        return np.hypot(*(self.along(1) - self.points).T)

    @cached_property
    def curvatures(self) -> np.ndarray:
        """One over the radius of the circle through each point and two others; NaN near ends."""
        before, after = (self.along(side * 2 * _REACH) - self.points for side in (-1, 1))
        area = np.abs(before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0])
        sides = np.hypot(*before.T) * np.hypot(*after.T) * np.hypot(*(after - before).T)
        return np.where(self.from_end >= 2 * _REACH, 2 * area / (sides + 1e-9), np.nan)

    @cached_property
    def widths(self) -> np.ndarray:
        """The coverage summed straight across the vessel; NaN beside a junction or a tip."""
        if not len(self.points):
            return np.empty(0)
        dx, dy = (self.along(_REACH) - self.along(-_REACH)).T
        normals = np.stack([-dy, dx]) / (np.hypot(dx, dy) + 1e-9)
        offsets = np.arange(_PROFILE_STEP / 2, _WIDEST / 2, _PROFILE_STEP, dtype=np.float32)
        widths = np.zeros(len(self.points))
        for side in (-1, 1):
            for part in np.array_split(
                self._index, len(self._index) // 30_000 + 1
            ):  # remap's limit
                across = (side * normals[:, part, None]).astype(np.float32) * offsets
                xs, ys = self.points[part].T[..., None].astype(np.float32) + across
                # Never rising again keeps a neighbouring vessel out of the sum.
                profile = np.minimum.accumulate(
                    cv2.remap(self._coverage, xs, ys, cv2.INTER_LINEAR), 1
                )
                widths[part] += profile.sum(axis=1) * (_PROFILE_STEP / 255)
        return np.where(self.from_end >= _REACH, widths, np.nan)

    def along(self, count: int) -> np.ndarray:
        """The point ``count`` further along each one's line, or the line's end."""
        return self.points[np.clip(self._index + count, self._first, self._last)]

    def arcs_and_chords(self, reach: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """At each point, of its whole line, or of the ``reach`` points to either side.

        Those are NaN where the line ends sooner.
        """
        first, last = self._first, self._last
        if reach is not None:
            first, last = (
                np.maximum(self._index - reach, first),
                np.minimum(self._index + reach, last),
            )
        lengths = np.insert(np.cumsum(self.steps), 0, 0)
        arcs = np.where(self.from_end >= (reach or 0), lengths[last] - lengths[first], np.nan)
        return arcs, np.hypot(*(self.points[last] - self.points[first]).T)


def _trace(skeleton: np.ndarray, junctions: np.ndarray) -> list[np.ndarray]:
    """The pixels of each line between junctions and tips, in order."""
    pixels = skeleton.astype(np.uint8)
    pixels[junctions[:, 1], junctions[:, 0]] = 0
    lines = []
    for outline in cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        if (steps := len(outline) // 2) >= _SHORTEST_LINE:
            # The outline of a line runs there and back: from either turn, half of it is the line.
            places = outline[:, 0].view(np.int64)[:, 0]
            turn = (
                0
                if places[1] == places[-1]
                else 1 + (places[:steps] == places[2 : steps + 2]).argmax()
            )
            lines.append(outline[turn : turn + steps + 1, 0])
    return lines
