"""Move real lesions into healthy eyes."""

from collections import deque
from collections.abc import Hashable, Mapping
from typing import Any, Self

import cv2
import numpy as np
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import surround
from retina_monai.transforms.visibility import drop_erased

#: How many crops' lesions are remembered.
DONORS = 16


class RandTransplantd(RandomizableTransform, MapTransform):
    """Give a healthy eye's crop the lesions of a recent crop on which people drew them.

    Where a camera is known only from healthy eyes, a network would learn that the camera means
    health. A lesion multiplies the light of the retina around it, so on illumination-corrected
    images its difference from that retina is added.

    Args:
        image_key: the crop. ``data["drawn"]`` and ``data["healthy"]`` say what its photograph is.
        label_key: its label.
        classes: how many of the label's first channels are lesions.
        contrast: range of the factor by which the lesions' contrast changes.
        prob: share of the healthy crops that get lesions.
    """

    def __init__(
        self,
        image_key: str,
        label_key: str,
        classes: int,
        contrast: tuple[float, float] = (0.55, 1.4),
        prob: float = 0.3,
    ) -> None:
        MapTransform.__init__(self, (image_key, label_key))
        RandomizableTransform.__init__(self, prob)
        self.classes = classes
        self.contrast = contrast
        self._donors: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=DONORS)

    def set_random_state(
        self, seed: int | None = None, state: np.random.RandomState | None = None
    ) -> Self:
        self._donors.clear()  # or a resumed epoch would differ from an unbroken one
        super().set_random_state(seed, state)
        return self

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        image, label = (data[key] for key in self.keys)
        if data["drawn"] and label[: self.classes].any():
            self._donors.append((image, label[: self.classes]))
        self.randomize(None)
        if not (data["healthy"] and self._donors and self._do_transform):
            return dict(data)

        donor, lesions = self._donors[self.R.randint(len(self._donors))]
        retina = ~surround(image)
        change = (
            _lesion_contrast(donor, lesions) * (self.R.uniform(*self.contrast) * retina)[..., None]
        )
        image = cv2.add(image, change.astype(np.float32), dtype=cv2.CV_8U)
        label = np.concatenate([lesions * retina, label[self.classes :]])
        drop_erased(label[: self.classes], donor, image)
        return {**data, **dict(zip(self.keys, (image, label), strict=True))}


def _lesion_contrast(image: np.ndarray, lesions: np.ndarray) -> np.ndarray:
    """The image less the retina nearby, fading to zero just beyond the lesions' outlines."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
    region = cv2.dilate((lesions.max(axis=0) > 64).astype(np.float32), brush)
    levels, clear = image.astype(np.float32), (1 - region)[..., None]
    weighted = np.dstack([levels * clear, clear])
    # The wide window only counts deep inside a large lesion.
    sums = cv2.blur(weighted, (25, 25)) + 0.02 * cv2.blur(weighted, (151, 151))
    contrast = (levels * sums[..., 3:] - sums[..., :3]) / (sums[..., 3:] + 1e-6)
    return contrast * cv2.GaussianBlur(region, (0, 0), 1.5)[..., None]
