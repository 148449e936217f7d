import numpy as np
import pytest

from retina_monai.imaging.field import Field


@pytest.fixture
def round_field():
    """Makes the field of a square photograph that its circle just fills."""

    def make(side):
        angles = np.linspace(0, 2 * np.pi, 360, endpoint=False)
        middle = (side - 1) / 2
        outline = middle + side / 2 * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        return Field((side, side), (0, 0, side, side), outline, (middle, middle), float(side))

    return make
