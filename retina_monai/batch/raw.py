"""A photograph's raw findings as they are kept in the output folder: masks, and notes in JSON."""

import base64
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from retina_monai.artefacts import Detections
from retina_monai.artefacts.detections import SPOT
from retina_monai.batch import layout
from retina_monai.classes import VESSELS
from retina_monai.datasets.mask_files import LESION_COLOURS
from retina_monai.findings import Findings
from retina_monai.imaging import write
from retina_monai.imaging.field import Field
from retina_monai.measurements import Landmarks


def save_findings(root: Path, name: str, findings: Findings, pixels: np.ndarray) -> dict[str, Any]:
    """Write the masks under ``root``, and return the notes for the photograph's record."""
    folder, field = root / layout.MODEL_MASKS / name, findings.field
    notes: dict[str, Any] = {
        "field": vars(field) | {"outline": field.outline.tolist()},
        "landmarks": findings.landmarks and asdict(findings.landmarks),
        "pixel_size_um": findings.pixel_size_um,
        "unreliable": sorted(findings.unreliable),
        "confidences": [[*place, value] for place, value in (findings.confidences or {}).items()],
        "masks": [],
    }
    if findings.vessels is not None:
        notes["masks"].append("vessels")
        write.write_mask(folder / "vessels.png", findings.vessels)
    if findings.lesions is not None:
        notes["masks"].append("lesions")
        write.write_label_map(folder / "lesions.png", findings.lesions, LESION_COLOURS)
        shows_vessels = VESSELS not in findings.unreliable
        detections = Detections.of(findings.lesions, pixels if shows_vessels else None, field)
        notes["spots"] = base64.b64encode(detections.spots.tobytes()).decode()
        notes["eye"] = base64.b64encode(detections.eye or b"").decode()
    return notes


def load_findings(root: Path, name: str, notes: dict[str, Any]) -> Findings:
    """The findings that `save_findings` kept."""
    masks: dict[str, Any] = {
        mask: np.asarray(Image.open(root / layout.MODEL_MASKS / name / f"{mask}.png"))
        for mask in notes["masks"]
    }
    if "vessels" in masks:
        masks["vessels"] = masks["vessels"].view(np.uint8) > 0  # Pillow's True is 255.
    field = _with_tuples(notes["field"]) | {"outline": np.array(notes["field"]["outline"])}
    return Findings(
        Field(**field),
        **masks,
        landmarks=notes["landmarks"] and Landmarks(**_with_tuples(notes["landmarks"])),
        pixel_size_um=notes["pixel_size_um"],
        unreliable=frozenset(notes["unreliable"]),
        confidences={(kind, x, y): value for kind, x, y, value in notes["confidences"]},
    )


def load_detections(notes: dict[str, Any]) -> Detections:
    """What the search for artefacts needs, without reading a mask."""
    height, width = notes["field"]["shape"]
    spots = np.frombuffer(base64.b64decode(notes["spots"]), SPOT)
    return Detections(width / height, spots, base64.b64decode(notes["eye"]) or None)


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
