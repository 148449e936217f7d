import cv2
import numpy as np
import pytest

from retina_monai.datasets.demo import builtin_photograph
from retina_monai.errors import InputError
from retina_monai.imaging.enhance import NEUTRAL
from retina_monai.imaging.field import find_field
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.preprocessing import Preprocessing
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.tiles import predict_picture


def disc(shape, centre, radius, surround=0, colour=(180, 90, 40)):
    pixels = np.full((*shape, 3), surround, np.uint8)
    return cv2.circle(pixels, centre, radius, colour, -1)


@pytest.fixture(scope="module")
def retina():
    return read_photograph(builtin_photograph()).pixels[150:-150]


@pytest.mark.parametrize("seed", range(12))
def test_a_circle_is_found_on_any_surround_even_when_cut_off(seed):
    random = np.random.default_rng(seed)
    radius = int(random.integers(200, 700))
    shape = (int(radius * random.uniform(1.5, 2.4)), int(radius * random.uniform(2.1, 3.6)))
    centre = (shape[1] // 2 + int(random.integers(-9, 9)), shape[0] // 2)
    pixels = disc(shape, centre, radius, surround=(0, 128, 255)[seed % 3])

    field = find_field(pixels)

    assert field.diameter == pytest.approx(2 * radius, rel=0.01)
    assert field.centre == pytest.approx(centre, abs=0.01 * radius)
    truth = pixels[..., 0] == 180
    assert (field.mask() ^ truth).sum() < 0.015 * truth.sum()


def test_a_caption_and_a_notch_are_not_part_of_the_field():
    pixels = disc((900, 1200), (600, 450), 430)
    cv2.putText(pixels, "OD 2020", (10, 50), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (255, 255, 255), 4)
    cv2.circle(pixels, (905, 145), 35, (180, 90, 40), -1)
    field = find_field(pixels)
    assert field.diameter == pytest.approx(860, rel=0.01)
    assert not field.mask()[:80, :250].any()


def test_a_dark_field_is_found():
    field = find_field(disc((600, 800), (400, 300), 280, surround=1, colour=(14, 6, 2)))
    assert field.diameter == pytest.approx(560, rel=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (300, 400)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (180, 90, 40)])
def test_without_a_surround_the_field_is_the_frame(shape, colour):
    field = find_field(np.full((*shape, 3), colour, np.uint8))
    assert field.box == (0, 0, shape[1], shape[0])


@pytest.mark.parametrize("enhancement", ["clahe", "flatten", "standardise", "none"])
@pytest.mark.parametrize("bar", [0, 128, 255])
def test_bars_do_not_change_what_the_network_sees(retina, enhancement, bar):
    prepare = Preprocessing(512, enhancement)
    barred = np.pad(retina, ((31, 70), (403, 250), (0, 0)), constant_values=bar)
    plain_picture, _ = prepare(retina, find_field(retina))
    barred_picture, _ = prepare(barred, find_field(barred))
    np.testing.assert_array_equal(barred_picture, plain_picture)


def test_flattening_cancels_exposure_and_blanks_the_surround(retina):
    prepare, field = Preprocessing(512, "flatten"), find_field(retina)
    bright, grid = prepare(retina, field)
    dark, _ = prepare(np.rint(retina * 0.4).astype(np.uint8), field)
    assert np.abs(bright.astype(int) - dark).mean() < 1
    assert bright[grid.inside].std() > 5
    assert (bright[~grid.inside] == NEUTRAL).all()


def test_an_unknown_enhancement_is_named():
    with pytest.raises(InputError, match="'clahee'"):
        Preprocessing(512, "clahee")


@pytest.mark.parametrize("diameter", [256, 500, 1100])
def test_a_spot_comes_back_from_the_grid_where_it_was(diameter):
    grid = Grid(find_field(disc((620, 1000), (540, 300), 350)), diameter)
    spot = cv2.circle(np.zeros((620, 1000), np.uint8), (701, 133), 12, 255, -1)
    on_grid = grid.to_grid(spot).astype(np.float32)

    def centroid(values):
        moments = cv2.moments(values)
        return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]

    assert centroid(grid.to_photograph(on_grid)) == pytest.approx((701, 133), abs=0.1)
    assert grid.point_to_photograph(*centroid(on_grid)) == pytest.approx((701, 133), abs=0.1)


def test_sampling_agrees_with_resizing():
    random = np.random.default_rng(0)
    grid = Grid(find_field(disc((620, 1000), (540, 300), 350)), 200)
    values = random.random(grid.shape, np.float32)
    left, top, right, bottom = grid.field.box
    xs, ys = random.integers(left, right, 5000), random.integers(top, bottom, 5000)
    expected = grid.to_photograph(values)[ys, xs]
    np.testing.assert_allclose(grid.sample(values, xs, ys), expected, atol=1e-4)


@pytest.mark.parametrize("tile", [None, 32, 64, 300])
@pytest.mark.parametrize("shape", [(64, 64), (65, 191), (20, 130)])
def test_tiles_put_every_pixel_back(tile, shape):
    picture = np.random.default_rng(0).integers(0, 255, (*shape, 3), np.uint8)

    def identity(part):
        assert part.shape[:2] == (tile, tile) if tile else not any(np.mod(part.shape[:2], 32))
        return part.transpose(2, 0, 1).astype(np.float32)

    maps = predict_picture(picture, identity, tile)
    np.testing.assert_array_equal(maps, picture.transpose(2, 0, 1))


@pytest.mark.parametrize("diameter", [40, 97, 150, 260, 500])
def test_shrinking_keeps_a_thin_line_s_area_and_place(diameter):
    grid = Grid(find_field(np.zeros((601, 803, 3), np.uint8)), diameter)
    mask = cv2.line(np.zeros((601, 803), np.uint8), (100, 90), (700, 520), 255, 2)
    small = grid.to_grid(mask)
    assert small.sum() * mask.size / small.size == pytest.approx(mask.sum(), rel=0.03)
    before, after = (cv2.moments(array) for array in (mask, small))
    centre = grid.point_to_photograph(after["m10"] / after["m00"], after["m01"] / after["m00"])
    expected = before["m10"] / before["m00"], before["m01"] / before["m00"]
    assert centre == pytest.approx(expected, abs=0.15 / grid.scale)


@pytest.mark.parametrize("size", [(900, 600), (500, 900), (700, 640)])
@pytest.mark.parametrize("surround", [(0, 0, 0), (70, 35, 25), (20, 40, 140)])
def test_a_squashed_field_is_round_on_the_grid(size, surround):
    pixels = np.full((1000, 1000, 3), surround, np.uint8)
    cv2.circle(pixels, (500, 500), 480, (190, 90, 40), -1)
    field = find_field(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    assert field.squash == pytest.approx(size[0] / size[1], rel=0.01)
    assert field.diameter == pytest.approx(0.96 * np.sqrt(np.prod(size)), rel=0.01)
    assert Grid(field, 300).shape == pytest.approx((300, 300), abs=3)


@pytest.mark.parametrize("depth", [60, 150, 300])
def test_an_eyelid_is_no_squash(depth):
    pixels = cv2.circle(np.zeros((1000, 1000, 3), np.uint8), (500, 500), 480, (190, 90, 40), -1)
    pixels &= cv2.circle(np.zeros_like(pixels), (500, 720 + depth), 700, (255, 255, 255), -1)
    assert find_field(pixels).squash == 1
