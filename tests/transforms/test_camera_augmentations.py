"""Augmentations that stand in for other cameras."""

import cv2
import numpy as np
import pytest

from retina_monai.imaging.enhance import NEUTRAL
from retina_monai.transforms import RandDistractorsd, RandRecaptured, RandRimd, RandTransplantd
from retina_monai.transforms.visibility import drop_erased

SIDE = 128
FIELD = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (64, 64), 60, 1, -1) > 0


def crop(seed=0, lesion_radius=0, contrast=-60):
    """Grainy retina in a neutral surround, with a round lesion in the first of two classes."""
    label = np.zeros((2, SIDE, SIDE), np.uint8)
    if lesion_radius:
        cv2.circle(label[0], (50, 70), lesion_radius, 255, -1)
    grain = np.random.default_rng(seed).normal(0, 3, (SIDE, SIDE, 3))
    image = NEUTRAL + (grain + contrast * (label[0, ..., None] > 0)) * FIELD[..., None]
    marked = bool(lesion_radius)
    return {
        "image": image.round().astype(np.uint8),
        "label": label,
        "drawn": marked,
        "healthy": not marked,
    }


@pytest.mark.parametrize(
    "transform",
    [
        RandDistractorsd("image", prob=1),
        RandRecaptured("image", "label", 2, prob=1),
        RandRimd("image", diameter=400, prob=1),
    ],
    ids=lambda transform: type(transform).__name__,
)
def test_the_retina_changes_but_not_the_surround_the_label_or_the_cache(transform):
    data, changed = crop(lesion_radius=12), 0
    for seed in range(20):
        first, second = (transform.set_random_state(seed)(data) for _ in range(2))
        np.testing.assert_array_equal(first["image"], second["image"])
        np.testing.assert_array_equal(first["label"], data["label"])
        assert first["image"].dtype == np.uint8
        assert (first["image"][[0, 0, -1, -1], [0, -1, 0, -1]] == NEUTRAL).all()
        changed += (first["image"] != data["image"]).any()
    assert changed >= 16  # A speck or a word may fall outside the field.
    np.testing.assert_array_equal(data["image"], crop(lesion_radius=12)["image"])


@pytest.mark.parametrize("seed", range(10))
def test_a_recaptured_crop_is_still_corrected_and_keeps_a_lesions_contrast(seed):
    data = crop(lesion_radius=12)
    green = RandRecaptured("image", prob=1).set_random_state(seed)(data)["image"][..., 1]
    lesion = data["label"][0] > 0
    assert np.median(green[FIELD & ~lesion]) == pytest.approx(NEUTRAL, abs=8)
    assert -75 < np.median(green[lesion]) - NEUTRAL < -25


def test_a_healthy_crop_gets_a_drawn_lesion_with_its_label():
    transplant = RandTransplantd("image", "label", classes=2, prob=1).set_random_state(0)
    donor, host = crop(1, lesion_radius=8), crop(2)
    assert not transplant(host)["label"].any()
    np.testing.assert_array_equal(transplant(donor)["image"], donor["image"])
    moved = transplant(host)
    np.testing.assert_array_equal(moved["label"], donor["label"])
    change = moved["image"].astype(int) - host["image"]
    assert -90 < change[donor["label"][0] > 0].mean() < -35
    assert not change[:, 80:].any()


def test_model_labelled_lesions_are_not_moved_and_a_new_seed_forgets_the_donors():
    transplant = RandTransplantd("image", "label", classes=2, prob=1)
    transplant(crop(1, lesion_radius=8) | {"drawn": False})
    assert not transplant(crop(2))["label"].any()
    transplant(crop(1, lesion_radius=8))
    assert not transplant.set_random_state(0)(crop(2))["label"].any()


@pytest.mark.parametrize(
    ("radius", "contrast", "kept"), [(2, -50, True), (2, 0, False), (12, 0, True)]
)
def test_only_a_small_lesion_that_no_longer_shows_leaves_the_label(radius, contrast, kept):
    before, after = crop(0, radius), crop(0, radius, contrast)
    drop_erased(after["label"], before["image"], after["image"])
    assert after["label"].any() == kept
