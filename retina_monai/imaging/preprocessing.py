"""The one preprocessing that training and prediction share."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.enhance import ENHANCEMENTS, NEUTRAL
from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid

if TYPE_CHECKING:
    import torch

#: Levels of a prepared picture per unit of the network's input.
LEVELS_PER_UNIT = 32.0


def normalised[Levels: (np.ndarray, "torch.Tensor")](levels: Levels) -> Levels:
    """A prepared picture's levels, as floats, on the scale that the networks take."""
    return (levels - NEUTRAL) / LEVELS_PER_UNIT


@dataclass(frozen=True)
class Preprocessing:
    """Bring the field to a fixed size, enhance it, and blank what lies outside.

    Args:
        diameter: width of the field on the network's grid, in pixels.
        enhancement: ``"clahe"``, ``"flatten"``, ``"standardise"`` or ``"none"``.
    """

    diameter: int
    enhancement: str

    def __post_init__(self) -> None:
        if self.enhancement not in ENHANCEMENTS:
            raise InputError(
                f"enhancement must be one of {', '.join(ENHANCEMENTS)}, got {self.enhancement!r}."
            )

    def __call__(self, pixels: np.ndarray, field: Field) -> tuple[np.ndarray, Grid]:
        """Return the prepared RGB uint8 picture and the grid that it lies on."""
        grid = Grid(field, self.diameter)
        # The rim mixes retina with surround; without it, the surround's colour cannot matter.
        rim = max(1, round(self.diameter / 340))
        brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * rim + 1, 2 * rim + 1))
        inside = cv2.erode(grid.inside.view(np.uint8), brush, borderValue=(0,))
        enhanced = ENHANCEMENTS[self.enhancement](grid.to_grid(pixels), inside.view(bool))
        return cv2.copyTo(enhanced, inside, np.full_like(enhanced, NEUTRAL)), grid
