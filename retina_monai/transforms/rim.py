"""Shadows and flare along the edge of the field."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import CONTRAST_GAIN, surround


class RandRimd(RandomizableTransform, MapTransform):
    """Draw a dark rim or a bright crescent on an illumination-corrected image.

    A small pupil or a camera off its axis gives these. Unless it has seen them, a network takes
    the rim for a vessel and the crescent for the optic disc or an exudate.

    Args:
        keys: the images, which all get the same rim.
        diameter: width of the whole field in the image's pixels.
        prob: probability of drawing anything.
    """

    def __init__(self, keys: KeysCollection, diameter: int, prob: float = 0.3) -> None:
        MapTransform.__init__(self, keys)
        RandomizableTransform.__init__(self, prob)
        self.diameter = diameter

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        self.randomize(None)
        if not self._do_transform:
            return result
        inside = ~surround(result[self.first_key(result)])
        if inside.all():
            return result
        change = self._log_gain(inside)
        for key in self.key_iterator(result):
            result[key] = cv2.add(result[key], change, dtype=cv2.CV_8U)
        return result

    def _log_gain(self, inside: np.ndarray) -> np.ndarray:
        depth = cv2.distanceTransform(inside.view(np.uint8), cv2.DIST_L2, 5) / self.diameter
        rows, columns = np.indices(inside.shape, np.float32) / self.diameter
        angle = self.R.uniform(0, 2 * np.pi)
        along = np.cos(angle) * columns + np.sin(angle) * rows
        if self.R.random() < 0.5:
            width = np.exp(self.R.uniform(*np.log([0.003, 0.04])))
            colour = -self.R.uniform(0.3, 1.2) * self.R.uniform(0.7, 1, 3)
        else:
            # A crescent tapers to nothing at its horns.
            horns = np.clip(1 - (along.max() - along) / self.R.uniform(0.3, 0.8), 0.01, 1)
            width = self.R.uniform(0.03, 0.15) * horns
            colour = self.R.uniform(0.3, 1.2) * self.R.uniform([0.4, 0.8, 0.6], [0.9, 1, 1.5])
        band = inside * np.exp(-(np.minimum(depth / width, 4) ** self.R.uniform(1.5, 5)))
        band = band.astype(np.float32)
        # The correction takes the local mean away.
        box = (self.diameter // 7 | 1,) * 2
        mean = cv2.blur(band, box) / (cv2.blur(inside.astype(np.float32), box) + 1e-6)
        return ((band - mean) * inside)[..., None] * (CONTRAST_GAIN * colour).astype(np.float32)
