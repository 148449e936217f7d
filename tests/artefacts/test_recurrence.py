from dataclasses import replace

import cv2
import numpy as np
import pytest
from clinic import EX, HE, MA, SE, clear_of, photograph, retina, scatter, shaken, through_the_lens

from retina_monai.artefacts import Detections, eyes, find_artefacts, recurrence, without
from retina_monai.artefacts.detections import distance
from retina_monai.artefacts.neighbours import Neighbours
from retina_monai.imaging.field import find_field
from retina_monai.tasks.lesions import find_lesions


@pytest.fixture(params=range(2))
def random(request):
    return np.random.default_rng(request.param)


def lost(photographs, first=0):
    """The share set aside of the spots from ``first`` on, which are real lesions."""
    return np.concatenate([found[first:] for found in find_artefacts(photographs)]).mean()


def test_dust_and_a_reflex_go_and_lesions_stay(random):
    dust, reflex = scatter(random, 1), scatter(random, 1, SE, diameter=0.06)
    photographs = [
        photograph(eye, shaken(random, dust), shaken(random, reflex, 0.002), scatter(random, 5))
        for eye in range(8)
    ]
    assert all(found.tolist() == [1, 1, 0, 0, 0, 0, 0] for found in find_artefacts(photographs))


def test_a_reflex_goes_whether_it_is_found_whole_or_in_pieces(random):
    def soft_exudate(x, y, diameter):
        return shaken(random, scatter(random, 1, SE, (x, y), 0, diameter), 0.001)

    whole = [photograph(eye, soft_exudate(0.5, 0.33, 0.058)) for eye in range(8)]
    pieces = [
        photograph(eye, soft_exudate(0.489, 0.32, 0.038), soft_exudate(0.514, 0.34, 0.038))
        for eye in range(8, 14)
    ]
    beside = photograph(14, soft_exudate(0.55, 0.33, 0.03))
    *reflexes, real = find_artefacts([*whole, *pieces, beside])
    assert all(found.all() for found in reflexes) and not real.any()


@pytest.mark.parametrize(("shared", "expected"), [(1, 0), (2, 0), (4, 4)])
def test_two_eyes_need_a_pattern(random, shared, expected):
    dust = scatter(random, shared)
    pair = [
        photograph(eye, shaken(random, dust), clear_of(dust, scatter(random, 3)))
        for eye in range(2)
    ]
    others = [photograph(eye, scatter(random, 10)) for eye in range(2, 100)]
    assert [found.sum() for found in find_artefacts(pair + others)[:2]] == [expected] * 2


def test_one_eye_photographed_many_times_keeps_its_lesions(random):
    lesions = scatter(random, 20)
    assert lost([photograph(7, shaken(random, lesions)) for _ in range(40)]) == 0


def test_repeated_eyes_lose_their_dust_only(random):
    dust = scatter(random, 4)
    lesions = [clear_of(dust, scatter(random, 8)) for _ in range(5)]
    photographs = [photograph(n % 5, shaken(random, dust), lesions[n % 5]) for n in range(25)]
    assert all(found.tolist() == [1] * 4 + [0] * 8 for found in find_artefacts(photographs))


def test_a_photograph_whose_eye_cannot_be_told_is_no_witness(random):
    one = photograph(0, scatter(random, 6))
    assert lost([one, *[replace(one, eye=None)] * 5]) == 0


@pytest.mark.parametrize("count", [30, 300])
@pytest.mark.parametrize(("kind", "diameter"), [(EX, 0.06), (HE, 0.02), (MA, 0.004)])
def test_many_eyes_diseased_at_the_fovea_keep_their_lesions(random, count, kind, diameter):
    dust = scatter(random, 4, spread=0.2)
    photographs = [
        photograph(
            eye,
            shaken(random, dust),
            clear_of(dust, scatter(random, 1, kind, (0.5, 0.3), 0.01, diameter)),
        )
        for eye in range(count)
    ]
    assert lost(photographs, first=4) == 0


