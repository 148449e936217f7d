import cv2
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from retina_monai.geometry.equivalents import combine
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.prediction import Prediction
from retina_monai.measurements import Landmarks, measure
from retina_monai.tasks import TASKS

SIDE, DISC = 2000, 280
ARTERIES, VEINS = (19, 17, 15, 13, 11, 9, 7), (27, 23, 20, 17, 14, 12, 6)


def spokes(turn):
    """Straight vessels of known width that leave a disc in the middle."""
    ys, xs = np.indices((SIDE, SIDE), np.float32) - SIDE / 2
    labels = np.zeros((SIDE, SIDE), np.uint8)
    for index, width in enumerate(np.ravel([ARTERIES, VEINS], "F")):
        cos, sin = np.cos(turn + index * np.pi / 7), np.sin(turn + index * np.pi / 7)
        along = xs * cos + ys * sin
        labels[(np.abs(ys * cos - xs * sin) < width / 2) & (along > 150) & (along < 900)] = (
            1 + index % 2
        )
    return labels


def test_knudtsons_rule_joins_the_widest_with_the_narrowest():
    first = [0.88 * np.hypot(*pair) for pair in ((100, 50), (90, 60), (80, 70))]
    second = 0.88 * np.hypot(max(first), min(first))
    assert combine([70, 100, 50, 90, 60, 80], 0.88) == pytest.approx(
        0.88 * np.hypot(second, first[1])
    )


@settings(derandomize=True, max_examples=30)
@given(
    strategies.lists(strategies.floats(1, 50), min_size=1, max_size=6), strategies.floats(0.1, 10)
)
def test_an_equivalent_scales_with_its_vessels_in_any_order(widths, scale):
    assert combine([scale * w for w in widths[::-1]], 0.95) == pytest.approx(
        scale * combine(widths, 0.95)
    )


@pytest.mark.parametrize("turn", [0.03, 0.1, 0.7])
def test_drawn_vessels_give_their_widths_and_equivalents(round_field, turn):
    landmarks = Landmarks((SIDE / 2, SIDE / 2), DISC)
    row, _ = measure(
        round_field(SIDE), arteries_veins=spokes(turn), landmarks=landmarks, pixel_size_um=6
    )
    crae, crve = combine(ARTERIES[:6], 0.88), combine(VEINS[:6], 0.95)
    assert (row["crae_px"], row["crve_um"], row["avr"]) == pytest.approx(
        (crae, 6 * crve, crae / crve), rel=0.02
    )
    assert row["crae_vessel_count"] == row["crve_vessel_count"] == 6
    assert row["artery_calibre_px"] == pytest.approx(np.mean(ARTERIES), abs=0.4)
    assert row["vein_zone_c_calibre_dd"] == pytest.approx(np.mean(VEINS) / DISC, rel=0.03)
    assert row["artery_tortuosity"] == pytest.approx(1, abs=0.001)


def test_a_bend_has_its_curvature_and_a_zone_outside_the_frame_is_blank(round_field):
    labels = cv2.ellipse(
        np.zeros((SIDE, SIDE), np.uint8), (1000, 1000), (120, 120), 0, 0, 270, 1, 11
    )
    row, _ = measure(
        round_field(SIDE), arteries_veins=labels, landmarks=Landmarks((1990, 1000), DISC)
    )
    assert row["artery_curvature_per_px"] == pytest.approx(1 / 120, rel=0.1)
    assert row["crae_px"] is row["crae_vessel_count"] is row["vein_tortuosity"] is None
    assert "outside the frame" in next(TASKS["arteries_veins"].explain(row))


def test_a_vessel_has_one_label_between_junctions(round_field):
    vessels = np.zeros((576, 576), bool)
    vessels[200:206, 100:480] = vessels[400:406, 100:480] = True
    artery = np.where(np.arange(576)[:, None] < 300, 0.8, np.full((576, 576), 0.1))
    artery[:, 280:300] = 0.9 - artery[:, 280:300]
    thresholds, grid = {"artery": 0.5, "vein": 0.5}, Grid(round_field(576), 576)
    prediction = Prediction(
        ("artery", "vein"), thresholds, grid, np.float32([artery, 0.9 - artery])
    )
    labels = TASKS["arteries_veins"].find(prediction, {"vessels": vessels})
    assert np.array_equal(labels, vessels * np.where(np.arange(576)[:, None] < 300, 1, 2))
