from types import SimpleNamespace

import numpy as np
import pytest

from retina_monai.geometry.landmarks import Landmarks, locate_landmarks
from retina_monai.imaging.grid import Grid

CLASSES = ("disc", "disc_centre", "fovea")


@pytest.fixture
def locate(round_field):
    """Locates landmarks in maps of (x, y, radius, peak) blobs, given for a 1024 px photograph."""

    def run(**blobs):
        grid = Grid(round_field(1024), 256)
        ys, xs = np.mgrid[:256, :256] * 4 + 1.5
        maps = np.zeros((3, 256, 256), np.float32)
        for name, spots in blobs.items():
            for x, y, radius, peak in spots:
                edge = np.clip(0.5 + (radius - np.hypot(xs - x, ys - y)) / 16, 0, 1)
                maps[CLASSES.index(name)] += peak * edge
        thresholds = dict.fromkeys(CLASSES, 0.5)
        return locate_landmarks(
            SimpleNamespace(classes=CLASSES, grid=grid, maps=maps, thresholds=thresholds)
        )

    return run


@pytest.mark.parametrize(("disc_x", "side"), [(850.3, "R"), (170.8, "L")])
def test_the_strongest_blobs_and_the_disc_at_its_centre_win(locate, disc_x, side):
    found = locate(
        disc=[(disc_x, 480, 75, 1), (512, 200, 110, 1)],
        disc_centre=[(disc_x, 480, 40, 1), (512, 200, 45, 0.6)],
        fovea=[(400, 250, 20, 1), (511, 530.6, 40, 0.9)],
    )
    assert found.disc == pytest.approx((disc_x, 480), abs=0.5)
    assert found.fovea == pytest.approx((511, 530.6), abs=0.5)
    assert found.disc_diameter == pytest.approx(150, rel=0.01)
    assert (found.side, found.message) == (side, "")


def test_nothing_above_the_threshold_is_none(locate):
    found = locate(disc=[(512, 512, 75, 1)], fovea=[(300, 512, 40, 0.4)])
    assert found == Landmarks()
    assert found.message == "optic disc and fovea outside the frame or not found"


def test_a_far_region_gives_no_diameter_and_a_fovea_below_no_side(locate):
    found = locate(
        disc=[(200, 512, 75, 1)], disc_centre=[(600, 300, 40, 1)], fovea=[(620, 700, 40, 1)]
    )
    assert found.disc_diameter is found.side is None


def test_a_disc_cut_by_the_edge_keeps_its_diameter(locate):
    found = locate(disc=[(1000, 512, 75, 1)], disc_centre=[(1000, 512, 40, 1)])
    assert found.disc_diameter == pytest.approx(150, rel=0.03)


@pytest.mark.parametrize(
    ("fovea", "side"),
    [((900, 560, 40, 0.2), "L"), ((560, 900, 40, 0.2), None), ((600, 512, 40, 1), None)],
    ids=["faint and beside the disc", "faint and below it", "on its edge"],
)
def test_anatomy_decides_on_a_doubtful_fovea(locate, fovea, side):
    found = locate(disc_centre=[(512, 512, 40, 1)], fovea=[fovea])
    assert found.side == side
    assert (found.fovea is None) == (side is None)


@pytest.mark.parametrize(("radius", "fovea"), [(20, []), (40, [(900, 512, 40, 1)])])
def test_a_scrap_of_the_disc_gives_no_unit(locate, radius, fovea):
    found = locate(disc=[(512, 512, radius, 1)], disc_centre=[(512, 512, 40, 1)], fovea=fovea)
    assert found.disc is not None
    assert found.disc_diameter is None
