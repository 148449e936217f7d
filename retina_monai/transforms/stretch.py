"""PCAT-UNet's histogram stretching."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import NEUTRAL


class RandStretchHistogramd(RandomizableTransform, MapTransform):
    """Map each channel's 1st and 99th percentile inside the field to 0 and 255.

    The paper adds a stretched copy of every photograph, which ``prob=0.5`` equals.
    """

    def __init__(self, keys: KeysCollection = "image", prob: float = 0.5) -> None:
        MapTransform.__init__(self, keys)
        RandomizableTransform.__init__(self, prob)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        self.randomize(None)
        for key in self.key_iterator(data) if self._do_transform else ():
            result[key] = image = data[key].copy()
            if (inside := (image != NEUTRAL).any(axis=2)).any():
                low, high = np.percentile(image[inside], [1, 99], axis=0)
                image[inside] = ((image[inside] - low) * 255 / np.maximum(high - low, 1)).clip(
                    0, 255
                )
        return result
