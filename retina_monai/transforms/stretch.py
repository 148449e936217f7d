"""PCAT-UNet's histogram stretching."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from monai.transforms import RandomizableTransform

from retina_monai.imaging.enhance import NEUTRAL


class RandStretchHistogramd(RandomizableTransform):
    """Map each channel's 1st and 99th percentile inside the field to 0 and 255.

    The paper adds a stretched copy of every photograph, which ``prob=0.5`` equals.
    """

    def __init__(self, prob: float = 0.5) -> None:
        super().__init__(prob)

    def __call__(self, data: Mapping[str, Any]) -> dict[str, Any]:
        self.randomize(None)
        image = data["image"].copy()
        inside = (image != NEUTRAL).any(axis=2)
        if self._do_transform and inside.any():
            low, high = np.percentile(image[inside], [1, 99], axis=0)
            image[inside] = np.clip((image[inside] - low) * 255 / np.maximum(high - low, 1), 0, 255)
        return {**data, "image": image}
