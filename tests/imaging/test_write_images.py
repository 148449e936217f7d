import cv2
import nibabel
import numpy as np
import pytest
from PIL import Image

from retina_monai.atomic import atomic, write_bytes
from retina_monai.imaging import write

COLOURS = [(255, 0, 0), (0, 255, 0), (0, 0, 255), (9, 9, 9)]


def test_atomic_leaves_the_old_file_and_no_other_after_an_error(tmp_path):
    path = tmp_path / "new folder/mask.nii.gz"
    write_bytes(path, b"old")
    with pytest.raises(KeyboardInterrupt), atomic(path) as temporary:
        assert temporary.name.endswith(".nii.gz")
        temporary.write_bytes(b"half")
        raise KeyboardInterrupt
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


@pytest.mark.parametrize("width", [1, 2, 7, 8, 9, 250, 333])
@pytest.mark.parametrize("order", ["C", "F"])
def test_masks_of_any_width_come_back_exactly_in_two_readers(tmp_path, width, order):
    labels = np.random.default_rng(width).integers(0, 5, (11, width), np.uint8).copy(order)
    mask, label_map = tmp_path / "mask.png", tmp_path / "labels.png"
    write.write_mask(mask, labels > 2)
    write.write_label_map(label_map, labels, COLOURS)

    assert np.array_equal(Image.open(mask), labels > 2)
    assert np.array_equal(cv2.imread(str(mask), cv2.IMREAD_UNCHANGED), (labels > 2) * 255)
    assert Image.open(label_map).mode == "P"
    assert np.array_equal(Image.open(label_map), labels)
    coloured = np.array([(0, 0, 0), *COLOURS])[labels]
    assert np.array_equal(cv2.imread(str(label_map))[..., ::-1], coloured)


def test_a_label_without_a_colour_is_refused(tmp_path):
    with pytest.raises(ValueError, match="up to 5"):
        write.write_label_map(tmp_path / "labels.png", np.full((2, 2), 5, np.uint8), COLOURS)


def test_probabilities_use_all_sixteen_bits(tmp_path):
    write.write_probability(tmp_path / "p.png", np.float32([[-0.1, 0, 0.25], [1e-4, 1, 1.1]]))
    assert np.array(Image.open(tmp_path / "p.png")).tolist() == [[0, 0, 16384], [7, 65535, 65535]]


def test_jpeg_keeps_the_order_of_colours(tmp_path):
    write.write_jpeg(tmp_path / "眼.jpg", np.full((8, 9, 3), (200, 90, 10), np.uint8))
    assert Image.open(tmp_path / "眼.jpg").getpixel((3, 3)) == pytest.approx((200, 90, 10), abs=3)


def test_nifti_is_indexed_by_x_then_y(tmp_path):
    mask = np.zeros((3, 5), bool)
    mask[1, 4] = True
    write.write_nifti(tmp_path / "mask.nii.gz", mask, pixel_size_um=4)
    image = nibabel.load(tmp_path / "mask.nii.gz")
    assert np.argwhere(image.get_fdata()).tolist() == [[4, 1]]
    assert image.affine @ [4, 1, 0, 1] == pytest.approx([-0.016, -0.004, 0, 1])
