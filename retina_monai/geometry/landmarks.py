"""The optic disc, the fovea and the eye's side."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import cv2
import numpy as np

from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid

Point = tuple[float, float]

#: A region further than this share of the field's diameter from the disc's centre is not the disc.
_DISC_REACH = 0.05
#: A disc narrower than this share of the field, or with the fovea more of its diameters away
#: (about 2.5 is usual), was only partly marked, and would make every unit wrong.
_SMALLEST_DISC, _FURTHEST_FOVEA = 0.04, 4.2
USUAL_DISC = 0.15
_OUTLINE_STEPS = 4


@dataclass(frozen=True)
class Landmarks:
    """Centres (x, y) and the disc's diameter in the photograph's pixels; None where not found."""

    disc: Point | None = None
    disc_diameter: float | None = None
    fovea: Point | None = None
    side: str | None = None
    disc_outline: tuple[Point, ...] = field(default=(), repr=False, compare=False)

    @property
    def message(self) -> str:
        """Says what is missing; empty when nothing is."""
        points = {"optic disc": self.disc, "fovea": self.fovea}
        missing = " and ".join(name for name, point in points.items() if point is None)
        reasons = {
            f"{missing} outside the frame or not found": missing,
            "the optic disc's outline is unclear, so regions and disc diameters are blank": (
                self.disc and not self.disc_diameter
            ),
            "the disc and fovea are not level, so the side is unknown": not missing
            and not self.side,
        }
        return "; ".join(reason for reason, holds in reasons.items() if holds)

    def moved(self, **values: Any) -> Landmarks:
        """A copy with new values, as JSON holds them. A disc that moves is taken for round."""
        new = replace(self, **{name: _as_tuples(value) for name, value in values.items()})
        if "disc_outline" in values or (new.disc, new.disc_diameter) == (
            self.disc,
            self.disc_diameter,
        ):
            return new
        if new.disc is None or new.disc_diameter is None:
            return replace(new, disc_outline=())
        angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
        circle = new.disc + new.disc_diameter / 2 * np.stack([np.cos(angles), np.sin(angles)], 1)
        return replace(new, disc_outline=_as_tuples(circle.tolist()))

    def within(self, field: Field) -> Landmarks:
        """These landmarks without those that lie outside the field of view."""
        disc, fovea = (
            point if point is not None and field.holds(point) else None
            for point in (self.disc, self.fovea)
        )
        return replace(self, fovea=fovea) if disc else Landmarks(fovea=fovea, side=self.side)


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
    maps = dict(zip(prediction.classes, prediction.maps, strict=True))

    def margin(name: str, share: float | np.ndarray = 1.0) -> np.ndarray:
        """How far each pixel passes its threshold: a weight that is zero at a blob's edge."""
        return (maps[name] - share * prediction.thresholds[name]) * grid.inside

    disc = _strongest_centre(margin("disc_centre"))
    region = _disc_region(margin("disc") > 0, disc, grid) if disc else None
    diameter = None if region is None else _disc_diameter(region, grid)
    prior = _fovea_prior(disc, diameter, grid) if disc else 1.0
    fovea = _strongest_centre(margin("fovea", prior))
    side, distance = (
        side_of(disc, fovea),
        math.dist(disc, fovea) / grid.scale if disc and fovea else 0,
    )
    disc, fovea = (grid.point_to_photograph(*point) if point else None for point in (disc, fovea))
    if diameter and diameter < _SMALLEST_DISC * grid.field.diameter:
        diameter = None
    if diameter and distance > _FURTHEST_FOVEA * diameter:
        diameter = None
    outline = _outline(margin("disc"), region, grid) if region is not None and diameter else ()
    return Landmarks(disc, diameter, fovea, side, outline)


def side_of(disc: Point | None, fovea: Point | None) -> str | None:
    """The disc is nasal to the fovea: on its right in a photograph of a right eye."""
    if disc is None or fovea is None or abs(disc[0] - fovea[0]) <= abs(disc[1] - fovea[1]):
        return None
    return "R" if disc[0] > fovea[0] else "L"


def _fovea_prior(disc: Point, disc_diameter: float | None, grid: Grid) -> np.ndarray:
    """A factor on the fovea's threshold: low beside the disc, and out of reach close to it.

    Disease or the field's rim can leave only a faint answer, which anatomy then confirms.
    """
    unit = disc_diameter * grid.scale if disc_diameter else USUAL_DISC * grid.diameter
    rows, columns = np.ogrid[: grid.shape[0], : grid.shape[1]]
    across, down = np.abs(columns - disc[0]), np.abs(rows - disc[1])
    distance = np.hypot(across, down) / unit
    is_near = (distance > 1.5) & (distance < 4)
    return np.select(
        [is_near & (down < across / 2), is_near, distance < 1.1], [0.2, 0.6, 1000.0], 1.0
    )


def _strongest_centre(margin: np.ndarray) -> Point | None:
    count, blobs = cv2.connectedComponents((margin > 0).view(np.uint8))
    if count == 1:
        return None
    strongest = 1 + np.bincount(blobs.ravel().astype(np.intp), margin.ravel())[1:].argmax()
    ys, xs = np.nonzero(blobs == strongest)
    x, y = np.average([xs, ys], axis=1, weights=margin[ys, xs])
    return float(x), float(y)


def _disc_region(mask: np.ndarray, centre: Point, grid: Grid) -> np.ndarray | None:
    ys, xs = np.nonzero(mask)
    distances = np.hypot(xs - centre[0], ys - centre[1])
    if distances.min(initial=np.inf) > _DISC_REACH * grid.diameter:
        return None
    nearest = distances.argmin()
    _, regions = cv2.connectedComponents(mask.view(np.uint8))
    return (regions == regions[ys[nearest], xs[nearest]]).view(np.uint8)


def _outline(margin: np.ndarray, region: np.ndarray, grid: Grid) -> tuple[Point, ...]:
    """The convex outline of a region in the photograph, traced between the grid's pixels."""
    near = cv2.dilate(region, np.ones((3, 3), np.uint8))
    left, top, width, height = cv2.boundingRect(near)
    window = np.where(near, margin, -1)[top : top + height, left : left + width]
    fine = cv2.resize(window.astype(np.float32), None, fx=_OUTLINE_STEPS, fy=_OUTLINE_STEPS)
    hull = cv2.convexHull(np.argwhere(fine.T > 0).astype(np.int32))[:, 0]
    corners = (hull + 0.5) / _OUTLINE_STEPS - 0.5 + (left, top)
    return _as_tuples(np.round([grid.point_to_photograph(*at) for at in corners], 1).tolist())


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


def _disc_diameter(disc: np.ndarray, grid: Grid) -> float:
    interior = cv2.erode(grid.inside.view(np.uint8), np.ones((3, 3), np.uint8), borderValue=(0,))
    if (disc > interior).any():
        # The field's edge cuts this disc, so its area says too little; its length still holds.
        return 2 * cv2.minEnclosingCircle(cv2.findNonZero(disc))[1] / grid.scale
    return 2 * math.sqrt(np.count_nonzero(disc) / math.pi) / grid.scale
