"""The optic disc, the fovea and the eye's side."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import cv2
import numpy as np

from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid

Point = tuple[float, float]

#: A region further than this share of the field's diameter from the disc's centre is not the disc.
_DISC_REACH = 0.05


@dataclass(frozen=True)
class Landmarks:
    """Centres (x, y) and the disc's diameter in the photograph's pixels; None where not found."""

    disc: Point | None = None
    disc_diameter: float | None = None
    fovea: Point | None = None
    side: str | None = None

    @property
    def message(self) -> str:
        """Says which landmarks are missing; empty when none is."""
        points = {"optic disc": self.disc, "fovea": self.fovea}
        missing = " and ".join(name for name, point in points.items() if point is None)
        return f"{missing} outside the frame or not found" if missing else ""

    def within(self, field: Field) -> Landmarks:
        """These landmarks without those that lie outside the field of view."""
        disc, fovea = (
            point if point is not None and _is_inside(point, field) else None
            for point in (self.disc, self.fovea)
        )
        return Landmarks(disc, self.disc_diameter if disc else None, fovea, self.side)


class LandmarkMaps(Protocol):
    """A prediction with the classes ``disc`` (its mask), ``disc_centre`` and ``fovea`` (blobs)."""

    @property
    def classes(self) -> Sequence[str]: ...
    @property
    def grid(self) -> Grid: ...
    @property
    def maps(self) -> np.ndarray: ...
    @property
    def thresholds(self) -> Mapping[str, float]: ...


def locate_landmarks(prediction: LandmarkMaps) -> Landmarks:
    """Read the landmarks from the maps of the landmarks model."""
    grid = prediction.grid
    # How far each pixel passes its threshold: a weight that falls to zero at a blob's edge.
    margins = {
        name: (values - prediction.thresholds[name]) * grid.inside
        for name, values in zip(prediction.classes, prediction.maps, strict=True)
    }
    on_grid = [_strongest_centre(margins[name]) for name in ("disc_centre", "fovea")]
    disc, fovea = (grid.point_to_photograph(*point) if point else None for point in on_grid)
    diameter = _disc_diameter(margins["disc"] > 0, on_grid[0], grid) if on_grid[0] else None
    return Landmarks(disc, diameter, fovea, side_of(disc, fovea))


def side_of(disc: Point | None, fovea: Point | None) -> str | None:
    """The disc is nasal to the fovea: on its right in a photograph of a right eye."""
    if disc is None or fovea is None or abs(disc[0] - fovea[0]) <= abs(disc[1] - fovea[1]):
        return None
    return "R" if disc[0] > fovea[0] else "L"


def _is_inside(point: Point, field: Field) -> bool:
    return cv2.pointPolygonTest(field.outline.astype(np.float32), point, measureDist=False) >= 0


def _strongest_centre(margin: np.ndarray) -> Point | None:
    count, blobs = cv2.connectedComponents((margin > 0).view(np.uint8))
    if count == 1:
        return None
    strongest = 1 + np.bincount(blobs.ravel(), margin.ravel())[1:].argmax()
    ys, xs = np.nonzero(blobs == strongest)
    x, y = np.average([xs, ys], axis=1, weights=margin[ys, xs])
    return float(x), float(y)


def _disc_diameter(mask: np.ndarray, centre: Point, grid: Grid) -> float | None:
    ys, xs = np.nonzero(mask)
    distances = np.hypot(xs - centre[0], ys - centre[1])
    if distances.min(initial=np.inf) > _DISC_REACH * grid.diameter:
        return None
    nearest = distances.argmin()
    _, regions = cv2.connectedComponents(mask.view(np.uint8))
    disc = (regions == regions[ys[nearest], xs[nearest]]).view(np.uint8)
    interior = cv2.erode(grid.inside.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,))
    if (disc > interior).any():
        # The field's edge cuts this disc, so its area says too little; its length still holds.
        return 2 * cv2.minEnclosingCircle(cv2.findNonZero(disc))[1] / grid.scale
    return 2 * math.sqrt(np.count_nonzero(disc) / math.pi) / grid.scale
