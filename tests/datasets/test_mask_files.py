import cv2
import nibabel
import nrrd
import numpy as np
import pytest
from layouts import SHAPE, eye, lesion_map, save, with_palette
from PIL import Image

from retina_monai.datasets.mask_files import mask_content, read_label_map, read_mask
from retina_monai.errors import InputError
from retina_monai.imaging.read import photograph_size
from retina_monai.imaging.write import write_label_map
from retina_monai.tasks import TASKS

MASK = eye(0)[1]["vessels"]
LABELS = lesion_map(eye(0)[1])


def painted(background, colour):
    return np.array([background, colour], np.uint8)[MASK.astype(int)]


@pytest.mark.parametrize(
    ("name", "picture", "options"),
    [
        ("bits.png", MASK, {}),
        ("ones.png", painted(0, 1), {}),
        ("ones.gif", painted(0, 1), {}),
        ("ones_rgb.png", painted((0, 0, 0), (1, 1, 1)), {}),
        ("full.bmp", painted(0, 255), {}),
        ("dark_red.png", painted((0, 0, 0), (100, 0, 0)), {}),
        ("blue.tif", painted((4, 2, 4), (0, 0, 255)), {}),
        ("opaque.png", painted((0, 0, 0, 255), (255, 0, 0, 255)), {}),
        ("layer.png", painted((255, 255, 255, 0), (0, 200, 0, 128)), {}),
        ("black_ink.png", painted((0, 0, 0, 0), (0, 0, 0, 255)), {}),
        ("palette.png", with_palette(MASK, [(0, 0, 0), (128, 0, 0)]), {}),
        ("inverted.gif", with_palette(~MASK, [(255, 255, 255), (4, 2, 4)]), {}),
        ("clear.png", with_palette(MASK, [(255, 255, 255), (0, 0, 200)]), {"transparency": 0}),
        ("deep.png", MASK * np.uint16(65535), {}),
        ("deep_ones.png", MASK.astype(np.uint16), {}),
        ("float.tif", MASK.astype(np.float32), {}),
        ("lossy.jpg", painted(0, 255), {"quality": 90}),
    ],
)
def test_forms_of_a_mask(tmp_path, name, picture, options):
    path = save(tmp_path / name, picture, **options)
    assert np.array_equal(read_mask(path), MASK)
    assert mask_content(path).kind in ("one class", "either")


def test_soft_edges_are_cut_at_half(tmp_path):
    soft = cv2.GaussianBlur(painted((0, 0, 0), (255, 128, 0)), (0, 0), 0.6)
    path = save(tmp_path / "a.png", soft)
    assert np.array_equal(read_mask(path), soft[..., 0] > 127)
    assert mask_content(path).kind == "one class"


@pytest.mark.parametrize("background", [(0, 0, 0), (4, 2, 4), (2, 2, 2)])
def test_empty_mask(tmp_path, background):
    path = save(tmp_path / "a.png", Image.new("RGB", (9, 7), background))
    assert not read_mask(path).any()


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("grey.png", LABELS),
        ("grey.gif", LABELS),
        ("grey_rgb.png", np.dstack([LABELS] * 3)),
        ("palette.png", with_palette(LABELS, np.arange(15).reshape(5, 3) * 17)),
        ("colours.png", np.array([(0, 0, 0), *TASKS["lesions"].colours], np.uint8)[LABELS]),
    ],
)
def test_forms_of_a_lesion_map(tmp_path, name, picture):
    path = save(tmp_path / name, picture)
    assert np.array_equal(read_label_map(path, TASKS["lesions"]), LABELS)
    with pytest.raises(InputError, match="is a label map of lesions"):
        read_mask(path)


@pytest.mark.parametrize("kept", [(), (1,), (2,), (3,), (4,), (1, 2, 3, 4)])
def test_what_segment_writes_is_read_back(tmp_path, kept):
    labels = LABELS * np.isin(LABELS, kept)
    write_label_map(tmp_path / "lesions.png", labels, TASKS["lesions"].colours)
    assert np.array_equal(read_label_map(tmp_path / "lesions.png", TASKS["lesions"]), labels)


@pytest.mark.parametrize("name", ["a.nii.gz", "a.seg.nrrd"])
def test_slice_from_3d_slicer(tmp_path, name):
    path, volume = tmp_path / name, LABELS.T[..., None].astype(np.int16)
    if name.endswith("nrrd"):
        nrrd.write(str(path), volume)
    else:
        nibabel.Nifti1Image(volume, np.diag([-1.0, -1, 1, 1])).to_filename(path)
    assert photograph_size(path) == SHAPE
    assert np.array_equal(read_label_map(path, TASKS["lesions"]), LABELS)


def test_white_mask_is_not_a_map_of_soft_exudates(tmp_path):
    with pytest.raises(InputError, match=r"not a label map of lesions.*0, 255"):
        read_label_map(save(tmp_path / "a.png", MASK), TASKS["lesions"])


def test_label_map_saved_as_jpeg(tmp_path):
    with pytest.raises(InputError, match="save masks as PNG"):
        read_label_map(save(tmp_path / "a.jpg", LABELS, quality=100), TASKS["lesions"])
