"""Reviews, edited masks and participants, on their way into the tables."""

import csv
import json
import zipfile

import numpy as np
import pytest
from PIL import Image
from stand_in import HEIGHT, WIDTH, paint

from retina_monai.batch.folder import OutputFolder
from retina_monai.cli import main
from retina_monai.datasets import find_records
from retina_monai.datasets.labels import read_label
from retina_monai.errors import InputError
from retina_monai.review.entry import Entry
from retina_monai.review.file import FORMAT, read_review


def review(out, name, **parts):
    folder = OutputFolder(out)
    folder.review.merge({name: Entry(*folder.record(name).identity, **{"time": 1, **parts})})


def erase_exudates(path, mode):
    image = Image.open(path)
    labels = np.array(image)
    image.frombytes(np.where(labels == 1, 0, labels).astype(np.uint8).tobytes())
    image.convert(mode).save(path)


@pytest.mark.parametrize("mode", ["P", "RGB", "RGBA"])
@pytest.mark.parametrize("first", ["measure", "segment"])
def test_an_edited_mask_counts_until_its_copy_is_deleted(
    segment, photographs, out, results, mode, first
):
    segment(photographs)
    erase_exudates(out / "images/a.png/lesions.png", mode)
    assert (main(["measure", str(out)]) if first == "measure" else segment(photographs)) == 0
    assert first == "measure" or not segment.seen
    for _ in range(2):
        row = results()["a.png"]
        assert (row["ex_count"], row["ma_count"], row["corrected"]) == ("0", "3", "1")
        segment(photographs, "--probabilities")
    (out / "corrections/a.png/lesions.png").unlink()
    main(["measure", str(out)])
    assert (results()["a.png"]["ex_count"], results()["a.png"]["corrected"]) == ("2", "0")


def test_an_edited_disc_moves_the_landmark(segment, photographs, out, results):
    segment(photographs)
    disc = np.zeros((HEIGHT, WIDTH), np.uint8)
    disc[60:81, 130:151] = 255
    Image.fromarray(disc).save(out / "images/a.png/disc.png")
    main(["measure", str(out)])
    assert [results()["a.png"][f"disc_{name}"] for name in ("x", "y", "diameter_px")] == [
        "140.0",
        "70.0",
        "23.7",
    ]


def test_a_mask_of_another_size_is_an_error_that_loses_nothing(segment, photographs, out, capsys):
    segment(photographs)
    Image.new("L", (9, 9)).save(mask := out / "images/a.png/lesions.png")
    assert main(["measure", str(out)]) == 2
    assert "is 9 x 9" in capsys.readouterr().err
    assert Image.open(mask).size == (9, 9)


def test_corrections_of_a_replaced_photograph_are_set_aside(
    segment, photographs, out, results, capsys
):
    segment(photographs)
    review(out, "a.png", changes=[("ma", 61, 91, "rejected")])
    erase_exudates(out / "images/a.png/lesions.png", "P")
    paint(photographs / "a.png", ex=1, ma=1)
    segment(photographs)
    assert "set aside, since the photograph changed: 1 ('a.png')" in capsys.readouterr().out
    assert [results()["a.png"][name] for name in ("ex_count", "ma_count", "corrected")] == list(
        "110"
    )
    (earlier,) = out.glob("earlier-*")
    assert list(read_review(earlier / "review.json")) == ["a.png"]
    assert (earlier / "corrections/a.png/lesions.png").is_file()


def test_other_findings_keep_the_corrections_but_need_another_look(
    segment, photographs, out, results
):
    segment(photographs)
    folder = OutputFolder(out)
    changes = [("ma", 61, 91, "rejected"), ("se", 5, 5, "rejected")]
    folder.review.merge(
        {"a.png": Entry(folder.record("a.png").identity[0], "other", 1, True, changes=changes)}
    )
    main(["measure", str(out)])
    assert (results()["a.png"]["ma_count"], results()["a.png"]["reviewed"]) == ("2", "0")


