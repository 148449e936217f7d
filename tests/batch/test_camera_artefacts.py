import csv
import json

import cv2
import numpy as np
import pytest
from clinic import retina
from PIL import Image
from stand_in import LESION_BLUES
from test_resuming import contents, run_ranks

from retina_monai.datasets.mask_files import read_label_map
from retina_monai.tasks import TASKS

DUST = [(90, 150), (150, 300), (260, 90), (310, 250)]


def photograph(path, eye, dust=DUST):
    """An eye with a microaneurysm of its own, through a dusty lens."""
    pixels = retina(eye)
    for x, y in [*dust, (120 + 40 * eye, 200)]:
        pixels[y : y + 2, x : x + 2, 2] = LESION_BLUES["ma"]
    path.parent.mkdir(exist_ok=True)
    cv2.imwrite(path, pixels[..., ::-1])
    return path


@pytest.fixture
def clinic(tmp_path):
    for eye in range(3):
        photograph(tmp_path / f"clinic/{eye}.png", eye)
    return tmp_path / "clinic"


def counts(rows):
    return [(int(row["ma_count"]), int(row["set_aside_count"])) for row in rows.values()]


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("options", [[], ["--models=lesions"], ["--format=nifti"]])
def test_dust_leaves_masks_and_counts_and_is_listed(segment, clinic, out, results, capsys, options):
    assert segment(clinic, *options) == 0
    assert counts(results()) == [(1, 4)] * 3
    assert "dust or reflexes: 12." in capsys.readouterr().out
    assert len(table(out / "lesions.csv")) == 3
    assert [row["reason"] for row in table(out / "set_aside.csv")] == ["camera artefact"] * 12
    (mask,) = out.glob("images/0.png/lesions.*")
    assert np.argwhere(read_label_map(mask, TASKS["lesions"])).tolist() == [
        [y, x] for y in (200, 201) for x in (120, 121)
    ]
    blue = np.array(Image.open(out / "images/0.png/overlay.jpg"))[..., 2]
    assert blue[195:206, 115:126].max() > 150 > blue[145:156, 85:96].max()


def test_more_photographs_reveal_the_dust_and_no_network_runs_twice(
    segment, tmp_path, out, results
):
    segment(photograph(tmp_path / "in/0.png", 0).parent)
    assert counts(results()) == [(5, 0)]
    segment(photograph(tmp_path / "in/1.png", 1).parent)
    assert (segment.seen, counts(results())) == (["1.png"], [(1, 4)] * 2)
    segment(tmp_path / "in", "--probabilities")
    assert counts(results()) == [(1, 4)] * 2
    assert not list(out.glob("earlier-*"))


def test_turning_it_off_restores_the_raw_findings(segment, clinic, out, tmp_path):
    def masks_and_tables(folder):
        return {name: data for name, data in contents(folder).items() if name[-4:] != ".jpg"}

    segment(clinic, "--keep-artefacts", out=tmp_path / "raw")
    segment(clinic)
    segment(clinic, "--keep-artefacts")
    assert segment.seen == []
    assert masks_and_tables(out) == masks_and_tables(tmp_path / "raw")


def test_dust_found_afterwards_leaves_the_same_files_as_dust_known_before(
    segment, clinic, out, tmp_path
):
    def masks_and_tables(folder):
        return {n: data for n, data in contents(folder).items() if n.endswith((".png", ".csv"))}

    segment(clinic)
    segment(clinic, "--camera-artefacts", out / "camera_artefacts.json", out=tmp_path / "known")
    assert "images/0.png/vessels.png" in map(str, masks_and_tables(out))
    assert masks_and_tables(out) == masks_and_tables(tmp_path / "known")


def test_copies_of_one_eye_keep_everything(segment, tmp_path, results):
    for copy in range(6):
        photograph(tmp_path / f"in/{copy}.png", eye=0)
    segment(tmp_path / "in")
    assert counts(results()) == [(5, 0)] * 6


def test_saved_artefacts_clean_a_lone_photograph_and_are_saved_again(
    segment, clinic, out, tmp_path, results
):
    segment(clinic)
    saved, later = out / "camera_artefacts.json", tmp_path / "later"
    segment(photograph(tmp_path / "4.png", 4), "--camera-artefacts", saved, out=later)
    assert counts(results(later)) == [(1, 4)]
    assert (later / saved.name).read_text() == saved.read_text()
    assert segment(clinic, "--camera-artefacts", tmp_path / "missing.json") == 2


def test_ranks_find_the_dust_that_only_the_other_rank_saw(segment, tmp_path, out):
    for eye in range(2):
        photograph(tmp_path / f"in/{eye}.png", eye)
    assert "dust or reflexes: 8." in run_ranks(tmp_path / "in", out)[0]
    segment(tmp_path / "in", out=tmp_path / "alone")
    assert contents(out) == contents(tmp_path / "alone")


def test_a_folder_of_0_4_0_is_brought_up_to_date_and_loses_nothing(segment, clinic, out, results):
    segment(clinic, "--keep-artefacts")
    for path in out.glob(".retina-monai/records/*"):
        record = json.loads(path.read_text())
        del record["row"]["set_aside_count"]
        fields = ("source", "photograph", "recipe", "row", "lesions", "files")
        path.write_text(json.dumps({name: record[name] for name in fields}))
    before = contents(out)
    assert segment(clinic) == 0
    assert counts(results()) == [(1, 4)] * 3
    (earlier,) = out.glob("earlier-*")
    assert contents(earlier) == before
