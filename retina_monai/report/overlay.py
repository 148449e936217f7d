"""Draw what was found on top of the photograph."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from retina_monai.geometry.landmarks import Landmarks
from retina_monai.tasks import TASKS, Category, categories

#: Each task's label map, and each category's edges, by name.
Masks = Mapping[str, np.ndarray]
Outlines = Mapping[str, Sequence[np.ndarray]]

OVERLAY_SIDE = 2048

_SHADE_OPACITY = 0.7
_SUBPIXEL_BITS = 4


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
    given = {"vessels": None if vessels is None else vessels != 0, "lesions": lesions}
    masks = {task: mask.astype(np.uint8) for task, mask in given.items() if mask is not None}
    return draw_findings(shrink(pixels, longest_side), pixels.shape, masks, trace(masks), None)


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


def shrink_labels(labels: np.ndarray, longest_side: int) -> np.ndarray:
    """The same for a label map, whose values cannot be averaged."""
    step = 1
    while max(labels.shape) // step > longest_side:
        step *= 2
    height, width = (max(side // step, 1) for side in labels.shape)
    even = labels[: step * height, : step * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)


def trace(masks: Masks) -> dict[str, list[np.ndarray]]:
    """The edges of each outlined category, holes included, as (n, 2) arrays of x and y."""
    outlines: dict[str, list[np.ndarray]] = {}
    for task, labels in masks.items():
        if values := TASKS[task].values_in_style("outline", "ring"):
            outlines |= _trace_labels(np.ascontiguousarray(labels), values)
    return outlines


def _trace_labels(labels: np.ndarray, values: Mapping[str, int]) -> dict[str, list[np.ndarray]]:
    outlines: dict[str, list[np.ndarray]] = {kind: [] for kind in values}
    # Most of a retina is healthy: visit only the bands of rows that hold something.
    occupied = labels.max(axis=1) > 0
    bands = np.flatnonzero(np.diff(occupied, prepend=False, append=False)).reshape(-1, 2)
    for top, bottom in bands.tolist():
        for kind, value in values.items():
            mask = (labels[top:bottom] == value).view(np.uint8)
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
    masks: Masks,
    outlines: Outlines,
    landmarks: Landmarks | None,
) -> np.ndarray:
    """Draw on a copy of ``picture``, which `shrink` made from a photograph of ``shape``."""
    picture = np.array(picture, order="C")
    for task, labels in masks.items():
        for name, value in TASKS[task].values_in_style("shade").items():
            _shade(picture, shrink_labels(labels, max(picture.shape)) == value, categories()[name])
    scale = max(picture.shape[:2]) / max(shape[:2])
    for kind, contours in outlines.items():
        _outline(picture, categories()[kind], contours, scale)
    if landmarks is not None:
        _mark_landmarks(picture, landmarks, scale)
    return picture


def write_caption(picture: np.ndarray, text: str) -> None:
    """Write one line on a black band along the top, so that a bare eye is not taken for clean."""
    font, width = cv2.FONT_HERSHEY_SIMPLEX, picture.shape[1]
    size = min(width / 1200, 0.96 * width / cv2.getTextSize(text, font, 1, 1)[0][0])
    picture[: round(44 * size)] = 0
    cv2.putText(
        picture, text, (width // 50, round(31 * size)), font, size, (255,) * 3, 1, cv2.LINE_AA
    )


def _shade(picture: np.ndarray, covered: np.ndarray, category: Category) -> None:
    shade = np.array(category.colour) * _SHADE_OPACITY
    shaded = cv2.transform(picture, np.column_stack([np.eye(3) * (1 - _SHADE_OPACITY), shade]))
    cv2.copyTo(shaded, covered.view(np.uint8), picture)


def _outline(
    picture: np.ndarray, category: Category, contours: Sequence[np.ndarray], scale: float
) -> None:
    side = max(picture.shape[:2])
    style = (category.colour, _thickness(picture), cv2.LINE_AA, _SUBPIXEL_BITS)
    unit = 1 << _SUBPIXEL_BITS
    scaled = [np.rint(((c + 0.5) * scale - 0.5) * unit).astype(np.int32) for c in contours]
    if category.style != "ring":
        cv2.polylines(picture, scaled, True, *style)
        return
    # An outline would hide a microaneurysm, and be too small to notice: ring it instead.
    for contour in scaled:
        (x, y), radius = cv2.minEnclosingCircle(contour)
        cv2.circle(picture, (round(x), round(y)), round(radius + max(2, side / 250) * unit), *style)


def _mark_landmarks(picture: np.ndarray, landmarks: Landmarks, scale: float) -> None:
    colour, thickness = categories()["disc"].colour, _thickness(picture)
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
