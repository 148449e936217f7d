"""A submitted label reaches the task that it is about, and no other."""

import nibabel
import numpy as np
import pytest
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.label.submission import read_submission

BOTH = ["vessels", "lesions"]
NAMES = ["vessels", "hard exudates", "haemorrhages", "microaneurysms", "soft exudates"]
SLICER = [{"name": name, "idx": index} for index, name in enumerate(NAMES, start=1)]


def labels(*values):
    array = np.zeros((20, 30), np.uint8)
    array[2, 3 : 3 + len(values)] = values
    return array


@pytest.fixture
def submit(tmp_path):
    def submit(array, tasks=BOTH, segments=(), orientation=1):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.new("RGB", (30, 20)).save(tmp_path / "eye.jpg", exif=exif)
        if segments:
            path = tmp_path / "label.nii.gz"
            nibabel.save(nibabel.Nifti1Image(array.T[..., None], np.eye(4)), path)
        else:
            Image.fromarray(array).save(path := tmp_path / "label.png")
        found = read_submission(path, tmp_path / "eye.jpg", tasks, segments)
        return {task: array.tolist() for task, array in found.items()}

    return submit


@pytest.mark.parametrize(
    ("sent", "tasks", "segments", "expected"),
    [
        ([255], BOTH, (), {"vessels": [1]}),
        ([1, 3], BOTH, (), {"lesions": [1, 3]}),
        ([1], ["vessels"], (), {"vessels": [1]}),
        ([1], ["lesions"], (), {"lesions": [1]}),
        ([], ["lesions"], (), {"lesions": []}),
        ([1], BOTH, SLICER, {"vessels": [1]}),
        ([2, 5], BOTH, SLICER, {"lesions": [1, 4]}),
        ([1, 4], BOTH, SLICER, {"vessels": [1], "lesions": [0, 3]}),
        ([], BOTH, SLICER, {"lesions": []}),
        ([1], BOTH, [{"name": "ma", "idx": 1}], {"lesions": [3]}),
    ],
)
def test_routing(submit, sent, tasks, segments, expected):
    expected = {task: labels(*values).tolist() for task, values in expected.items()}
    assert submit(labels(*sent), tasks, segments) == expected


def test_a_slice_drawn_on_the_stored_pixels_is_turned_upright(submit):
    found = submit(labels(1, 1), segments=SLICER, orientation=6)
    assert found == {"vessels": np.rot90(labels(1, 1), -1).tolist()}


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (labels(1), {}, "tag=vessels or tag=lesions"),
        (labels(), {"tasks": ["vessels"]}, "empty"),
        (labels(1, 3), {"tasks": ["vessels"]}, "label map of lesions"),
        (labels(255), {"tasks": ["lesions"]}, "not a label map of lesions"),
        (labels(255).T, {}, "20 x 30 pixels"),
        (labels(1), {"segments": [{"name": "Segment_1", "idx": 1}]}, "Segment_1"),
        (labels(6), {"segments": SLICER}, "holds 0, 6"),
    ],
)
def test_what_is_unclear_is_refused(submit, array, options, message):
    with pytest.raises(InputError, match=message):
        submit(array, **options)