def test_heavily_diseased_eyes_share_no_pattern(random):
    def clusters():
        centres = random.normal((0.5, 0.33), 0.05, (8, 2))
        return [scatter(random, 30, EX, centre, 0.01) for centre in centres]

    assert lost([photograph(eye, scatter(random, 100), *clusters()) for eye in range(40)]) < 0.001


def test_a_lesion_unlike_the_dust_beneath_it_stays(random):
    dust = scatter(random, 4)
    unlike = dust.copy()
    unlike["diameter"][0] *= 3
    unlike["kind"][1] = EX
    photographs = [photograph(0, unlike), *(photograph(eye, dust) for eye in range(1, 10))]
    assert find_artefacts(photographs)[0].tolist() == [False, False, True, True]
    assert not find_artefacts([photograph(0, dust, aspect=1), *photographs[1:]])[0].any()


def test_many_cameras_in_one_folder_lose_their_dust_and_few_lesions(random, monkeypatch):
    monkeypatch.setattr(recurrence, "BLOCK", 150)
    dust = [scatter(random, 10) for _ in range(20)]
    photographs = [
        photograph(eye, shaken(random, dust[eye % 20]), scatter(random, 10)) for eye in range(302)
    ]
    found = np.array(find_artefacts(photographs))
    assert found[:, :10].mean() > 0.85
    assert found[-2:, :10].mean() > 0.5
    assert found[:, 10:].mean() < 0.01


def test_neighbours_are_those_that_a_full_search_finds(random):
    spots = np.concatenate([scatter(random, 200, kind, spread=0.3) for kind in (EX, SE)])
    radii = random.uniform(0, 0.06, len(spots))
    close = distance(spots[:, None], spots) <= radii[:, None]
    expected = np.argwhere(close & (spots["kind"][:, None] == spots["kind"]))
    assert (
        sorted(np.transpose(Neighbours(spots).within(spots, radii)).tolist()) == expected.tolist()
    )


def test_an_eye_is_known_again_when_moved_darkened_and_compressed(random):
    def signature(pixels):
        return eyes.vessel_signature(pixels, find_field(pixels))

    first, other = (retina(seed) for seed in random.integers(1000, size=2))
    move = cv2.getRotationMatrix2D((200, 200), random.uniform(-9, 9), 1.02)
    move[:, 2] += random.uniform(-30, 30, 2)
    again = cv2.warpAffine(
        np.where(first.any(axis=2)[..., None], first, first[200, 10]),
        move,
        (400, 400),
        borderMode=cv2.BORDER_REPLICATE,
    )
    again = cv2.resize(through_the_lens(again // 2), (700, 700))
    again = cv2.imdecode(cv2.imencode(".jpg", again, [cv2.IMWRITE_JPEG_QUALITY, 50])[1], 1)
    assert eyes.likeness(signature(first), signature(again)) > 1.5 * eyes.SAME_EYE
    assert eyes.likeness(signature(first), signature(other)) < eyes.SAME_EYE


def test_a_picture_without_vessels_has_no_signature():
    pixels = through_the_lens(np.full((400, 400, 3), (200, 90, 0), np.uint8))
    assert eyes.vessel_signature(pixels, find_field(pixels)) is None


def test_spots_and_their_removal_follow_one_order():
    pixels, lesions = retina(0), np.zeros((400, 400), np.uint8)
    lesions[100:104, 200:204], lesions[50:52, 90:92], lesions[300:302, 90:92] = 1, 3, 3
    spots = Detections.of(find_lesions(lesions), pixels, find_field(pixels)).spots
    assert spots["kind"].tolist() == [EX, MA, MA]
    assert spots["y"] * 400 == pytest.approx([102, 51, 301])
    cleaned = without(lesions, np.array([False, True, False]))
    assert np.argwhere(cleaned != lesions).tolist() == [[50, 90], [50, 91], [51, 90], [51, 91]]
