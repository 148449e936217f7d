"""The reflex of the camera's own lens."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import surround


class RandGlared(RandomizableTransform, MapTransform):
    """Draw a pale spot or ring about as large as an optic disc on a whole, corrected field.

    No vessels leave it, so a network learns to know the disc by those and not by its brightness.

    Args:
        keys: the images, which all get the same glare.
        prob: probability of drawing anything.
    """

    def __init__(self, keys: KeysCollection, prob: float = 0.25) -> None:
        MapTransform.__init__(self, keys)
        RandomizableTransform.__init__(self, prob)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        self.randomize(None)
        if not self._do_transform:
            return result
        image = result[self.first_key(result)]
        size = np.array(image.shape[:2])
        y, x = size * self.R.normal(0.5, 0.15, 2)
        rows, columns = np.ogrid[: size[0], : size[1]]
        distance = np.hypot(rows - y, columns - x) / (size.max() * self.R.uniform(0.025, 0.08))
        if self.R.random() < 0.3:
            distance = np.abs(distance - 1) / self.R.uniform(0.2, 0.5)
        profile = np.exp(-(np.minimum(distance, 4) ** self.R.uniform(2, 5))) * ~surround(image)
        colour = self.R.uniform(30, 110) * self.R.uniform([0.4, 0.9, 0.8], [0.9, 1, 2])
        change = (profile[..., None] * colour).astype(np.float32)
        for key in self.key_iterator(result):
            result[key] = cv2.add(result[key], change, dtype=cv2.CV_8U)
        return result
