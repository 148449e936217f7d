"""Photograph a crop again, with a worse camera."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import CONTRAST_GAIN, NEUTRAL, noise_floor, surround
from retina_monai.transforms.visibility import drop_erased


class RandRecaptured(RandomizableTransform, MapTransform):
    """Undo the illumination correction, degrade the photograph, and correct it again.

    Haze, noise, clipping and compression act on the light that the sensor records, and the
    correction amplifies them where that light is dim. With a random retinal colour ``m``, the
    photograph is ``(m + e) exp((image - 128) / 160) - e``.

    Args:
        keys: illumination-corrected images.
        label_key: if given, small lesions that no longer show are taken out of this label. A
            network that is asked for them learns to guess.
        classes: how many of the label's first channels are lesions.
        resolution: range of the sensor's pixels for each of the image's.
        noise: the largest standard deviation of the sensor's noise, in levels.
        prob: probability of degrading at all.
    """

    def __init__(
        self,
        keys: KeysCollection,
        label_key: str | None = None,
        classes: int = 0,
        resolution: tuple[float, float] = (0.55, 1.0),
        noise: float = 3.5,
        prob: float = 0.5,
    ) -> None:
        MapTransform.__init__(self, keys)
        RandomizableTransform.__init__(self, prob)
        self.label_key = label_key
        self.classes = classes
        self.resolution = resolution
        self.noise = noise

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        self.randomize(None)
        if not self._do_transform:
            return result
        for key in self.key_iterator(result):
            result[key] = self._recapture(data[key])
            if self.label_key is not None:
                label = result[self.label_key].copy()
                drop_erased(label[: self.classes], data[key], result[key])
                result[self.label_key] = label
        return result

    def _recapture(self, image: np.ndarray) -> np.ndarray:
        red = np.exp(self.R.uniform(*np.log([45, 240])))
        green = red * self.R.uniform(0.33, 0.75)
        retina = np.array([red, green, green * self.R.uniform(0.05, 0.8)])
        floor = noise_floor(retina.mean())
        levels = np.arange(256)[:, None, None]
        light = (retina + floor) * np.exp((levels - NEUTRAL) / CONTRAST_GAIN) - floor
        gain = CONTRAST_GAIN
        if self.R.random() < 0.3:
            haze = self.R.uniform(0, 0.45)
            veil = green * self.R.uniform(1, 1.8) * self.R.uniform(0.8, 1.2, 3)
            light, retina = ((1 - haze) * clear + haze * veil for clear in (light, retina))
            gain *= (retina[1] / green / (1 - haze)) ** (2 / 3)  # as `standardise` would

        photograph = self._record(cv2.LUT(image, light.astype(np.float32)))

        floor = noise_floor(retina.mean())
        correction = NEUTRAL + gain * np.log((levels + floor) / (retina + floor))
        corrected = cv2.LUT(photograph, np.rint(correction).clip(0, 255).astype(np.uint8))
        corrected[surround(image)] = NEUTRAL
        return corrected

    def _record(self, light: np.ndarray) -> np.ndarray:
        """Through a lens, a sensor and JPEG, and back to the image's size."""
        size = light.shape[1::-1]
        if self.R.random() < 0.3:
            light = cv2.GaussianBlur(light, (0, 0), self.R.uniform(0.4, 1.6))
        if self.R.random() < 0.6:
            scale = self.R.uniform(*self.resolution)
            light = cv2.resize(light, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        generator = np.random.default_rng(self.R.randint(2**31))
        white = generator.standard_normal(light.shape, np.float32)
        # Demosaicing spreads noise over neighbouring pixels and between the channels.
        grain = cv2.transform(white, np.eye(3) + self.R.uniform(0, 0.6))
        grain = cv2.GaussianBlur(grain, (0, 0), self.R.uniform(0.3, 1.0))
        grain = grain * self.noise * self.R.random() ** 2 / grain.std()
        photograph = cv2.add(light, grain, dtype=cv2.CV_8U)
        if self.R.random() < 0.7:
            quality = [cv2.IMWRITE_JPEG_QUALITY, int(self.R.triangular(25, 90, 96))]
            encoded = cv2.imencode(".jpg", cv2.cvtColor(photograph, cv2.COLOR_RGB2BGR), quality)[1]
            photograph = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))
        return cv2.resize(photograph, size, interpolation=cv2.INTER_CUBIC)
