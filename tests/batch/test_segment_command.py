import csv
import json
import subprocess
import sys

import nibabel
import numpy as np
import pytest
from PIL import Image
from stand_in import HEIGHT, WIDTH, StandIn, paint

from retina_monai.cli import main


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_writes_masks_tables_and_a_report(segment, photographs, out, results, capsys):
    (photographs / "notes.txt").write_text("seen on Monday")
    assert segment(photographs) == 0

    rows = results()
    assert list(rows) == ["a.png", "sub/b.png"]
    assert list(rows["a.png"])[:8] == [
        *("file", "status", "message", "lesion_burden", "disc_x", "disc_y", "fovea_x", "fovea_y")
    ]
    assert [rows["a.png"][f"{kind}_count"] for kind in ("ex", "he", "ma", "se")] == list("2030")
    with (out / "lesions.csv").open() as file:
        lesions = [(row["file"], row["kind"]) for row in csv.DictReader(file)]
    assert lesions == [*[("a.png", "ex")] * 2, *[("a.png", "ma")] * 3, ("sub/b.png", "he")]

    assert names_in(out / "images/sub/b.png") == [
        "disc.png",
        "lesions.png",
        "overlay.jpg",
        "vessels.png",
    ]
    labels = np.array(Image.open(out / "images/a.png/lesions.png"))
    assert labels.shape == (HEIGHT, WIDTH)
    assert np.bincount(labels.ravel())[1:].tolist() == [32, 0, 48]
    assert np.count_nonzero(Image.open(out / "images/a.png/vessels.png")) == 5 * 120

    run = json.loads((out / "run.json").read_text())
    assert run["photographs"] == {"ok": 2, "warning": 0, "unsuitable": 0, "failed": 0}
    assert run["passed_over"] == 1
    assert run["models"]["lesions"]["sha256"].startswith("0123")
    assert f"Report: {out / 'report.html'}" in capsys.readouterr().out


def test_what_gets_passed_on_does_not_say_where_the_weights_lie(segment, photographs, out):
    (weights := out.parent / "private-weights").write_text("1")
    segment(photographs, "--bundle", weights)
    for name in ("run.json", "report.html"):
        assert weights.name not in (out / name).read_text()


def test_writes_only_what_the_models_asked_for_give(segment, photographs, out, results):
    assert segment(photographs, "--models", "vessels") == 0
    assert names_in(out / "images/a.png") == ["overlay.jpg", "vessels.png"]
    assert results()["a.png"]["lesion_burden"] == ""


def test_nifti_and_probabilities(segment, photographs, out):
    assert segment(photographs, "--format=nifti", "--probabilities", "--pixel-size-um=90") == 0
    folder = out / "images/a.png"
    maps = [f"{kind}_prob.png" for kind in ("vessels", "ex", "he", "ma", "se")]
    assert names_in(folder) == sorted(
        [*maps, "disc.nii.gz", "lesions.nii.gz", "vessels.nii.gz", "overlay.jpg"]
    )
    image = nibabel.load(folder / "lesions.nii.gz")
    assert image.get_fdata()[60, 90] == 3
    assert image.header.get_zooms() == pytest.approx((0.09, 0.09))
    assert np.array(Image.open(folder / "ma_prob.png"))[90, 60] == round(0.75 * 65535)


def test_an_unsuitable_photograph_has_blanks_and_no_masks(segment, photographs, out, results):
    paint(photographs / "blank.png", blank=True)
    assert segment(photographs, "--probabilities") == 0
    _, status, _, *measurements = list(results()["blank.png"].values())[:-4]
    assert (status, set(measurements)) == ("unsuitable", {""})
    assert not (out / "images/blank.png").exists()


def test_any_trouble_with_one_file_is_a_failed_row(segment, photographs, results, monkeypatch):
    def crash_on_a(_, path):
        if path.name == "a.png":
            raise ZeroDivisionError("oops")

    monkeypatch.setattr(StandIn, "before", crash_on_a)
    (photographs / "damaged.jpg").write_bytes(b"\xff\xd8 and no more")
    (photographs / "dangling.jpg").symlink_to("nowhere.jpg")
    assert segment(photographs) == 1
    rows = results()
    assert [row["status"] for row in rows.values()] == ["failed", "failed", "failed", "ok"]
    assert rows["a.png"]["message"] == "Unexpected ZeroDivisionError: oops"
    assert "no such file" in rows["dangling.jpg"]["message"]
    assert str(photographs) not in rows["damaged.jpg"]["message"]
    assert rows["damaged.jpg"]["ma_count"] == ""


@pytest.mark.parametrize("name", ["\x1b[2J.jpg", "two\nlines.jpg", "it's\\\u202e.jpg"])
@pytest.mark.parametrize("content", [b"", b"not a picture", b"\xff\xd8 and no more"])
def test_a_failed_files_name_is_harmless_and_its_folder_unsaid(
    segment, tmp_path, results, capsys, name, content
):
    (folder := tmp_path / ("Roe, Jane " * 12)).mkdir()
    (folder / name).write_bytes(content)
    assert segment(folder) == 1
    assert tmp_path.parts[1] not in results()[name]["message"]
    assert segment(folder, out=folder / name) == 2
    lines = capsys.readouterr().err.replace("\r", "").split("\n")
    assert all(line.isprintable() for line in lines)


def test_running_out_of_memory_is_said_in_words(segment, photographs, results, monkeypatch):
    monkeypatch.setattr(StandIn, "before", lambda *_: bytearray(2**62))
    assert segment(photographs) == 1
    assert results()["a.png"]["message"].startswith("There was not enough memory.")


def test_no_identity_from_exif_reaches_any_output(segment, photographs, out):
    exif = Image.Exif()
    exif[0x010E] = exif[0x013B] = "Jane Roe"  # description and artist
    Image.open(photographs / "a.png").save(photographs / "c.jpg", exif=exif, comment="Jane Roe")
    assert b"Jane Roe" in (photographs / "c.jpg").read_bytes()
    assert segment(photographs, "--probabilities") == 0
    assert not [p for p in out.rglob("*") if p.is_file() and b"Jane Roe" in p.read_bytes()]


@pytest.mark.parametrize(
    ("path", "complaint"), [("missing", "No such"), ("", "No such"), ("empty", "No photographs")]
)
def test_a_bad_path_is_an_error_and_writes_nothing(
    segment, tmp_path, out, capsys, monkeypatch, path, complaint
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    assert segment(path) == 2
    assert complaint in capsys.readouterr().err
    assert not out.exists()


@pytest.mark.parametrize(
    ("option", "complaint"),
    [
        ("--models=vessels,lesion", "'lesion' is not one of"),
        ("--pixel-size-um=0.004", "'0.004' is not a number of micrometres"),
        ("--pixel-size-um=nan", "'nan' is not a number of micrometres"),
        ("--out=", "name is empty"),
    ],
)
def test_a_bad_option_is_quoted(capsys, option, complaint):
    with pytest.raises(SystemExit, match="2"):
        main(["segment", "x", "-o", "y", option])
    assert complaint in capsys.readouterr().err


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "retina_monai", "segment", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "exit codes" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.usefixtures("segment")
def test_demo_segments_the_built_in_photograph(out, results, capsys):
    assert main(["demo", "-o", str(out)]) == 0
    assert [row["status"] for row in results().values()] == ["ok"]
    assert capsys.readouterr().out.endswith(f"Report: {out / 'report.html'}\n")
