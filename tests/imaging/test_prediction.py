import cv2
import numpy as np
import pytest

from retina_monai.imaging.field import find_field
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.prediction import Prediction


@pytest.mark.parametrize("seed", range(5))
def test_the_likelier_of_the_classes_past_their_thresholds_wins(seed):
    random = np.random.default_rng(seed)
    photograph = cv2.circle(np.zeros((300, 440, 3), np.uint8), (230, 150), 170, (180, 90, 40), -1)
    grid = Grid(find_field(photograph), 100)
    maps = random.random((4, *grid.shape), np.float32)
    thresholds = dict(zip("abcd", [*random.uniform(0.3, 0.8, 3), 1.1], strict=True))
    prediction = Prediction(tuple("abcd"), thresholds, grid, maps)

    full = np.stack([prediction.probability(name) for name in "abcd"])
    passed = np.where(full >= np.array([*thresholds.values()])[:, None, None], full, 0)
    expected = np.where(passed.any(axis=0), passed.argmax(axis=0) + 1, 0)
    second, first = np.sort(passed, axis=0)[-2:]
    clear = (first - second > 1e-4) | (first == 0)

    np.testing.assert_array_equal(prediction.label_map()[clear], expected[clear])
    renumbered = np.array([0, 4, 1, 2, 3])[expected]
    np.testing.assert_array_equal(prediction.label_map([4, 1, 2, 3])[clear], renumbered[clear])


def test_a_faint_region_is_dropped_and_a_sure_one_keeps_its_faint_edge():
    grid = Grid(find_field(np.zeros((40, 40, 3), np.uint8)), 57)
    assert grid.shape == (40, 40)
    maps = np.zeros((1, 40, 40), np.float32)
    maps[0, 5:10, 5:10] = maps[0, 20:25, 20:25] = 0.7
    maps[0, 22, 22] = 0.85
    labels = Prediction(("ma",), {"ma": 0.5}, grid, maps, least_peak=0.8).label_map()
    assert labels.sum() == labels[20:25, 20:25].sum() == 25
