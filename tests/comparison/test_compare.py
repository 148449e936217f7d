"""The built-in eye with drawn lesions, against a copy that was moved and bent."""

import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from retina_monai import Segmenter
from retina_monai.cli import main
from retina_monai.comparison.pair import compare_findings
from retina_monai.comparison.registration import NotComparableError
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.findings import Decisions
from retina_monai.imaging.read import read_photograph

EYE = read_photograph(builtin_photograph()).pixels
INSIDE = (EYE.max(axis=2) > 20)[..., None]


def to_earlier(points):
    x, y = np.moveaxis(np.asarray(points, np.float32) / 705 - 1, -1, 0)
    return 705 * (
        1
        + np.stack(
            [0.95 * x - 0.1 * y + 0.02 * x * x + 0.15, 0.1 * x + 0.95 * y + 0.02 * x * y], -1
        )
    )


LATER = (
    cv2.remap(EYE, to_earlier(np.dstack(np.indices(EYE.shape[:2])[::-1])), None, cv2.INTER_CUBIC)
    * INSIDE
)


@pytest.fixture(scope="module")
def findings():
    segmenter = Segmenter()
    return [segmenter.segment(pixels).reported.findings for pixels in (EYE, LATER)]


def with_lesions(findings, detected, faint=(), rejected=()):
    """Microaneurysms at these places, and nowhere else."""
    labels, faintly = np.zeros((2, *EYE.shape[:2]), np.uint8)
    for places, plane, value in (
        (detected, labels, 3),
        (detected, faintly, 250),
        (faint, faintly, 60),
    ):
        for place in places:
            cv2.circle(plane, np.rint(place).astype(int).tolist(), 4, value, -1)
    left, top, right, bottom = findings.field.box
    evidence = np.zeros((bottom - top, right - left, 4), np.uint8)
    evidence[..., 2] = faintly[top:bottom, left:right]
    drawn = replace(findings, found={**findings.found, "lesions": labels}, evidence=evidence)
    numbers = [drawn.numbers_at("ma", np.array([x]), np.array([y]))[0] for x, y in rejected]
    return drawn.decided(Decisions(dict.fromkeys(numbers, "rejected in review")))


def test_each_kind_of_change(findings):
    stays, fades, goes, comes, rejected, dust = (
        (500, 500),
        (600, 900),
        (800, 600),
        (700, 400),
        (400, 800),
        (900, 900),
    )
    outside = (60, 700)
    earlier = with_lesions(
        findings[0], [*to_earlier([stays, fades, goes, rejected]), outside, dust]
    )
    later = with_lesions(findings[1], [stays, comes, rejected, dust], [fades], [rejected])
    comparison = compare_findings(earlier, later)

    expected = [
        ("new", comes),
        ("resolved", goes),
        ("resolved", rejected),
        ("persistent", stays),
        ("persistent", fades),
    ]
    *judged, unseen = comparison.changes
    assert (len(judged), unseen["change"]) == (5, "not_seen")
    for change, place in expected:
        assert any(
            row["change"] == change and np.hypot(*np.subtract((row["x"], row["y"]), place)) < 2
            for row in judged
        )
    assert (comparison.summary["ma_new"], comparison.summary["ex_new"]) == (1, 0)
    assert abs(comparison.summary["vessel_density_percent_change"]) < 0.7
    assert comparison.summary["residual_px"] < 1


def test_a_class_that_one_photograph_cannot_show_is_neither_new_nor_zero(findings):
    earlier = with_lesions(replace(findings[0], unreliable=frozenset({"ma"})), [])
    comparison = compare_findings(earlier, with_lesions(findings[1], [(700, 400)]))
    assert [row["change"] for row in comparison.changes] == ["not_seen"]
    assert comparison.summary["ma_new"] is None


def test_another_eye_is_refused(findings):
    other = replace(
        findings[0],
        found={**findings[0].found, "vessels": findings[0].found["vessels"][::-1].copy()},
    )
    with pytest.raises(NotComparableError, match="different eyes"):
        compare_findings(other.decided(Decisions()), findings[1].decided(Decisions()))


def test_a_cohort_is_compared_once(tmp_path, monkeypatch, capsys):
    for name, pixels in {"a": EYE, "b": LATER, "c": EYE[::-1]}.items():
        Image.fromarray(pixels).save(tmp_path / f"{name}.jpg", quality=95)
    rows = (f"=1,R,{2020 + 2 * index}-01-01,{name}.jpg" for index, name in enumerate("abc"))
    (tmp_path / "visits.csv").write_text("\n".join(["participant,eye,date,file", *rows]))
    command = ["compare", "--visits", str(tmp_path / "visits.csv"), "-o", str(tmp_path / "out")]
    assert main(command) == 1
    monkeypatch.setattr("retina_monai.comparison.run.compare_findings", None)
    assert main(command) == 1
    assert "Not compared: 'b.jpg' and 'c.jpg'" in capsys.readouterr().out
    with (tmp_path / "out/visits.csv").open() as file:
        same, other = csv.DictReader(file)
    assert float(same["ma_formed_per_year"]) == pytest.approx(int(same["ma_new"]) / 2, rel=0.01)
    assert (other["status"], other["ma_new"]) == ("refused", "")
    assert not list(tmp_path.glob("out/earlier-*"))

    aligned = [
        np.float32(Image.open(path))[500:900, 500:900, 1]
        for path in tmp_path.glob("out/report_files/*/[el]*er.jpg")
    ]
    assert np.abs(np.subtract(*aligned)).mean() < 2
