from pathlib import Path

import cv2
import numpy as np
import pytest

from retina_monai.datasets import find_records
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.imaging.field import find_field
from retina_monai.imaging.quality import (
    SMALLEST_FIELD_FOR_MICROANEURYSMS,
    Detail,
    Doubt,
    assess,
    verdict,
)
from retina_monai.imaging.read import read_photograph

RETINA = read_photograph(builtin_photograph()).pixels
INSIDE = find_field(RETINA).mask()[..., None]
SAMPLES = [
    path
    for path in sorted(builtin_photograph().parent.iterdir())
    if path.suffix in (".png", ".jpg", ".gif") and path != builtin_photograph()
]
NOISE = np.random.default_rng(0).integers(0, 256, RETINA.shape, np.uint8)


def judge(pixels):
    pixels = np.ascontiguousarray(pixels)
    return verdict(assess(pixels, find_field(pixels)))


def toned(gain, offset=0):
    table = np.arange(256)[:, None] * np.broadcast_to(gain, 3) + offset
    return cv2.LUT(RETINA, table.clip(0, 255).astype(np.uint8)[None]) * INSIDE


def resized(side):
    return cv2.resize(RETINA, (side, side), interpolation=cv2.INTER_AREA)


def blurred(sigma):
    return cv2.GaussianBlur(RETINA, (0, 0), sigma)


USABLE = {
    "as it is": lambda: RETINA,
    "large": lambda: cv2.resize(RETINA, (3000, 3000), interpolation=cv2.INTER_CUBIC),
    "wide bars": lambda: np.pad(RETINA, ((0, 0), (700, 700), (0, 0))),
    "cut at top and bottom": lambda: RETINA[200:-200],
    "a shadow at the rim": lambda: RETINA * (np.arange(1411) > 150)[:, None],
    "pale, on brownish bars": lambda: cv2.max(
        np.pad(toned([0.3, 0.5, 0.5], [80, 90, 110]), ((0, 0), (700, 700), (0, 0))), (20, 8, 4, 0)
    ),
    "white surround": lambda: np.where(INSIDE, RETINA, np.uint8(255)),
    "caption": lambda: cv2.putText(RETINA.copy(), "OS 17", (9, 60), 0, 2, (255, 255, 255), 4),
    "dark": lambda: toned(0.2),
    "greenish": lambda: toned([0.5, 1.3, 1]),
    "bluish": lambda: toned([0.6, 0.9, 1], [0, 10, 70]),
    "pale and hazy": lambda: toned(0.5, 110),
    "noisy": lambda: cv2.add(RETINA, NOISE // 12 * INSIDE),
}

UNUSABLE = {
    "black": (lambda: RETINA * 0, "blank"),
    "white": (lambda: RETINA * 0 + 255, "blank"),
    "orange disc": (lambda: toned(0, [200, 90, 40]), "blank"),
    "one pixel": (lambda: RETINA[700:701, 700:701], "no field"),
    "a strip": (lambda: RETINA[700:703], "no field"),
    "noise": (lambda: NOISE, "not look like a fundus"),
    "noise in a circle": (lambda: NOISE * INSIDE, "vessels are visible"),
    "grey": (lambda: RETINA[..., [1, 1, 1]], "not a colour photograph"),
    "angiogram": (lambda: (255 - RETINA[..., [1, 1, 1]]) * INSIDE, "not a colour photograph"),
    "green only": (lambda: toned([0, 1, 0]), "false colour"),
    "red and green lasers": (lambda: toned([0.5, 1.3, 0]), "false colour"),
    "channels swapped": (lambda: RETINA[..., ::-1], "BGR"),
    "blurred": (lambda: blurred(10), "blurred"),
    "very blurred": (lambda: blurred(30), "blurred"),
    "blurred and noisy": (lambda: cv2.add(blurred(14), NOISE // 16 * INSIDE), "blurred|vessels"),
    "too dark": (lambda: toned(0.1), "too dark"),
    "blacked out": (lambda: toned(0.03), "too dark"),
    "half blacked out": (lambda: RETINA * (np.arange(1411) < 700)[:, None], "cut off"),
    "a third in shadow": (lambda: RETINA * (np.arange(1411) > 500)[:, None], "black"),
    "an eyelid": (lambda: (RETINA * (np.arange(1411) > 450)[:, None, None])[150:-150], "black"),
    "burnt out": (lambda: toned(3), "burnt out"),
    "a crop": (lambda: RETINA[300:-300, 300:-300], "no round field"),
    "both eyes": (lambda: np.hstack([RETINA, toned(0.7)[:, ::-1]]), "several photographs"),
    "a thumbnail": (lambda: resized(150), "too small"),
}


@pytest.mark.parametrize("name", USABLE)
def test_usable_photographs_are_ok(name):
    assert judge(USABLE[name]()) == Doubt("", status="ok")


@pytest.mark.parametrize("name", UNUSABLE)
def test_unusable_pictures_get_a_reason_and_no_counts(name):
    make, reasons = UNUSABLE[name]
    assessment = judge(make())
    assert assessment.status != "ok"
    assert any(reason in assessment.message for reason in reasons.split("|"))
    assert assessment.detail == Detail.NONE


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_everyday_pictures_are_not_ok_even_when_large(path):
    pixels = read_photograph(path).pixels
    scale = 1000 / max(pixels.shape)
    for picture in (pixels, cv2.resize(pixels, None, fx=scale, fy=scale)):
        assessment = judge(picture)
        assert assessment.status != "ok"
        assert assessment.detail == Detail.NONE


def test_small_photograph_loses_only_its_microaneurysms():
    assessment = judge(resized(SMALLEST_FIELD_FOR_MICROANEURYSMS - 20))
    assert (assessment.status, assessment.detail) == ("warning", Detail.COARSE)
    assert "too small for microaneurysms" in assessment.message


def test_real_photographs_are_ok():
    folder = Path(__file__).parents[2] / "data" / "CHASE_DB1"
    if not folder.is_dir():
        pytest.skip("data/CHASE_DB1 is not here")
    records = find_records(folder, [])
    assert {judge(read_photograph(record.image).pixels).status for record in records} == {"ok"}
