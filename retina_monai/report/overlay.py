"""Draw what was found on top of the photograph."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import cv2
import numpy as np

from retina_monai.imaging.write import Colour
from retina_monai.tasks import TASKS
from retina_monai.tasks.lesions import LESIONS
from retina_monai.tasks.vessels import VESSELS

#: These stand out on an orange fundus, and from each other with red-green colour blindness.
COLOURS: dict[str, Colour] = {
    **dict(zip(LESIONS, TASKS["lesions"].colours, strict=True)),
    VESSELS: (0, 105, 100),
    "landmarks": (255, 255, 255),
}

Outlines = Mapping[str, Sequence[np.ndarray]]

OVERLAY_SIDE = 2048

_VESSEL_OPACITY = 0.7
_SUBPIXEL_BITS = 4


class Landmarks(Protocol):
    """Where the optic disc and the fovea are, in the photograph's pixels."""

    @property
    def disc(self) -> tuple[float, float] | None: ...
    @property
    def disc_diameter(self) -> float | None: ...
    @property
    def fovea(self) -> tuple[float, float] | None: ...


def draw_overlay(
    pixels: np.ndarray,
    vessels: np.ndarray | None = None,
    lesions: np.ndarray | None = None,
    longest_side: int = OVERLAY_SIDE,
) -> np.ndarray:
    """Return an RGB picture with the vessels shaded and the lesions outlined.

    Args:
        pixels: RGB uint8, (height, width, 3). It is left as it is.
        vessels: a mask of the same height and width.
        lesions: a label map of the same height and width, as in ``lesions.png``.
        longest_side: the picture is halved until it is no larger than this.
    """
    outlines = {} if lesions is None else trace_lesions(lesions)
    return draw_findings(shrink(pixels, longest_side), pixels.shape, vessels, outlines, None)


def shrink(array: np.ndarray, longest_side: int) -> np.ndarray:
    """Halve ``array`` until it fits, which is ten times as fast as scaling by any other factor.

    An odd last row or column is dropped, so a pixel of the result covers exactly
    ``2 ** halvings`` pixels each way.
    """
    while max(array.shape[:2]) > longest_side:
        height, width = (max(side // 2, 1) for side in array.shape[:2])
        even = array[: 2 * height, : 2 * width]
        array = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
    return array


def trace_lesions(lesions: np.ndarray) -> dict[str, list[np.ndarray]]:
    """Return each kind's edges, holes included, as (n, 2) arrays of the edge pixels' x and y."""
    lesions = np.ascontiguousarray(lesions, np.uint8)
    outlines: dict[str, list[np.ndarray]] = {kind: [] for kind in LESIONS}
    # Most of a retina is healthy: visit only the bands of rows that hold something.
    occupied = lesions.max(axis=1) > 0
    bands = np.flatnonzero(np.diff(occupied, prepend=False, append=False)).reshape(-1, 2)
    for top, bottom in bands.tolist():
        for label, kind in enumerate(LESIONS, start=1):
            mask = (lesions[top:bottom] == label).view(np.uint8)
            x, y, width, height = cv2.boundingRect(mask)
            if width:
                contours, _ = cv2.findContours(
                    mask[y : y + height, x : x + width],
                    cv2.RETR_LIST,
                    cv2.CHAIN_APPROX_SIMPLE,
                    offset=(x, top + y),
                )
                outlines[kind] += [contour.reshape(-1, 2) for contour in contours]
    return outlines


def draw_findings(
    picture: np.ndarray,
    shape: Sequence[int],
    vessels: np.ndarray | None,
    outlines: Outlines,
    landmarks: Landmarks | None,
) -> np.ndarray:
    """Draw on a copy of ``picture``, which `shrink` made from a photograph of ``shape``."""
    picture = np.array(picture, order="C")
    if vessels is not None:
        _shade_vessels(picture, vessels)
    scale = max(picture.shape[:2]) / max(shape[:2])
    for kind, contours in outlines.items():
        _outline_lesions(picture, kind, contours, scale)
    if landmarks is not None:
        _mark_landmarks(picture, landmarks, scale)
    return picture


def _shade_vessels(picture: np.ndarray, vessels: np.ndarray) -> None:
    ones = vessels.astype(bool, copy=False).view(np.uint8)
    covered = shrink(ones, max(picture.shape[:2]))
    shade = np.array(COLOURS[VESSELS]) * _VESSEL_OPACITY
    shaded = cv2.transform(picture, np.column_stack([np.eye(3) * (1 - _VESSEL_OPACITY), shade]))
    cv2.copyTo(shaded, covered, picture)


def _outline_lesions(
    picture: np.ndarray, kind: str, contours: Sequence[np.ndarray], scale: float
) -> None:
    side = max(picture.shape[:2])
    style = (COLOURS[kind], _thickness(picture), cv2.LINE_AA, _SUBPIXEL_BITS)
    unit = 1 << _SUBPIXEL_BITS
    scaled = [np.rint(((c + 0.5) * scale - 0.5) * unit).astype(np.int32) for c in contours]
    if kind != "ma":
        cv2.polylines(picture, scaled, True, *style)
        return
    # An outline would hide a microaneurysm, and be too small to notice: ring it instead.
    for contour in scaled:
        (x, y), radius = cv2.minEnclosingCircle(contour)
        cv2.circle(picture, (round(x), round(y)), round(radius + max(2, side / 250) * unit), *style)


def _mark_landmarks(picture: np.ndarray, landmarks: Landmarks, scale: float) -> None:
    colour, thickness = COLOURS["landmarks"], _thickness(picture)
    if landmarks.disc is not None and landmarks.disc_diameter is not None:
        centre = [round(value * scale) for value in landmarks.disc]
        axes = [round(landmarks.disc_diameter * scale / 2)] * 2
        for angle in range(0, 360, 20):
            cv2.ellipse(picture, centre, axes, 0, angle, angle + 10, colour, thickness, cv2.LINE_AA)
    if landmarks.fovea is not None:
        centre = [round(value * scale) for value in landmarks.fovea]
        size = max(picture.shape[:2]) // 50
        cv2.drawMarker(picture, centre, colour, cv2.MARKER_CROSS, size, thickness)


def _thickness(picture: np.ndarray) -> int:
    return 1 if max(picture.shape[:2]) < 1600 else 2
