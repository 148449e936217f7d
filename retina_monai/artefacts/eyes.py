"""Tell eyes apart by their vessels.

The vessels come from a filter, not from a network, so the answer is the same for any models.
"""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid

_SIDE = 96
#: Vessels are looked for at this many times the signature's resolution.
_FINENESS = 3
_VESSEL_SHARE = 0.15
#: Degrees by which an eye may have turned between two photographs.
_TURNS = (0, -4, 4, -8, 8)
#: The `likeness` from which two photographs count as one eye. Different eyes give about 0.1 and one
#: eye 0.5. It is low, since taking one eye for two would remove its lesions.
SAME_EYE = 0.16


def vessel_signature(pixels: np.ndarray, field: Field) -> bytes | None:
    """Where an RGB photograph's main vessels run, as 96 by 96 bits; None if it shows too few."""
    grid, side = Grid(field, _SIDE * _FINENESS), _SIDE * _FINENESS
    green = cv2.GaussianBlur(grid.to_grid(pixels)[..., 1].astype(np.float32), (0, 0), 0.8)
    background = cv2.morphologyEx(green, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    darkness = (background - green) / np.sqrt(background + 10)
    # The rim is the camera's, and would make all its photographs alike.
    inside = cv2.erode(grid.inside.view(np.uint8), np.ones((15, 15), np.uint8), borderValue=(0,))
    corner = side / 2 - grid.points_to_grid(np.array(field.centre))
    centred = cv2.warpAffine(darkness * inside, np.column_stack([np.eye(2), corner]), (side, side))
    coarse = cv2.resize(centred, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    # Each part of the field gets its share, so that a noisy shadow cannot outweigh the rest.
    coarse = coarse / (cv2.GaussianBlur(coarse, (0, 0), 6) + coarse.mean() / 2 + 1e-6)
    share = _VESSEL_SHARE * inside.sum() / side**2
    vessels = coarse > np.quantile(coarse, 1 - share)
    # An empty signature is like no other, not even its own copy.
    return np.packbits(vessels).tobytes() if vessels.mean() > share / 2 else None


def likeness(one: bytes, other: bytes) -> float:
    """The correlation of two signatures at their best shift and turn, up to 1."""
    products = (
        cv2.mulSpectrums(_spectrum(one, 0), _spectrum(other, degrees), 0, conjB=True)
        for degrees in _TURNS
    )
    flags = cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT
    return float(max(cv2.idft(product, flags=flags).max() for product in products))


class Eyes:
    """Which of some photographs show one eye. Comparing is dear, so it is done only on demand."""

    def __init__(self, signatures: Sequence[bytes]) -> None:
        self._signatures = signatures
        #: Photographs that are known to show one eye have one number.
        self._numbers = np.arange(len(signatures))
        self._different: set[tuple[int, int]] = set()

    def has_others(self, photograph: int, witnesses: np.ndarray, count: int) -> bool:
        """Whether ``witnesses`` show ``count`` different eyes besides that of ``photograph``."""
        eyes = [photograph]
        while len(eyes) <= count:
            witnesses = witnesses[self._numbers[witnesses] != self._numbers[eyes[-1]]]
            witnesses = witnesses[self._numbers[witnesses] != self._numbers[photograph]]
            if not witnesses.size:
                return False
            witness, witnesses = int(witnesses[0]), witnesses[1:]
            if all(self._differ(eye, witness) for eye in eyes):
                eyes.append(witness)
        return True

    def _differ(self, one: int, other: int) -> bool:
        earlier, later = pair = min(one, other), max(one, other)
        if self._numbers[one] == self._numbers[other]:
            return False
        if pair in self._different:
            return True
        if likeness(self._signatures[later], self._signatures[earlier]) < SAME_EYE:
            self._different.add(pair)
            return True
        self._numbers[self._numbers == self._numbers[other]] = self._numbers[one]
        return False


@lru_cache(maxsize=256)
def _spectrum(signature: bytes, degrees: int) -> np.ndarray:
    bits = np.unpackbits(np.frombuffer(signature, np.uint8)).reshape(_SIDE, _SIDE)
    turn = cv2.getRotationMatrix2D((_SIDE / 2, _SIDE / 2), degrees, 1)
    lines = cv2.warpAffine(bits.astype(np.float32), turn, (_SIDE, _SIDE))
    # All eyes have their arcades in much the same place; only the fine course is their own.
    detail = cv2.GaussianBlur(lines, (0, 0), 0.7) - cv2.GaussianBlur(lines, (0, 0), 2)
    return cv2.dft(detail / (cv2.norm(detail) or 1))
