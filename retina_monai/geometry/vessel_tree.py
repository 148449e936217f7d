"""The vessel tree in numbers.

Its geometry is taken on a grid of fixed diameter, so that neither the results nor their cost
depend on the camera's resolution.
"""

from functools import cached_property

import cv2
import numpy as np

from retina_monai.geometry.centre_lines import CentreLines
from retina_monai.geometry.components import Components
from retina_monai.geometry.units import Row, Units
from retina_monai.imaging.grid import Grid

#: The field's diameter on the grid. The lengths and areas below are in its pixels.
GRID_DIAMETER = 1024
_LARGEST_PINHOLE = 50
_JUNCTION_REACH = 2
_SHORTEST_CURVE, _STRETCH = 20, 32
_BOX_SIDES = np.array([4, 8, 16, 32, 64])
#: Of 255. Below one half, so that a vessel thinner than the grid's pixels stays in one piece.
_LEAST_COVERAGE = 96


class VesselTree:
    """A vessel mask at the photograph's size, seen on ``grid``."""

    def __init__(self, mask: np.ndarray, grid: Grid) -> None:
        self._grid = grid
        marked = mask.astype(bool, copy=False).view(np.uint8)
        self.coverage = grid.to_grid(marked * np.uint8(255)) * grid.inside
        self._mask = _without_pinholes(self.coverage >= _LEAST_COVERAGE)

    @cached_property
    def lines(self) -> CentreLines:
        return CentreLines(self._mask, self.coverage)

    def measure(self, units: Units) -> Row:
        """Amounts and shapes of all vessels; without one, calibre and shape are left out."""
        lines, inside = self.lines, self._grid.inside
        # A step to a neighbouring pixel is 1 to 1.41 long; the traced lines give its mean.
        length = len(lines.skeleton) * (_mean(lines.steps[lines.steps > 0]) or 1)
        row: Row = {
            "vessel_density_percent": self._density(inside),
            **units.express(
                "vessel_length_density", length / max(int(inside.sum()), 1) * self._grid.scale, -1
            ),
            "vessel_branch_points": _count_branch_points(lines.junctions),
            "vessel_fractal_dimension": _fractal_dimension(lines.skeleton),
            **units.express("vessel_calibre", _mean(lines.widths / self._grid.scale)),
        }
        firsts = np.unique(lines.lines, return_index=True)[1]
        arcs, chords = (lengths[firsts] for lengths in lines.arcs_and_chords())
        if (curves := (arcs >= _SHORTEST_CURVE) & (chords > 0)).any():
            row["vessel_tortuosity"] = float(arcs[curves].sum() / chords[curves].sum())
        return row

    def measure_within(self, name: str, region: np.ndarray, units: Units) -> Row:
        """The columns ``<name>_...`` of the vessels in a region of the grid.

        Tortuosity is taken over stretches of one length. Over whole lines it would leap whenever
        a faint branch comes or goes, and cuts a long bend or leaves it whole.
        """
        lines, scale = self.lines, self._grid.scale
        within = region[*np.rint(lines.points).astype(np.intp).T[::-1]]
        arcs, chords = lines.arcs_and_chords(_STRETCH // 2)
        return {
            f"{name}_density_percent": self._density(region),
            **units.express(f"{name}_calibre", _mean(lines.widths[within] / scale)),
            f"{name}_fractal_dimension": _fractal_dimension(
                lines.skeleton[region[*lines.skeleton.T[::-1]]]
            ),
            f"{name}_tortuosity": _mean((arcs / np.maximum(chords, 1))[within]),
            **units.express(f"{name}_curvature", _mean(lines.curvatures[within] * scale), -1),
        }

    def _density(self, region: np.ndarray) -> float:
        return 100 / 255 * cv2.mean(self.coverage, region.view(np.uint8))[0]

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


def _mean(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else None


def _count_branch_points(junctions: np.ndarray) -> int:
    """Junction pixels that nearly touch are one branch point, as where two vessels cross."""
    offsets = np.argwhere(np.ones((2 * _JUNCTION_REACH + 1,) * 2))
    return Components(*(junctions[:, None] + offsets).reshape(-1, 2).T).count


def _fractal_dimension(points: np.ndarray) -> float | None:
    """Box counting: the slope of log(boxes touched) against log(1 / their side)."""
    if not len(points):
        return None
    xs, ys = (points - points.min(axis=0)).T
    touched = [
        np.count_nonzero(np.bincount(ys // side * (xs.max() // side + 1) + xs // side))
        for side in _BOX_SIDES
    ]
    return float(np.polyfit(-np.log(_BOX_SIDES), np.log(touched), 1)[0])
