"""A photograph's raw findings as they are kept in the output folder: masks, and notes in JSON."""

import base64
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from retina_monai.artefacts import Detections
from retina_monai.artefacts.detections import SPOT
from retina_monai.batch import layout
from retina_monai.findings import Findings
from retina_monai.imaging import write
from retina_monai.imaging.field import Field
from retina_monai.tasks import TASKS
from retina_monai.tasks.vessels import VESSELS

_EVIDENCE = "lesion_probabilities"


def save_findings(root: Path, name: str, findings: Findings, pixels: np.ndarray) -> dict[str, Any]:
    """Write the masks under ``root``, and return the notes for the photograph's record."""
    field = findings.field
    notes: dict[str, Any] = {
        "field": vars(field) | {"outline": field.outline.tolist()},
        "found": {task: TASKS[task].notes(finding) for task, finding in findings.found.items()},
        "pixel_size_um": findings.pixel_size_um,
        "unreliable": sorted(findings.unreliable),
        "confidences": [[*place, value] for place, value in (findings.confidences or {}).items()],
    }
    for task, noted in notes["found"].items():
        if noted is None:
            path = root / layout.model_mask(name, TASKS[task].file)
            write.write_label_map(path, findings.masks[task], TASKS[task].colours)
            notes.setdefault("checksums", []).append(zlib.crc32(path.read_bytes()))
    if findings.evidence is not None:
        write.write_channels(root / layout.model_mask(name, _EVIDENCE), findings.evidence)
    if findings.lesions is not None:
        shows_vessels = VESSELS not in findings.unreliable
        detections = Detections.of(findings.lesions, pixels if shows_vessels else None, field)
        notes["spots"] = base64.b64encode(detections.spots.tobytes()).decode()
        notes["eye"] = base64.b64encode(detections.eye or b"").decode()
    return notes


def load_findings(root: Path, name: str, notes: dict[str, Any]) -> Findings:
    """The findings that `save_findings` kept."""
    found = {}
    for task, stored in notes["found"].items():
        if stored is None:
            stored = np.asarray(Image.open(root / layout.model_mask(name, TASKS[task].file)))
        found[task] = TASKS[task].restore(stored)
    field = _with_tuples(notes["field"])
    field["outline"] = np.array(field["outline"])
    return Findings(
        Field(**field),
        found,
        pixel_size_um=notes["pixel_size_um"],
        unreliable=frozenset(notes["unreliable"]),
        confidences={(kind, x, y): value for kind, x, y, value in notes["confidences"]},
    )


def load_evidence(root: Path, name: str) -> np.ndarray | None:
    path = root / layout.model_mask(name, _EVIDENCE)
    return (
        cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED) if path.is_file() else None
    )


def load_detections(notes: dict[str, Any]) -> Detections:
    """What the search for artefacts needs, without reading a mask."""
    height, width = notes["field"]["shape"]
    spots = np.frombuffer(base64.b64decode(notes["spots"]), SPOT)
    return Detections(width / height, spots, base64.b64decode(notes["eye"]) or None)


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
