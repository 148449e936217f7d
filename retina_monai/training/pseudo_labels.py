"""Labels from a trained model, for photographs on which nobody has drawn them."""

import hashlib
import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import platformdirs

from retina_monai.artefacts.camera import CameraArtefacts
from retina_monai.atomic import atomic
from retina_monai.errors import InputError
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.preprocessing import Preprocessing
from retina_monai.inference.model import Model
from retina_monai.tasks.vessels import VESSELS

#: Each view's size against the model's own, and the axes that it reverses. Large lesions show
#: best in a smaller picture and microaneurysms in a larger one.
VIEWS = ((25 / 32, (1,)), (1.25, (0,)))
PLAIN_VIEW = ((1.0, ()),)
# Several threads load photographs, and should share one model.
_OPENING = threading.Lock()


class Teacher:
    """Each class's probabilities from 0 to 255 on a grid, cached under the hash of the weights.

    Args:
        weights: a shipped model's name, or the folder of a run.
        artefacts: a ``camera_artefacts.json`` from ``segment``. Its places are labelled as free
            of lesions, or the teacher would pass on its taking dust for microaneurysms.
    """

    def __init__(self, weights: str, artefacts: str | Path | None = None) -> None:
        self.artefacts = CameraArtefacts.read(artefacts) if artefacts else CameraArtefacts()
        self.weights = weights
        self._model: Model | None = None

    @property
    def model(self) -> Model:
        with _OPENING:
            self._model = self._model or Model(self.weights)
        return self._model

    def __getstate__(self) -> dict[str, Any]:
        # Loader processes get a copy of the transforms, and a compiled model cannot be copied.
        return vars(self) | {"_model": None}

    def label(self, pixels: np.ndarray, grid: Grid, averaged: bool) -> dict[str, np.ndarray]:
        """With ``averaged``, the mean of two views, which is more accurate than the model."""
        views = VIEWS if averaged else PLAIN_VIEW
        folder = platformdirs.user_cache_path("retina-monai") / "labels" / self.model.sha256[:16]
        photograph = hashlib.sha256(pixels.tobytes()).hexdigest()[:32]
        path = folder / f"{photograph}-{grid.shape[1]}x{grid.shape[0]}-{len(views)}.npz"
        if not path.is_file():
            planes = 255 * np.mean([self._view(pixels, grid, *view) for view in views], axis=0)
            with atomic(path) as temporary:
                np.savez_compressed(temporary, np.rint(planes).astype(np.uint8))
        with np.load(path) as cached:
            labels = dict(zip(self.model.spec.classes, cached["arr_0"], strict=True))
        for kind, centre, reach in self.artefacts.circles(*pixels.shape[:2]):
            if kind in labels:
                place = np.rint(grid.points_to_grid(centre)).astype(int).tolist()
                cv2.circle(labels[kind], place, round(reach * grid.scale), (0,), cv2.FILLED)
        return labels

    def _view(
        self, pixels: np.ndarray, grid: Grid, zoom: float, axes: tuple[int, ...]
    ) -> list[np.ndarray]:
        spec = self.model.spec
        picture, own = Preprocessing(round(zoom * spec.diameter), spec.enhancement)(
            pixels, grid.field
        )
        maps = self.model.probabilities(np.ascontiguousarray(np.flip(picture, axes)))
        method = cv2.INTER_AREA if own.diameter > grid.diameter else cv2.INTER_LINEAR
        size = grid.shape[::-1]
        return [cv2.resize(np.flip(plane, axes), size, interpolation=method) for plane in maps]


class VesselLabeller(Teacher):
    """The labels of RTNet's vessel branch."""

    def __call__(self, pixels: np.ndarray, grid: Grid) -> np.ndarray:
        if VESSELS not in self.model.spec.classes:
            raise InputError(f"--vessel_weights '{self.weights}' is not a model of vessels.")
        return self.label(pixels, grid, averaged=False)[VESSELS]
