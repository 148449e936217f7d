"""Labels of quality, from harm whose effect on the retina's fine detail can be measured."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, RandomizableTransform

from retina_monai.imaging.enhance import ENHANCEMENTS, NEUTRAL, flatten, surround, unchanged
from retina_monai.transforms.harm import FAULTS

#: Spurious detail of this many levels, after the illumination correction, halves the clarity.
_NOISE = 4.0
#: Stands for a grader's label where there is none: public sets hold usable photographs.
_USUALLY_GRADABLE = 0.9


class Enhanced(MapTransform):
    """Apply an enhancement to images that were loaded without one."""

    def __init__(self, keys: KeysCollection, enhancement: str) -> None:
        super().__init__(keys)
        self.enhance = ENHANCEMENTS[enhancement]

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result = dict(data)
        for key in self.key_iterator(result):
            inside = _inside(result[key])
            result[key] = _on_neutral(self.enhance(result[key], inside), inside)
        return result


class RandHarmd(RandomizableTransform, MapTransform):
    """Harm a whole photograph without enhancement, and label it ``gradable`` and ``clear``.

    A photograph that nobody judged is taken to be good. One that graders rejected is left alone.

    Args:
        image_key: the photograph.
        label_key: its two scores, as maps. ``data["known"]`` says which of them people gave.
        prob: probability of drawing faults, each of which then has its own.
    """

    def __init__(self, image_key: str, label_key: str, prob: float = 0.9) -> None:
        MapTransform.__init__(self, (image_key, label_key))
        RandomizableTransform.__init__(self, prob)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        image, label = (data[key] for key in self.keys)
        inside, known = _inside(image), data["known"]
        gradable, clear = label.max(axis=(1, 2)) / 255
        is_graded = known.any()
        if not is_graded:
            gradable, clear, known = _USUALLY_GRADABLE, 1.0, np.ones_like(known)
        self.randomize(None)
        if self._do_transform and clear == 1 and (not is_graded or self.R.random() < 0.3):
            harmed = self._harm(image, inside)
            clear = clarity(image, harmed, inside)
            gradable *= np.clip((np.percentile(clear[inside], 20) - 0.25) / 0.5, 0, 1)
            image = _on_neutral(harmed, inside)
        maps = [np.broadcast_to(255 * score, inside.shape) for score in (gradable, clear)]
        label = np.array(maps).round().astype(np.uint8)
        return {**data, **dict(zip(self.keys, (image, label), strict=True)), "known": known}

    def _harm(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        light = unchanged(image, inside).astype(np.float32)
        for fault, chance in FAULTS.items():
            if self.R.random() < chance:
                light = fault(light, self.R)
        return cv2.convertScaleAbs(light.clip(0))


def clarity(clean: np.ndarray, harmed: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How much lesion-sized detail is left around each pixel, from 0 to 1.

    With ``c`` and ``h`` the fine detail of the two corrected photographs, the share that survives
    is the local slope ``t = E[hc] / E[cc]``. What is left over, ``n^2 = E[(h - tc)^2]``, is noise.
    The clarity is ``t / (1 + (n / 4)^2)``.
    """
    interior = cv2.erode(inside.view(np.uint8), np.ones((13, 13), np.uint8), borderValue=(0,))

    def detail(image: np.ndarray) -> np.ndarray:
        green = flatten(image, inside)[..., 1].astype(np.float32)
        return (
            cv2.GaussianBlur(green, (0, 0), 0.7) - cv2.GaussianBlur(green, (0, 0), 2)
        ) * interior

    def mean(values: np.ndarray) -> np.ndarray:
        coarse = cv2.resize(values, (32, 32), interpolation=cv2.INTER_AREA)
        # The wide window carries the rim's values on into the surround.
        return cv2.GaussianBlur(coarse, (0, 0), 0.9) + 0.01 * cv2.GaussianBlur(coarse, (0, 0), 5)

    c, h = detail(clean), detail(harmed)
    # Each pixel weighs alike, or a vessel would speak for the dark retina beside it.
    weight = interior / (1 + cv2.blur(c * c, (7, 7)) / 9)
    cc, hc, hh, total = (mean(weight * term) + 1e-9 for term in (c * c, h * c, h * h, 1))
    noise = np.maximum(hh - hc**2 / cc, 0) / total
    return cv2.resize(np.clip(hc / cc, 0, 1) / (1 + noise / _NOISE**2), inside.shape[::-1])


def _inside(image: np.ndarray) -> np.ndarray:
    """Warping blends the rim with the surround, so it is left out."""
    return cv2.erode((~surround(image)).view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)


def _on_neutral(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return cv2.copyTo(image, inside.view(np.uint8), np.full_like(image, NEUTRAL))