@pytest.mark.parametrize(
    "entry",
    [{"grade": 7}, {"added": [["xx", 1, 1, 1]]}, {"changes": [["ma", -1, 1, "he"]]}, {"colour": 1}],
)
def test_a_faulty_review_is_refused_before_any_work(segment, photographs, out, capsys, entry):
    segment(photographs)
    content = {"format": FORMAT, "photographs": {"a.png": {"photograph": "x", **entry}}}
    (out / "review.json").write_text(json.dumps(content))
    assert segment(photographs) == main(["measure", str(out)]) == 2
    assert "entry of 'a.png'" in capsys.readouterr().err


def test_reviewed_photographs_are_a_data_set(segment, photographs, out):
    paint(photographs / "unseen.png", se=1)
    segment(photographs)
    review(out, "a.png", reviewed=True, grade=1, changes=[("ex", 61, 41, "rejected")])
    review(out, "sub/b.png", reviewed=True)
    with pytest.raises(InputError, match="retina-monai measure"):
        find_records(out, ["ex"])
    main(["measure", str(out)])
    first, second = find_records(out, ["ex"])
    assert (first.name, first.grade, second.name) == ("a", 1, "sub/b")
    assert read_label(first.masks["ex"], (HEIGHT, WIDTH)).sum() == 16
    assert "vessels" not in first.masks


def test_a_shared_report_holds_nothing_of_earlier_runs(segment, photographs, out, tmp_path):
    segment(paint(tmp_path / "before/secret-patient.png", ex=1))
    paint(photographs / "眼.png")
    segment(photographs)
    assert main(["share", str(out), "-o", str(tmp_path / "report.zip")]) == 0
    with zipfile.ZipFile(tmp_path / "report.zip") as archive:
        names = archive.namelist()
        assert sum(name.endswith("view.js") for name in names) == 3
        assert "".join(names).isascii()
        for private in (b"secret-patient", bytes(tmp_path)):
            assert not any(private in archive.read(name) for name in names)
    assert main(["share", str(out), "-o", str(tmp_path / "report.zip")]) == 2


@pytest.mark.parametrize(
    "table",
    [
        "file,id,status\na.png,007,x\nghost.png,1,y\n",
        "\ufeffCohort 2\r\n\r\nid;File Name;status;\r\n007;A;x;\r\n1;ghost.png;y;\r\n;;;\r\n",
        'image\tid\tstatus\n"C:\\study\\a.PNG"\t007\tx\nghost.png\t1\ty',
    ],
)
def test_participants_join_by_name_and_the_rest_is_reported(
    segment, photographs, out, results, capsys, table
):
    (file := out.parent / "people.csv").write_text(table, newline="")
    assert segment(photographs, "--participants", file) == 0
    said = capsys.readouterr().out
    assert "without a photograph: 1 ('ghost.png')" in said
    assert "without a participant's row: 1 ('sub/b.png')" in said
    main(["measure", str(out)])
    row = results()["a.png"]
    assert (row["id"], row["participant_status"], row["status"]) == ("007", "x", "ok")


@pytest.mark.parametrize(
    ("table", "cause"),
    [("id\n1", "no heading"), ("file,id\na,1\na.png,2", "Line 3"), ("file\nghost", "No row")],
)
def test_a_table_that_cannot_be_joined_stops_the_run_at_once(
    segment, photographs, out, capsys, table, cause
):
    (file := out.parent / "people.csv").write_text(table)
    assert (segment(photographs, "--participants", file), segment.seen) == (2, [])
    assert cause in capsys.readouterr().err


def test_every_column_is_defined_and_rounded(segment, photographs, out, results):
    segment(photographs)
    with (out / "columns.csv").open() as file:
        defined = [row for row in csv.DictReader(file) if row["table"] == "results.csv"]
    assert [row["column"] for row in defined if row["definition"]] == list(results()["a.png"])
    assert results()["a.png"]["ex_area_dd2"] == "0.05556"
