from itertools import combinations

import cv2
import numpy as np
import pytest

from retina_monai.report.overlay import draw_overlay, shrink, trace
from retina_monai.tasks import categories
from retina_monai.tasks.lesions import LESIONS

# Viénot, Brettel and Mollon (1999), on linear RGB.
SIGHTS = {
    "normal": np.eye(3),
    "protanopia": [[0.11238, 0.88762, 0], [0.11238, 0.88762, 0], [0.00401, -0.00401, 1]],
    "deuteranopia": [[0.29275, 0.70725, 0], [0.29275, 0.70725, 0], [-0.02234, 0.02234, 1]],
}
FUNDUS = (170, 75, 20)


@pytest.mark.parametrize("sight", SIGHTS)
def test_colours_differ_from_each_other_and_from_the_fundus(sight):
    colours = (
        np.array([*(categories()[name].colour for name in (*LESIONS, "vessels")), FUNDUS]) / 255
    )
    seen = np.clip(colours**2.2 @ np.transpose(SIGHTS[sight]), 0, 1) ** (1 / 2.2)
    lab = cv2.cvtColor(np.float32([seen]), cv2.COLOR_RGB2Lab)[0]
    assert min(np.linalg.norm(a - b) for a, b in combinations(lab, 2)) > 30


@pytest.mark.parametrize("seed", range(5))
def test_outlines_pass_through_exactly_the_edge_pixels(seed):
    random = np.random.default_rng(seed)
    coarse = random.integers(1, 5, (20, 25), np.uint8) * (random.random((20, 25)) < 0.15)
    labels = coarse.repeat(random.integers(1, 5, 20), 0).repeat(random.integers(1, 5, 25), 1)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    for label, contours in enumerate(trace({"lesions": labels}).values(), start=1):
        mask = np.uint8(labels == label)
        edge = mask - cv2.erode(mask, cross, borderValue=0)
        closed = [np.vstack([contour, contour[:1]]) for contour in contours]
        assert np.array_equal(cv2.polylines(np.zeros_like(mask), closed, False, 1), edge)


def test_a_one_pixel_microaneurysm_is_ringed_in_a_reduced_overlay():
    pixels = np.full((1001, 1603, 3), FUNDUS, np.uint8)
    lesions = np.zeros(pixels.shape[:2], np.uint8)
    lesions[200, 1200] = 3
    drawn = draw_overlay(pixels, lesions=lesions, longest_side=500)
    ys, xs = np.nonzero((drawn != FUNDUS).any(axis=2))
    assert drawn.shape == (250, 400, 3)
    assert (xs.mean(), ys.mean()) == pytest.approx((299.6, 49.6), abs=0.6)
    assert len(xs) > 10


def test_vessels_are_shaded_on_a_copy():
    pixels = np.full((40, 60, 3), FUNDUS, np.uint8)
    vessels = np.zeros((40, 60), bool)
    vessels[10:13, 5:50] = True
    assert np.array_equal((draw_overlay(pixels, vessels) != FUNDUS).any(axis=2), vessels)
    assert (pixels == FUNDUS).all()


def test_a_sliver_shrinks_without_vanishing():
    assert shrink(np.zeros((1, 9000, 3), np.uint8), 3000).shape == (1, 2250, 3)
