"""A photograph's raw findings as they are kept in the output folder: masks, and notes in JSON."""

import base64
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from retina_monai.artefacts import Detections
from retina_monai.artefacts.detections import SPOT
from retina_monai.atomic import write_bytes
from retina_monai.batch import layout
from retina_monai.findings import Findings
from retina_monai.imaging import write
from retina_monai.imaging.field import Field
from retina_monai.tasks import TASKS
from retina_monai.tasks.vessels import VESSELS

_EVIDENCE = "lesion_probabilities.bin"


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
        write_bytes(root / layout.MODEL_MASKS / name / _EVIDENCE, _packed(findings.evidence))
    if findings.lesions is not None:
        shows_vessels = VESSELS not in findings.unreliable
        detections = Detections.of(findings.regions, pixels if shows_vessels else None, field)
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
    if not (path := root / layout.MODEL_MASKS / name / _EVIDENCE).is_file():
        return None
    shape, pairs = np.split(np.frombuffer(path.read_bytes(), "<u4"), [2])
    evidence = np.zeros((*shape, 1), "<u4")
    evidence.put(*pairs.reshape(2, -1))
    return evidence.view(np.uint8)


def _packed(evidence: np.ndarray) -> bytes:
    """Height and width, the places that are not zero, then their four bytes. PNG takes 30 ms."""
    values = evidence.view("<u4").ravel()
    places = np.flatnonzero(values != 0)
    return np.concatenate([evidence.shape[:2], places, values[places]]).astype("<u4").tobytes()


def load_detections(notes: dict[str, Any]) -> Detections:
    """What the search for artefacts needs, without reading a mask."""
    height, width = notes["field"]["shape"]
    spots = np.frombuffer(base64.b64decode(notes["spots"]), SPOT)
    return Detections(width / height, spots, base64.b64decode(notes["eye"]) or None)


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {name: tuple(v) if isinstance(v, list) else v for name, v in values.items()}
