"""The files that the report's viewer loads for one photograph.

A page opened from disk may show a picture beside it but may not read its pixels, nor fetch data.
So lesions travel as outlines in a script, which also keeps them sharp at any zoom.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

from retina_monai.atomic import write_bytes
from retina_monai.imaging.write import write_jpeg
from retina_monai.report.overlay import Landmarks, Outlines, shrink

#: Leaves a microaneurysm several pixels across.
VIEWER_SIDE = 3000
_THUMBNAIL_SIDE = 280


def write_view(
    folder: Path,
    picture: np.ndarray,
    overlay: np.ndarray,
    shape: Sequence[int],
    *,
    vessels_file: str | None,
    outlines: Outlines,
    lesions: Sequence[Mapping[str, Any]],
    landmarks: Landmarks | None,
) -> None:
    """Write ``photograph.jpg``, ``thumbnail.jpg`` and ``view.js``.

    Args:
        folder: its name is the key by which the page knows the photograph.
        picture: the photograph, shrunk to `VIEWER_SIDE`.
        overlay: what the thumbnail shows.
        shape: the photograph's own height and width.
        vessels_file: the vessel mask as a PNG, relative to the page.
        outlines: from `trace_lesions`.
        lesions: the rows of ``lesions.csv``.
        landmarks: the optic disc and the fovea.
    """
    write_jpeg(folder / "photograph.jpg", picture)
    write_jpeg(folder / "thumbnail.jpg", shrink(overlay, _THUMBNAIL_SIDE), quality=75)
    view: dict[str, Any] = {
        "height": shape[0],
        "width": shape[1],
        "vessels": vessels_file and quote(vessels_file),
        "outlines": {kind: _packed(contours) for kind, contours in outlines.items()},
        "lesions": lesions,
    }
    if landmarks is not None:
        view["landmarks"] = {
            "disc": landmarks.disc,
            "discDiameter": landmarks.disc_diameter,
            "fovea": landmarks.fovea,
        }
    arguments = json.dumps([folder.name, view], separators=(",", ":"), default=np.generic.item)
    write_bytes(folder / "view.js", f"receiveView(...{arguments});\n".encode())


def _packed(contours: Sequence[np.ndarray]) -> dict[str, Any]:
    points = b"".join(contour.astype("<u2").tobytes() for contour in contours)
    return {"lengths": list(map(len, contours)), "points": base64.b64encode(points).decode()}
