"""The vessel tree in numbers.

Its geometry is taken on a grid of fixed diameter, so that neither the results nor their cost
depend on the camera's resolution.
"""

import math
from functools import cached_property

import cv2
import numpy as np

from retina_monai.geometry.components import Components
from retina_monai.geometry.skeleton import Skeleton
from retina_monai.geometry.units import Row, Units
from retina_monai.imaging.grid import Grid

#: The field's diameter on the grid. The lengths and areas below are in its pixels.
GRID_DIAMETER = 1024
_SPUR_LENGTH = 8
_LARGEST_PINHOLE = 50
_JUNCTION_REACH = 2
_SHORTEST_CURVE = 20
_BOX_SIDES = np.array([4, 8, 16, 32, 64])
#: Of 255. Below one half, so that a vessel thinner than the grid's pixels stays in one piece.
_LEAST_COVERAGE = 96


class VesselTree:
    """A vessel mask at the photograph's size, seen on ``grid``."""

    def __init__(self, mask: np.ndarray, grid: Grid) -> None:
        self._grid = grid
        marked = mask.astype(bool, copy=False).view(np.uint8)
        coverage = grid.to_grid(marked * np.uint8(255)) * grid.inside
        self._area = cv2.sumElems(coverage)[0] / 255
        self._mask = _without_pinholes(coverage >= _LEAST_COVERAGE)

    def measure(self, units: Units) -> Row:
        """Amounts and shapes; without a vessel, calibre and shape are left out."""
        skeleton = Skeleton(self._mask)
        centre_line = skeleton.points
        skeleton.prune(_SPUR_LENGTH)
        junctions = skeleton.points[skeleton.degrees() >= 3]
        steps, arcs, chords = _segments(skeleton.mask, junctions)
        # A step to a neighbouring pixel is 1 to 1.41 long; the traced segments give its mean.
        length = len(centre_line) * (float(arcs.sum() / steps.sum()) if steps.any() else 1.0)
        field_area, scale = int(np.count_nonzero(self._grid.inside)) or 1, self._grid.scale

        row: Row = {
            "vessel_density_percent": 100 * self._area / field_area,
            **units.express("vessel_length_density", length / field_area * scale, -1),
            "vessel_branch_points": _count_branch_points(junctions),
        }
        if length:
            row |= units.express("vessel_calibre", self._area / length / scale)
            row["vessel_fractal_dimension"] = _fractal_dimension(centre_line)
        if (curves := (arcs >= _SHORTEST_CURVE) & (chords > 0)).any():
            row["vessel_tortuosity"] = float(arcs[curves].sum() / chords[curves].sum())
        return row

    def distances(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray | None:
        """From pixels of the photograph to the nearest vessel; None if there is no vessel."""
        if not self._mask.any():
            return None
        cells = np.rint(self._grid.points_to_grid(np.stack([xs, ys]).T)).astype(np.intp)
        index = np.ravel_multi_index((cells[:, 1], cells[:, 0]), self._grid.shape, mode="clip")
        return self._distance_map.take(index) / self._grid.scale

    @cached_property
    def _distance_map(self) -> np.ndarray:
        return cv2.distanceTransform((~self._mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)


def _without_pinholes(mask: np.ndarray) -> np.ndarray:
    """Around a hole in a vessel, as its light reflex leaves, the centre line would fork twice."""
    filled = mask.astype(np.uint8)
    outlines, hierarchy = cv2.findContours(filled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for index, outline in enumerate(outlines):
        is_hole = hierarchy[0, index, 3] >= 0
        if is_hole and cv2.contourArea(outline) <= _LARGEST_PINHOLE:
            cv2.fillPoly(filled, [outline], (1,))
    return filled.view(bool)


def _segments(skeleton: np.ndarray, junctions: np.ndarray) -> np.ndarray:
    """Steps, arc length and chord ``(3, n)`` of the lines between junctions and tips."""
    lines = skeleton.astype(np.uint8)
    lines[junctions[:, 1], junctions[:, 0]] = 0
    outlines, _ = cv2.findContours(lines, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    segments = []
    for outline in outlines:
        # The outline of a line runs there and back: from either turn, half of it is the line.
        points = outline[:, 0].tolist()
        steps = len(points) // 2
        turn = next((i for i in range(steps) if points[i - 1] == points[i + 1]), 0)
        # A polygon within a pixel of the line has its length without the pixels' staircase.
        polygon = cv2.approxPolyDP(outline[turn : turn + steps + 1], 1.0, closed=False)
        chord = math.dist(points[turn], points[turn + steps])
        segments.append((steps, cv2.arcLength(polygon, closed=False), chord))
    return np.reshape(segments, (-1, 3)).T


def _count_branch_points(junctions: np.ndarray) -> int:
    """Junction pixels that nearly touch are one branch point, as where two vessels cross."""
    offsets = np.argwhere(np.ones((2 * _JUNCTION_REACH + 1,) * 2))
    return Components(*(junctions[:, None] + offsets).reshape(-1, 2).T).count


def _fractal_dimension(points: np.ndarray) -> float:
    """Box counting: the slope of log(boxes touched) against log(1 / their side)."""
    xs, ys = (points - points.min(axis=0)).T
    touched = [
        np.count_nonzero(np.bincount(ys // side * (xs.max() // side + 1) + xs // side))
        for side in _BOX_SIDES
    ]
    return float(np.polyfit(-np.log(_BOX_SIDES), np.log(touched), 1)[0])
