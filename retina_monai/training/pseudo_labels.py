"""Labels from a trained model, for photographs on which nobody has drawn them."""

from __future__ import annotations

import hashlib
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import platformdirs

from retina_monai.classes import VESSELS
from retina_monai.errors import InputError
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.write import atomic
from retina_monai.inference.model import Model

#: The axes of a picture that each of its four mirror images reverses.
MIRRORS = ((), (0,), (1,), (0, 1))


class Teacher:
    """Each class's probabilities from 0 to 255 on a grid, cached under the hash of the weights.

    Args:
        weights: a shipped model's name, or the folder of a run.
    """

    def __init__(self, weights: str) -> None:
        self.weights = weights

    @cached_property
    def model(self) -> Model:
        return Model(self.weights)

    def __getstate__(self) -> dict[str, Any]:
        # Loader processes get a copy of the transforms, and a compiled model cannot be copied.
        return {"weights": self.weights}

    def label(self, pixels: np.ndarray, grid: Grid, mirrored: bool) -> dict[str, np.ndarray]:
        """With ``mirrored``, the mean of four views, which is more accurate than the model."""
        views = MIRRORS if mirrored else MIRRORS[:1]
        folder = platformdirs.user_cache_path("retina-monai") / "labels" / self.model.sha256[:16]
        photograph = hashlib.sha256(pixels.tobytes()).hexdigest()[:32]
        path = folder / f"{photograph}-{grid.shape[1]}x{grid.shape[0]}-{len(views)}.npz"
        if not path.is_file():
            picture, _ = self.model.preprocessing(pixels, grid.field)
            maps = np.mean([self._view(picture, axes) for axes in views], axis=0)
            size = grid.shape[::-1]
            planes = [cv2.resize(255 * plane, size, interpolation=cv2.INTER_AREA) for plane in maps]
            with atomic(path) as temporary:
                np.savez_compressed(temporary, np.rint(planes).astype(np.uint8))
        with np.load(path) as cached:
            return dict(zip(self.model.spec.classes, cached["arr_0"], strict=True))

    def _view(self, picture: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
        maps = self.model.probabilities(np.ascontiguousarray(np.flip(picture, axes)))
        return np.flip(maps, tuple(axis + 1 for axis in axes))


class VesselLabeller(Teacher):
    """The labels of RTNet's vessel branch."""

    def __call__(self, pixels: np.ndarray, grid: Grid) -> np.ndarray:
        if VESSELS not in self.model.spec.classes:
            raise InputError(f"--vessel_weights '{self.weights}' is not a model of vessels.")
        return self.label(pixels, grid, mirrored=False)[VESSELS]
