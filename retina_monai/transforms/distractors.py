"""Things in a photograph that are not in the eye."""

import string
from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import surround


class RandDistractorsd(RandomizableTransform, MapTransform):
    """Draw dust, white specks or burned-in text on an illumination-corrected image.

    Colour tells them from lesions. Dust dims all channels alike, where blood spares red; white
    light adds most to blue, of which a retina has least, where an exudate is yellow.

    Args:
        keys: the images.
        prob: probability of drawing anything.
    """

    def __init__(self, keys: KeysCollection, prob: float = 0.3) -> None:
        MapTransform.__init__(self, keys)
        RandomizableTransform.__init__(self, prob)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        self.randomize(None)
        for key in self.key_iterator(result) if self._do_transform else ():
            change = np.zeros(data[key].shape, np.float32)
            draw = (self._dust, self._specks, self._text)[self.R.choice(3, p=[0.65, 0.25, 0.1])]
            draw(change)
            change[surround(data[key])] = 0
            result[key] = cv2.add(data[key], change, dtype=cv2.CV_8U)
        return result

    def _dust(self, change: np.ndarray) -> None:
        for _ in range(self.R.randint(2, 9)):
            colour = -self.R.uniform(8, 40) * self.R.uniform([0.95, 0.85, 0.5], [1.25, 1, 1])
            self._spot(change, np.exp(self.R.uniform(*np.log([1.5, 9]))), colour)

    def _specks(self, change: np.ndarray) -> None:
        for _ in range(self.R.randint(1, 6)):
            colour = self.R.uniform(20, 90) * self.R.uniform([0.4, 0.9, 1.4], [0.7, 1, 2.2])
            self._spot(change, self.R.uniform(0.8, 2.2), colour)

    def _spot(self, change: np.ndarray, radius: float, colour: np.ndarray) -> None:
        x, y = self.R.uniform(0, change.shape[1::-1])
        rows, columns = (
            np.arange(max(0, int(at - 3 * radius)), min(side, int(at + 3 * radius) + 1))
            for at, side in zip((y, x), change.shape, strict=False)
        )
        distance = np.hypot(columns - x, (rows[:, None] - y) * self.R.uniform(0.8, 1.25)) / radius
        profile = np.exp(-(distance ** self.R.uniform(1.8, 3.5)))
        change[np.ix_(rows, columns)] += profile[..., None] * colour

    def _text(self, change: np.ndarray) -> None:
        letters = self.R.choice(list(string.ascii_letters + string.digits + "/:. "), 10)
        ink = np.zeros(change.shape[:2], np.uint8)
        place = self.R.randint(0, change.shape[1::-1]).tolist()
        text, size = "".join(letters[: self.R.randint(1, 11)]), self.R.uniform(0.4, 1.4)
        cv2.putText(ink, text, place, cv2.FONT_HERSHEY_SIMPLEX, size, (255,), self.R.randint(1, 3))
        colour = self.R.uniform([40, 100, 0], [130, 200, 250])
        change += cv2.GaussianBlur(ink, (0, 0), 0.7)[..., None] * (colour / 255)
