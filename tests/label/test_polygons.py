import cv2
import numpy as np
import pytest

from retina_monai.errors import InputError
from retina_monai.label.polygons import fill_polygons, read_asap, trace_polygons


def test_one_pixel_is_a_square():
    mask = np.zeros((5, 9), bool)
    mask[1, 6] = True
    (square,) = trace_polygons(mask)
    assert sorted(square.tolist()) == [[6, 1], [6, 2], [7, 1], [7, 2]]


@pytest.mark.parametrize("seed", range(30))
def test_any_mask_comes_back_whole_with_a_polygon_for_each_region(seed):
    random = np.random.default_rng(seed)
    mask = random.random(random.integers(1, 40, 2)) < seed / 29
    polygons = trace_polygons(mask)
    assert len(polygons) == cv2.connectedComponents(mask.astype(np.uint8))[0] - 1
    np.testing.assert_array_equal(fill_polygons(polygons, mask.shape), mask)


def test_a_slanted_polygon_that_leaves_the_frame_is_filled_by_centres():
    triangle = np.array([[-10, -10], [16.2, -10], [-10, 16.2]])
    rows, columns = np.indices((5, 8))
    np.testing.assert_array_equal(fill_polygons([triangle], (5, 8)), rows + columns + 1 < 6.2)


def from_qupath(folder, kind, points):
    corners = "".join(f'<Coordinate X="{x}" Y="{y}"/>' for x, y in points)
    (path := folder / "a.xml").write_text(
        f'<A><Annotation Name="ex" Type="{kind}">{corners}</Annotation></A>'
    )
    return fill_polygons(read_asap(path)["ex"], (100, 100))


def test_qupaths_shapes_are_what_their_type_says(tmp_path):
    ellipse = from_qupath(tmp_path, "Ellipse", [(50, 30), (90, 50), (50, 70), (10, 50)])
    assert ellipse.sum() == pytest.approx(np.pi * 40 * 20, rel=0.01)

    squares = [(0, 40), (10, 20), (60, 70)]  # an outline, its hole, and a second piece
    rings = [corner for a, b in squares for corner in ((a, a), (b, a), (b, b), (a, b), (a, a))]
    assert from_qupath(tmp_path, "Geometry", rings).sum() == 40**2 - 10**2 + 10**2
    with pytest.raises(InputError, match="a Polyline has no area"):
        from_qupath(tmp_path, "Polyline", [(0, 0), (50, 0), (50, 50)])
