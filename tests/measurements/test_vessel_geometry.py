import cv2
import numpy as np
import pytest
from skimage.morphology import thin

from retina_monai.geometry.skeleton import Skeleton
from retina_monai.measurements import Landmarks, measure

SIDE = 2048


def bar(angle, length=1600, width=20):
    ys, xs = np.ogrid[:SIDE, :SIDE]
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    xs, ys = xs - (SIDE - 1) / 2, ys - (SIDE - 1) / 2
    return (abs(xs * cos + ys * sin) < length / 2) & (abs(ys * cos - xs * sin) < width / 2)


def tree(seed):
    """Wavy vessels that fork twice."""
    random = np.random.default_rng(seed)
    mask = np.zeros((SIDE, SIDE), np.uint8)

    def grow(start, heading, width, forks):
        angles = heading + 0.6 * np.sin(np.arange(280) / random.uniform(15, 40))
        path = start + np.cumsum([np.cos(angles), np.sin(angles)], axis=1).T
        cv2.polylines(mask, [path.astype(np.int32)], False, 1, width)
        for turn in (-0.4, 0.4) if forks else ():
            grow(path[-1], heading + turn, width - 5, forks - 1)

    for heading in np.arange(4) * np.pi / 2 + random.random():
        grow(SIDE / 2 + 100 * np.array([np.cos(heading), np.sin(heading)]), heading, 18, 2)
    return mask > 0


@pytest.mark.parametrize("seed", range(5))
def test_skeleton_equals_scikit_images(seed):
    noise = np.random.default_rng(seed).random((60, 90))
    mask = cv2.GaussianBlur(noise, (0, 0), 0.5 + seed) > 0.5
    assert np.array_equal(Skeleton(mask).mask, thin(mask))


@pytest.mark.parametrize("angle", [0, 22, 45, 70, 90])
def test_a_bar_has_its_width_and_length_at_any_angle(round_field, angle):
    landmarks = Landmarks(disc=(900, 900), disc_diameter=400)
    mask = bar(angle)
    width = mask.sum() / 1600  # on the diagonal, whole pixels make it 20.5
    row, _ = measure(round_field(SIDE), vessels=mask, landmarks=landmarks, pixel_size_um=6)
    field_area = np.pi * SIDE**2 / 4
    assert row["vessel_density_percent"] == pytest.approx(100 * 1600 * width / field_area, rel=0.02)
    assert row["vessel_length_density_per_px"] == pytest.approx(1600 / field_area, rel=0.02)
    assert row["vessel_length_density_per_dd"] == pytest.approx(400 * 1600 / field_area, rel=0.02)
    assert row["vessel_calibre_px"] == pytest.approx(width, rel=0.03)
    assert row["vessel_calibre_dd"] == pytest.approx(width / 400, rel=0.03)
    assert row["vessel_calibre_um"] == pytest.approx(6 * width, rel=0.03)
    assert row["vessel_tortuosity"] == pytest.approx(1, abs=0.002)
    assert row["vessel_fractal_dimension"] == pytest.approx(1, abs=0.05)
    assert row["vessel_branch_points"] == 0


@pytest.mark.parametrize("turn", [0, 100, 200])
def test_an_arc_has_its_arc_to_chord_ratio(round_field, turn):
    mask = cv2.ellipse(
        np.zeros((SIDE, SIDE), np.uint8), (1024, 1024), (800, 800), turn, 0, 120, 1, 14
    )
    row, _ = measure(round_field(SIDE), vessels=mask)
    assert row["vessel_tortuosity"] == pytest.approx((2 * np.pi / 3) / np.sqrt(3), rel=0.01)


def test_a_crossing_is_one_branch_point_and_a_bump_or_a_pinhole_is_none(round_field):
    mask = bar(10) | bar(95)
    mask[1024 + 70 : 1024 + 78, 1024 + 350 : 1024 + 356] = True
    mask[1024 - 72 : 1024 - 68, 1024 - 402 : 1024 - 394] = False
    assert measure(round_field(SIDE), vessels=mask)[0]["vessel_branch_points"] == 1


def test_a_closed_loop_has_its_length(round_field):
    mask = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (1024, 1024), 600, 1, 12)
    row, _ = measure(round_field(SIDE), vessels=mask)
    assert row["vessel_length_density_per_px"] == pytest.approx(4 * 1200 / SIDE**2, rel=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_half_the_size_or_a_mirror_changes_little(round_field, seed):
    def scale_free(mask):
        side = len(mask)
        landmarks = Landmarks(disc=(side / 2, side / 2), disc_diameter=side / 6)
        row, _ = measure(round_field(side), vessels=mask, landmarks=landmarks)
        return {k: v for k, v in row.items() if "vessel" in k and not k.endswith(("px", "um"))}

    mask = tree(seed)
    whole = scale_free(mask)
    assert whole["vessel_branch_points"] >= 12
    assert scale_free(mask[::2, ::2]) == pytest.approx(whole, rel=0.05)
    assert scale_free(mask[:, ::-1]) == pytest.approx(whole, rel=0.05)


def test_without_vessels_amounts_are_zero_and_shapes_blank(round_field):
    row, _ = measure(round_field(64), vessels=np.zeros((64, 64), bool))
    assert row["vessel_density_percent"] == row["vessel_length_density_per_px"] == 0
    assert row["vessel_calibre_px"] is row["vessel_tortuosity"] is None
