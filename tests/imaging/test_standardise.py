import numpy as np
import pytest

from retina_monai.datasets.demo import builtin_photograph
from retina_monai.imaging.field import find_field
from retina_monai.imaging.preprocessing import Preprocessing
from retina_monai.imaging.read import read_photograph


def test_haze_takes_far_less_of_the_contrast_than_after_illumination_correction_alone():
    clear = read_photograph(builtin_photograph()).pixels
    field = find_field(clear)
    hazy = (clear / 2 + clear[field.mask()].mean(axis=0) / 2).astype(np.uint8)

    def contrast_left(enhancement):
        prepare = Preprocessing(512, enhancement)
        before, after = (prepare(pixels, field)[0][..., 1].std() for pixels in (clear, hazy))
        return after / before

    assert contrast_left("flatten") == pytest.approx(0.5, abs=0.05)
    assert contrast_left("standardise") > 0.7
