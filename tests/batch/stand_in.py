"""A Segmenter without networks: it finds what `paint` painted, by colour.

Run as a script, this is the `retina-monai` command with that Segmenter.
"""

import os
import signal
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np

from retina_monai.artefacts import CameraArtefacts
from retina_monai.findings import Decisions, Findings
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.measurements import Landmarks, columns
from retina_monai.tasks.lesions import LESIONS

HEIGHT, WIDTH = 150, 201
VESSEL_BLUE = 50
LESION_BLUES = {"ex": 10, "he": 20, "ma": 30, "se": 40}
LESION_ROWS = {"ex": 40, "he": 60, "ma": 90, "se": 110}


def paint(path, blank=False, **counts):
    """Write a PNG, whatever its extension, with a vessel and `counts` lesions of each kind."""
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    if not blank:
        cv2.circle(pixels, (100, 75), 72, (200, 90, 0), -1)
        pixels[72:77, 40:160, 2] = VESSEL_BLUE
    for kind, count in counts.items():
        for x in range(60, 60 + 16 * count, 16):
            pixels[LESION_ROWS[kind] : LESION_ROWS[kind] + 4, x : x + 4, 2] = LESION_BLUES[kind]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", pixels[..., ::-1])[1].tobytes())
    return path


class StandIn:
    """Each of `bundles` is a file whose text stands for the weights' hash."""

    def __init__(
        self, models=None, bundles=(), pixel_size_um=None, runtime=None, camera_artefacts=None
    ):
        self.camera_artefacts = CameraArtefacts()
        if camera_artefacts:
            self.camera_artefacts = CameraArtefacts.read(camera_artefacts)
        self.tasks = list(models or ["vessels", "lesions", "landmarks"])
        self.bundle = Path(bundles[0]) if bundles else None
        self.pixel_size_um = pixel_size_um
        self.columns = columns(self.tasks)

    def describe(self):
        model = {
            "name": "stand-in",
            "folder": str(self.bundle),
            "sha256": self.bundle.read_text() if self.bundle else "0123456789abcdef" * 4,
            "demo": self.bundle is not None,
            "runtime": "none",
            "thresholds": {},
        }
        return {
            "tasks": list(self.tasks),
            "models": dict.fromkeys(self.tasks, model),
            "pixel_size_um": self.pixel_size_um,
        }

    def before(self, path):
        """For tests to watch or upset."""

    def segment(self, path):
        self.before(path)
        photograph = replace(read_photograph(path), pixel_size_um=self.pixel_size_um)
        field = find_field(photograph.pixels)
        blue = photograph.pixels[..., 2]
        masks = {kind: blue == LESION_BLUES[kind] for kind in LESIONS}
        found = {
            "vessels": blue == VESSEL_BLUE,
            "lesions": sum(masks[k] * np.uint8(i) for i, k in enumerate(LESIONS, start=1)),
            "landmarks": Landmarks((145.0, 75.0), 24.0, (90.0, 82.0), "R"),
        }
        usable = photograph.pixels.any()
        found = {task: found[task] for task in found if usable and task in self.tasks}
        findings = Findings(field, found, pixel_size_um=self.pixel_size_um if usable else None)
        maps = {"vessels": blue == VESSEL_BLUE, **masks} if usable else {}
        return SimpleNamespace(
            status="ok" if usable else "unsuitable",
            message="" if usable else "a blank frame",
            photograph=photograph,
            field=field,
            reported=findings.decided(Decisions()),
            probabilities=lambda: ((k, m * np.float32(0.75)) for k, m in maps.items()),
        )


def _before_in_a_process(_, path):
    print(f"segmenting {path.name}\n", end="", flush=True)
    if name := os.environ.get(f"SIGNAL_AT_{path.stem}"):
        os.kill(os.getpid(), signal.Signals[name])


if __name__ == "__main__":
    from retina_monai.cli import main
    from retina_monai.inference import segmenter

    signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs start without it.
    segmenter.Segmenter = StandIn
    StandIn.before = _before_in_a_process
    sys.exit(main())
