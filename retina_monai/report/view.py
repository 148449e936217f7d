"""The files that the report's viewer loads for one photograph.

A page opened from disk may show a picture beside it but may not read its pixels, nor fetch data.
So lesions travel as outlines in a script, which also keeps them sharp at any zoom.
"""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from retina_monai.atomic import write_bytes
from retina_monai.findings import Decisions, Findings, Reported, place_of
from retina_monai.imaging.field import Box, Field
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.write import write_jpeg, write_layer
from retina_monai.report.overlay import OVERLAY_SIDE, Outlines, shrink, shrink_labels
from retina_monai.tasks import TASKS, Task
from retina_monai.tasks.lesions import LESIONS

#: A field is halved until it fits, which leaves a microaneurysm about eight pixels across or more.
VIEWER_SIDE = 4096
_LAYER_SIDE, _THUMBNAIL_SIDE = 2560, 280
#: The crop's edges are multiples of this, so that its halvings line up with the photograph's.
_CROP_STEP = 16


def write_photograph(folder: Path, pixels: np.ndarray, field: Field) -> None:
    """Write the viewer's copy of the field of view."""
    left, top, right, bottom = crop_of(field)
    write_jpeg(folder / "photograph.jpg", shrink(pixels[top:bottom, left:right], VIEWER_SIDE))


def read_for_overlay(folder: Path, field: Field) -> np.ndarray:
    """The whole frame at an overlay's size, from the viewer's copy. It is black around the crop."""
    factor = 1
    while max(field.shape) // factor > OVERLAY_SIDE:
        factor *= 2
    frame = np.zeros((field.shape[0] // factor, field.shape[1] // factor, 3), np.uint8)
    left, top, right, bottom = (edge // factor for edge in crop_of(field))
    size = right - left, bottom - top
    copy = shrink(read_photograph(folder / "photograph.jpg").pixels, max(size))
    frame[top:bottom, left:right] = cv2.resize(copy, size)
    return frame


def write_thumbnail(folder: Path, overlay: np.ndarray) -> None:
    write_jpeg(folder / "thumbnail.jpg", shrink(overlay, _THUMBNAIL_SIDE), quality=75)


def write_view(
    folder: Path, reported: Reported, unreviewed: Decisions, outlines: Outlines, stamp: str
) -> None:
    """Write ``view.js``. It holds the raw findings, so that the page can undo any decision.

    Args:
        folder: its name is the key by which the page knows the photograph.
        reported: the findings, and the decisions that the tables reflect.
        unreviewed: the same without the review, which the page lays over them itself.
        stamp: tells the page whether these files still belong to its table.
        outlines: `trace` of the raw findings.
    """
    findings, reasons = reported.findings, reported.findings.reasons(unreviewed)
    rows = {place_of(row): row for row in reported.lesion_table}
    view: dict[str, Any] = {
        "stamp": stamp,
        "diameter": findings.field.diameter,
        "crop": crop_of(findings.field),
        "shaded": _write_layers(folder, reported),
        "outlines": {
            k: _packed(findings, k, lines) for k, lines in outlines.items() if k in LESIONS
        },
        "lesions": [
            rows.get(place_of(lesion), lesion) | {"reason": reasons.get(n)}
            for n, lesion in enumerate(findings.listed)
        ],
    }
    if (landmarks := findings.landmarks) is not None:
        view["landmarks"] = {
            "disc": landmarks.disc,
            "disc_diameter": landmarks.disc_diameter,
            "fovea": landmarks.fovea,
        }
    arguments = json.dumps([folder.name, view], separators=(",", ":"), default=np.generic.item)
    write_bytes(folder / "view.js", f"receiveView(...{arguments});\n".encode())


def is_shaded(task: Task) -> bool:
    """Lesions are shown one by one and landmarks as symbols. Any other mask is a picture."""
    return task.is_drawable and task.classes != LESIONS


def _write_layers(folder: Path, reported: Reported) -> list[str]:
    left, top, right, bottom = crop_of(reported.field)
    shaded = [name for name in reported.masks if is_shaded(TASKS[name])]
    for name in reported.new_masks.keys() & shaded:
        labels = shrink_labels(reported.masks[name][top:bottom, left:right], _LAYER_SIDE)
        write_layer(folder / f"{name}.png", labels, TASKS[name].colours)
    return shaded


def crop_of(field: Field) -> Box:
    (height, width), (left, top, right, bottom) = field.shape, field.box
    right, bottom = (edge + -edge % _CROP_STEP for edge in (right, bottom))
    return left - left % _CROP_STEP, top - top % _CROP_STEP, min(right, width), min(bottom, height)


def _packed(findings: Findings, kind: str, contours: Sequence[np.ndarray]) -> dict[str, Any]:
    points = b"".join(contour.astype("<u2").tobytes() for contour in contours)
    # An outline runs through its lesion's own pixels, around a hole too.
    starts = np.array([contour[0] for contour in contours], np.intp).reshape(-1, 2)
    return {
        "lengths": list(map(len, contours)),
        "points": base64.b64encode(points).decode(),
        "lesions": findings.numbers_at(kind, *starts.T).tolist(),
    }
