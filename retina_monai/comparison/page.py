"""``changes.html``, and the aligned pictures that it shows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from string import Template
from typing import Any

import cv2
import numpy as np

from retina_monai.atomic import write_bytes
from retina_monai.comparison.registration import Registration
from retina_monai.imaging.field import Box, Field
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.write import write_jpeg
from retina_monai.report.overlay import OVERLAY_SIDE, shrink
from retina_monai.report.page import asset, script_safe_json
from retina_monai.report.view import crop_of
from retina_monai.tasks import TASKS

_SHOWN = ["key", "participant", "eye", "earlier", "later", "earlier_date", "later_date"]
_SHOWN += ["status", "message", "overlap", "residual_px", "crop", "changes"]
_STEP = 16


def write_aligned(
    folder: Path, viewers: Sequence[Path], fields: Sequence[Field], registration: Registration
) -> Box:
    """Write both photographs in the later one's frame, and return the part that they cover."""
    earlier, later = (
        shrink(read_photograph(viewer / "photograph.jpg").pixels, OVERLAY_SIDE)
        for viewer in viewers
    )
    boxes = [np.reshape(crop_of(field), (2, 2)) for field in fields]
    (height, width), steps = (
        later.shape[:2],
        (later.shape[1] // _STEP + 1, later.shape[0] // _STEP + 1),
    )
    # The map is smooth, so it is worked out at a few places. A border of them keeps its edges true.
    shares = np.stack(
        np.meshgrid(*((np.arange(-1, count + 1) + 0.5) / count for count in steps)), axis=-1
    )
    places = registration.to_earlier(boxes[1][0] + shares * (boxes[1][1] - boxes[1][0]) - 0.5)
    coarse = (places + 0.5 - boxes[0][0]) / (boxes[0][1] - boxes[0][0]) * earlier.shape[1::-1] - 0.5
    (across, down) = np.divide(steps, (width, height))
    to_coarse = np.array([[across, 0, across / 2 + 0.5], [0, down, down / 2 + 0.5]])
    fine = cv2.warpAffine(
        coarse.astype(np.float32),
        to_coarse,
        (width, height),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
    )
    write_jpeg(
        folder / "earlier.jpg", cv2.remap(earlier, fine[..., 0], fine[..., 1], cv2.INTER_LINEAR)
    )
    write_jpeg(folder / "later.jpg", later)
    return crop_of(fields[1])


def write_page(path: Path, visits: Sequence[Mapping[str, Any]], views_folder: str) -> None:
    content = {
        "views": views_folder,
        "lesionNames": {kind.name: kind.title for kind in TASKS["lesions"].categories},
        "pairs": [{name: visit.get(name) for name in _SHOWN} for visit in visits],
    }
    parts = {
        "style": asset("page.css"),
        "script": asset("changes.js"),
        "content": script_safe_json(content),
    }
    write_bytes(
        path, Template(asset("changes.html")).substitute(parts).encode(errors="backslashreplace")
    )
