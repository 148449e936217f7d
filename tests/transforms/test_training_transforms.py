import numpy as np
import pytest
import torch
from layouts import write_idrid_graded
from monai.transforms import Compose

from retina_monai.datasets import find_records
from retina_monai.transforms import (
    LoadRecordd,
    RandCamerad,
    RandStretchHistogramd,
    RandWarpedCropd,
    ToNetworkInputd,
)


def sample():
    """A bright square that is also the label."""
    label = np.zeros((1, 200, 300), np.uint8)
    label[0, 40:60, 230:250] = 255
    image = np.repeat(128 + label[0, ..., None] // 2, 3, axis=2)
    anchors = [np.array([[240, 50]])]
    return {"image": image, "label": label, "known": np.array([True]), "anchors": anchors}


@pytest.mark.parametrize("seed", range(10))
def test_a_focused_crop_holds_its_lesion_and_keeps_the_label_on_it(seed):
    crop = RandWarpedCropd(size=128, zoom=(0.8, 1.25), focus=1.0).set_random_state(seed)(sample())
    marked, bright = crop["label"][0] > 127, crop["image"][..., 0] > 191
    assert 400 * 0.6 < marked.sum() < 400 * 1.6
    assert (marked ^ bright).sum() < 0.05 * marked.sum()


def test_without_augmentation_a_crop_is_the_middle():
    crop = RandWarpedCropd(size=200, degrees=(0, 0), spread=0)(sample())["image"]
    middle = sample()["image"][:, 50:250]
    assert np.array_equal(crop, middle) or np.array_equal(crop, middle[:, ::-1])


def test_transforms_work_on_the_keys_that_they_are_given():
    usual = sample()
    named = {"eye": usual["image"], "truth": usual["label"], "known": usual["known"]}
    named["anchors"] = usual["anchors"]

    def through(data, image, label):
        steps = [
            RandWarpedCropd(image, label, size=64),
            RandCamerad(image),
            RandStretchHistogramd(image, prob=1),
            ToNetworkInputd(image, label),
        ]
        result = Compose(steps).set_random_state(0)(data)
        return result[image], result[label]

    torch.testing.assert_close(through(named, "eye", "truth"), through(usual, "image", "label"))


@pytest.mark.parametrize("transform", [RandCamerad(prob=1), RandStretchHistogramd(prob=1)])
def test_intensity_changes_repeat_with_their_seed_and_spare_the_cache(transform):
    data = sample()
    first, second = (transform.set_random_state(3)(data)["image"] for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(data["image"], sample()["image"])
    assert first.dtype == np.uint8
    assert (first != data["image"]).any()


def test_points_become_discs_and_unlabelled_classes_minus_one(tmp_path):
    write_idrid_graded(tmp_path)
    record = find_records(tmp_path, ["fovea"])[0]
    loaded = LoadRecordd(["disc", "fovea"], 200, "flatten")({"record": record})
    label = ToNetworkInputd()(loaded)["label"]
    assert (label[0] == -1).all()
    assert label[1].sum() == pytest.approx(np.pi * 8**2, rel=0.02)


def test_an_aperture_hides_the_corners_from_image_and_label():
    full = {"image": np.zeros((99, 99, 3), np.uint8), "label": np.ones((1, 99, 99), np.uint8)}
    crop = RandWarpedCropd(size=64, spread=0, aperture=1.0)({**sample(), **full})
    assert crop["label"].sum() == pytest.approx(np.pi * 32**2, rel=0.01)
    np.testing.assert_array_equal(crop["image"][..., 0] == 128, crop["label"][0] == 0)
