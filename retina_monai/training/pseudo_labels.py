"""Vessel labels from a trained model, for photographs that have only lesion masks."""

from __future__ import annotations

import hashlib
from functools import cached_property

import cv2
import numpy as np
import platformdirs

from retina_monai.classes import VESSELS
from retina_monai.errors import InputError
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.write import atomic
from retina_monai.inference.model import Model


class VesselLabeller:
    """Vessel probabilities from 0 to 255 on a grid, cached under the hash of the weights.

    Args:
        weights: ``"pcat"`` for the shipped model, or the folder of a run.
    """

    def __init__(self, weights: str) -> None:
        self.weights = weights

    @cached_property
    def model(self) -> Model:
        model = Model(self.weights)
        if VESSELS not in model.spec.classes:
            raise InputError(f"--vessel_weights '{self.weights}' is not a model of vessels.")
        return model

    def __getstate__(self) -> dict[str, str]:
        # Loader processes get a copy of the transforms, and a compiled model cannot be copied.
        return {"weights": self.weights}

    def __call__(self, pixels: np.ndarray, grid: Grid) -> np.ndarray:
        folder = platformdirs.user_cache_path("retina-monai") / "vessels" / self.model.sha256[:16]
        photograph = hashlib.sha256(pixels.tobytes()).hexdigest()[:32]
        path = folder / f"{photograph}-{grid.shape[1]}x{grid.shape[0]}.npy"
        if not path.is_file():
            prediction = self.model.predict(pixels, grid.field)
            vessels = prediction.maps[prediction.classes.index(VESSELS)]
            vessels = cv2.resize(vessels, grid.shape[::-1], interpolation=cv2.INTER_AREA)
            with atomic(path) as temporary:
                np.save(temporary, np.rint(255 * vessels).astype(np.uint8))
        return np.load(path)
