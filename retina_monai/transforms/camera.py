"""Make a preprocessed crop look as if another camera had taken it."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, Randomizable

from retina_monai.imaging.enhance import NEUTRAL


class RandCamerad(Randomizable, MapTransform):
    """Vary the contrast, colour response, sharpness, noise and compression of each image.

    It is made for illumination-corrected images. There exposure and white balance have cancelled,
    and a camera's tone curve or a hazy lens is a gain around the neutral grey.

    Args:
        keys: the images, each of which gets a camera of its own.
        contrast: the overall gain lies between this and its inverse.
        colour: standard deviation of each channel's log gain.
        prob: probability of each of blur or sharpening, noise and JPEG compression.
    """

    def __init__(
        self,
        keys: KeysCollection = "image",
        contrast: float = 1.5,
        colour: float = 0.2,
        prob: float = 0.3,
    ) -> None:
        super().__init__(keys)
        self.contrast = contrast
        self.colour = colour
        self.prob = prob

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        return {**data, **{key: self._vary(data[key]) for key in self.key_iterator(data)}}

    def _vary(self, image: np.ndarray) -> np.ndarray:
        image = cv2.transform(image.astype(np.float32) - NEUTRAL, self._response())
        if self.R.random() < self.prob:
            blurred = cv2.GaussianBlur(image, (0, 0), self.R.uniform(0.5, 1.5))
            image = blurred if self.R.random() < 0.7 else 2 * image - blurred
        if self.R.random() < self.prob:
            image += self._noise(image.shape)
        image = np.clip(image + (NEUTRAL + 0.5), 0, 255).astype(np.uint8)
        if self.R.random() < self.prob:
            quality = [cv2.IMWRITE_JPEG_QUALITY, self.R.randint(40, 96)]
            # OpenCV takes the channels for BGR, which only changes how they are weighted.
            decoded = cv2.imdecode(cv2.imencode(".jpg", image, quality)[1], cv2.IMREAD_COLOR)
            image = np.asarray(decoded)
        return image

    def _response(self) -> np.ndarray:
        """A 3x4 matrix: a gain for each channel, some crosstalk, and an offset."""
        # Green carries the detail in every camera; red saturates and blue starves in some.
        gains = np.exp(self.R.normal(0, self.colour, 3) * [1.5, 0.5, 2.0])
        gains *= self.contrast ** self.R.uniform(-1, 1)
        mixing = np.diag(gains) + self.R.normal(0, self.colour / 4, (3, 3))
        return np.column_stack([mixing, self.R.normal(0, 2, 3)])

    def _noise(self, shape: tuple[int, ...]) -> np.ndarray:
        """Grain one to two pixels wide, as in a small photograph that was upsampled."""
        height, width, channels = shape
        grain = self.R.uniform(1, 2)
        generator = np.random.default_rng(self.R.randint(2**31))
        coarse_shape = (int(height / grain), int(width / grain), channels)
        noise = generator.standard_normal(coarse_shape, np.float32) * self.R.uniform(1, 7)
        return cv2.resize(noise, (width, height))
