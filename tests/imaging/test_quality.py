from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest

from retina_monai import Segmenter
from retina_monai.datasets import find_records
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.geometry.arcades import beside_vessels
from retina_monai.imaging.field import find_field
from retina_monai.imaging.quality import (
    SMALLEST_FIELD_FOR_MICROANEURYSMS,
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


@cache
def segmenter(models):
    return Segmenter(models)


def judge(pixels, models="vessels"):
    return segmenter(models).segment(np.ascontiguousarray(pixels))


def is_blank(result):
    return result.status != "ok" and result.measurements["vessel_density_percent"] is None


def toned(gain, offset=0):
    table = np.arange(256)[:, None] * np.broadcast_to(gain, 3) + offset
    return cv2.LUT(RETINA, table.clip(0, 255).astype(np.uint8)[None]) * INSIDE


def resized(side):
    return cv2.resize(RETINA, (side, side), interpolation=cv2.INTER_AREA)


def blurred(sigma):
    return cv2.GaussianBlur(RETINA, (0, 0), sigma)


def wide_field():
    """The eye in the middle of a field 2.3 times as wide, whose periphery is its own, mirrored."""
    arcade = np.pad(RETINA[60:330, 450:950], ((1490, 1490), (1375, 1375), (0, 0)), "symmetric")
    core = cv2.erode(INSIDE.view(np.uint8), np.ones((61, 61), np.uint8))[..., None] > 0
    np.copyto(arcade[920:2331, 920:2331], RETINA, where=core)
    return arcade * cv2.circle(np.zeros((3250, 3250, 1), np.uint8), (1625, 1625), 1620, 1, -1)


USABLE = {
    "as it is": lambda: RETINA,
    "large": lambda: cv2.resize(RETINA, (3000, 3000), interpolation=cv2.INTER_CUBIC),
    "wide bars": lambda: np.pad(RETINA, ((0, 0), (700, 700), (0, 0))),
    "cut at top and bottom": lambda: RETINA[200:-200],
    "a shadow at the rim": lambda: RETINA * (np.arange(1411) > 150)[:, None],
    "pale, on brownish bars": lambda: cv2.max(
        np.pad(toned([0.6, 0.8, 0.8], [40, 30, 40]), ((0, 0), (700, 700), (0, 0))), (20, 8, 4, 0)
    ),
    "white surround": lambda: np.where(INSIDE, RETINA, np.uint8(255)),
    "caption": lambda: cv2.putText(RETINA.copy(), "OS 17", (9, 60), 0, 2, (255, 255, 255), 4),
    "dark": lambda: toned(0.2),
    "greenish": lambda: toned([0.5, 1.3, 1]),
    "bluish": lambda: toned([0.6, 0.9, 1], [0, 10, 70]),
    "pale": lambda: toned(0.8, 35),
    "brown surround": lambda: np.where(INSIDE, RETINA, np.uint8([70, 35, 25])),
    "squashed": lambda: cv2.resize(RETINA, (1000, 1411), interpolation=cv2.INTER_AREA),
    "rectangular": lambda: RETINA[330:-330, 110:-110],
    "a quarter turn": lambda: np.rot90(RETINA),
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
    "a crop": (lambda: RETINA[300:-300, 300:-300], "scale"),
    "both eyes": (lambda: np.hstack([RETINA, toned(0.7)[:, ::-1]]), "several photographs"),
    "compressed hard": (
        lambda: cv2.imdecode(cv2.imencode(".jpg", RETINA, [1, 12])[1], 1),
        "compressed",
    ),
    "a wide field": (lambda: wide_field(), "wide field|scale"),
    "under a veil": (lambda: toned(0.5, 110), "hazy"),
    "a thumbnail": (lambda: resized(150), "too small"),
}


@pytest.mark.parametrize("name", USABLE)
def test_usable_photographs_are_ok(name):
    result = judge(USABLE[name]())
    assert (result.status, result.message) == ("ok", "")


@pytest.mark.parametrize("name", UNUSABLE)
def test_unusable_pictures_get_a_reason_and_no_counts(name):
    make, reasons = UNUSABLE[name]
    result = judge(make())
    assert is_blank(result)
    assert any(reason in result.message for reason in reasons.split("|"))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_everyday_pictures_are_not_ok_even_when_large(path):
    pixels = read_photograph(path).pixels
    scale = 1000 / max(pixels.shape)
    for picture in (pixels, cv2.resize(pixels, None, fx=scale, fy=scale)):
        assert is_blank(judge(picture))


def test_small_photograph_loses_only_its_microaneurysms():
    result = judge(resized(SMALLEST_FIELD_FOR_MICROANEURYSMS - 20), "lesions")
    assert (result.status, result.measurements["ma_count"]) == ("warning", None)
    assert result.measurements["he_count"] is not None
    assert "too small for microaneurysms" in result.message


def test_a_blurred_macula_blanks_the_lesions_and_nothing_else():
    spotted = RETINA.copy()
    for x in range(500, 900, 60):
        cv2.circle(spotted, (x, 1150), 6, (250, 200, 70), -1)
    ys, xs = np.indices(RETINA.shape[:2])
    macula = np.clip(6 - np.hypot(xs - 705, ys - 700) / 40, 0, 1)[..., None]
    clear, hidden = (
        judge(pixels, "vessels,lesions,landmarks")
        for pixels in (spotted, np.uint8(spotted + macula * (blurred(9.0) - 1.0 * spotted)))
    )
    assert clear.measurements["ex_count"] >= 5
    assert "macula" in hidden.message
    assert hidden.measurements["lesion_burden"] is hidden.measurements["ex_count"] is None
    assert not hidden.lesions.any()
    assert len(hidden.set_aside) >= 5
    assert hidden.measurements["quality"] < clear.measurements["quality"]
    for name in ("vessel_density_percent", "disc_diameter_px"):
        assert hidden.measurements[name] == pytest.approx(clear.measurements[name], rel=0.1)


def test_the_arcades_tell_the_side_without_the_fovea_and_disown_a_false_disc():
    found = judge(RETINA, "vessels,landmarks")
    alone = replace(found.landmarks, fovea=None, side=None)
    assert beside_vessels(alone, found.vessels, found.field).side == "L"
    mirrored = replace(alone, disc=(1410 - alone.disc[0], alone.disc[1]))
    assert (
        beside_vessels(
            mirrored, found.vessels[:, ::-1].copy(), find_field(RETINA[:, ::-1].copy())
        ).side
        == "R"
    )
    glare = replace(alone, disc=found.landmarks.fovea)
    assert beside_vessels(glare, found.vessels, found.field).disc is None


def test_real_photographs_are_ok():
    folder = Path(__file__).parents[2] / "data" / "CHASE_DB1"
    if not folder.is_dir():
        pytest.skip("data/CHASE_DB1 is not here")
    records = find_records(folder, [])
    assert {judge(read_photograph(record.image).pixels).status for record in records} == {"ok"}
