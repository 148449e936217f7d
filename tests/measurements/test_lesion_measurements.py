import numpy as np
import pytest
from skimage.measure import label

from retina_monai.errors import InputError
from retina_monai.measurements import Landmarks, columns, measure
from retina_monai.tasks.lesions import LESION_COLUMNS, find_lesions

SIDE = 1024
EX, HE, MA, SE = 1, 2, 3, 4
RIGHT_EYE = Landmarks(disc=(875, 500), disc_diameter=150, fovea=(500, 500), side="R")
TASKS = ("vessels", "lesions", "landmarks")


def paint(*spots, side=SIDE):
    """A label map of (kind, x, y, radius) discs."""
    ys, xs = np.ogrid[:side, :side]
    label_map = np.zeros((side, side), np.uint8)
    for kind, x, y, radius in spots:
        label_map[(xs - x) ** 2 + (ys - y) ** 2 <= radius**2] = kind
    return label_map


@pytest.mark.parametrize("density", [0.002, 0.02, 0.2, 0.9])
def test_lesions_are_the_8_connected_regions_of_one_kind(density):
    random = np.random.default_rng(0)
    label_map = random.integers(1, 5, (70, 110), np.uint8) * (random.random((70, 110)) < density)
    for value, lesions in enumerate(find_lesions(label_map).values(), start=1):
        expected = np.bincount(label(label_map == value, connectivity=2).ravel())[1:]
        assert sorted(lesions.areas) == sorted(expected)


def test_a_disc_has_its_area_place_and_distances(round_field):
    vessels = np.zeros((SIDE, SIDE), bool)
    vessels[560:570, 100:900] = True
    row, (lesion,) = measure(
        round_field(SIDE),
        vessels=vessels,
        lesions=paint((EX, 600, 500, 25)),
        landmarks=RIGHT_EYE,
        pixel_size_um=10,
    )
    area = np.pi * 25**2
    assert tuple(lesion) == LESION_COLUMNS
    assert [lesion.pop(name) for name in ("kind", "quadrant", "ring")] == ["ex", "nasal", "inner"]
    assert lesion.pop("confidence") is None
    assert lesion == pytest.approx(
        {
            **{"x": 600, "y": 500},
            **{"area_px2": area, "area_dd2": area / 150**2, "area_um2": area * 100},
            **{"fovea_distance_px": 75, "fovea_distance_dd": 0.5, "fovea_distance_um": 750},
            **{"vessel_distance_px": 35, "vessel_distance_dd": 35 / 150, "vessel_distance_um": 350},
        },
        rel=0.002,
    )
    assert row["ex_fovea_distance_dd"] == 0.5
    assert row["ex_count"] == row["ex_nasal_count"] == row["ex_inner_count"] == 1
    assert row["ex_temporal_count"] == row["ex_central_count"] == row["he_count"] == 0
    assert list(row) == columns(TASKS)
    assert {type(value) for value in [*row.values(), *lesion.values()]} <= {
        int,
        float,
        str,
        type(None),
    }


def test_a_lesion_across_rings_counts_once_and_shares_its_area(round_field):
    row, _ = measure(round_field(SIDE), lesions=paint((HE, 500, 500, 100)), landmarks=RIGHT_EYE)
    assert (row["he_central_count"], row["he_inner_count"]) == (1, 0)
    assert row["he_central_area_dd2"] == pytest.approx(np.pi / 9, rel=0.01)
    assert row["he_central_area_px2"] + row["he_inner_area_px2"] == row["he_area_px2"]
    assert row["ex_fovea_distance_dd"] is None


def test_mirroring_keeps_nasal_and_temporal(round_field):
    label_map = paint((HE, 700, 520, 9), (MA, 300, 480, 3), (EX, 520, 200, 9), (SE, 480, 900, 20))
    left_eye = Landmarks((SIDE - 1 - 875, 500), 150, (SIDE - 1 - 500, 500), "L")
    row, table = measure(round_field(SIDE), lesions=label_map, landmarks=RIGHT_EYE)
    mirrored, _ = measure(round_field(SIDE), lesions=label_map[:, ::-1], landmarks=left_eye)
    assert [(lesion["quadrant"], lesion["ring"]) for lesion in table] == [
        ("superior", "periphery"),
        ("nasal", "outer"),
        ("temporal", "outer"),
        ("inferior", "periphery"),
    ]
    assert {name for name in row if row[name] != mirrored[name]} == {"side", "disc_x", "fovea_x"}


def test_a_region_mostly_outside_the_frame_is_blank(round_field):
    disc_centred = Landmarks(disc=(512, 512), disc_diameter=170, fovea=(87, 512), side="R")
    row, _ = measure(round_field(SIDE), lesions=paint(), landmarks=disc_centred)
    assert row["he_temporal_count"] is row["he_temporal_area_dd2"] is None
    assert row["he_nasal_count"] == row["he_central_count"] == 0


@pytest.mark.parametrize("fovea", [None, (-50.0, 500.0), (5.0, 5.0)])
def test_without_a_fovea_in_the_field_regions_are_blank(round_field, fovea):
    landmarks = Landmarks((512, 512), 150, fovea, None)
    row, (lesion,) = measure(
        round_field(SIDE), lesions=paint((EX, 99, 512, 5)), landmarks=landmarks
    )
    assert row["fovea_x"] is row["ex_fovea_distance_px"] is row["ex_inner_count"] is None
    assert lesion["quadrant"] is lesion["ring"] is None
    assert row["ex_area_dd2"] == 81 / 150**2


def test_burden_is_zero_when_clean_scale_free_and_capped_per_lesion(round_field):
    def burden(*spots, side=SIDE):
        return measure(round_field(side), lesions=paint(*spots, side=side))[0]["lesion_burden"]

    assert burden() == 0
    assert burden((HE, 500, 500, 200)) == 1
    assert burden((HE, 500, 500, 20), (EX, 300, 300, 6)) == 2
    assert burden((MA, 500, 500, 8), side=2048) == pytest.approx(16 / 20.48, rel=0.02)
    assert burden((MA, 250, 250, 4)) == pytest.approx(16 / 20.48, rel=0.02)


def test_unreliable_classes_are_blank_and_never_an_all_clear(round_field):
    def run(*spots):
        vessels = np.ones((SIDE, SIDE), bool)
        return measure(
            round_field(SIDE), vessels=vessels, lesions=paint(*spots), unreliable={"ma", "vessels"}
        )

    row, table = run((MA, 300, 300, 3), (HE, 500, 500, 20))
    assert row["ma_count"] is row["vessel_density_percent"] is None
    assert (row["he_count"], row["lesion_burden"], len(table)) == (1, 1, 1)
    assert run((MA, 300, 300, 3))[0]["lesion_burden"] is None


@pytest.mark.parametrize("size", [0.013, 0, -13, 500, float("nan")])
def test_an_implausible_scale_is_refused_naming_the_unit(round_field, size):
    with pytest.raises(InputError, match=f"{size:g} micrometres.*about 13 "):
        measure(round_field(SIDE), pixel_size_um=size)


def test_columns_follow_the_tasks():
    assert columns([]) == ["lesion_burden", "disc_x", "disc_y", "fovea_x", "fovea_y", "quality"]
    assert columns(TASKS)[:6] == columns([])
    assert "ex_count" not in columns(["vessels", "landmarks"])
