import shutil
from collections import Counter
from pathlib import Path

import layouts
import numpy as np
import pytest

from retina_monai.datasets import find_records
from retina_monai.datasets.labels import check_records, read_label
from retina_monai.datasets.mask_files import read_mask
from retina_monai.errors import InputError
from retina_monai.imaging.read import read_photograph
from retina_monai.tasks.lesions import LESIONS

VESSELS = ["vessels"]


def splits(records):
    counts = Counter(record.split for record in records)
    return counts["train"], counts["validation"], counts["test"]


@pytest.mark.parametrize(
    ("write", "source", "classes", "counts", "name", "seed"),
    [
        (layouts.write_idrid, "IDRiD", [*LESIONS, "disc"], (3, 1, 2), "IDRiD_81", 81),
        (layouts.write_ddr, "DDR", LESIONS, (3, 1, 1), "007-0003-100", 3),
        (layouts.write_drive, "DRIVE", VESSELS, (3, 1, 2), "01_test", 1),
        (layouts.write_stare, "STARE", VESSELS, (3, 1, 2), "im0324", 324),
        (layouts.write_flat_stare, "STARE", VESSELS, (3, 1, 2), "im0324", 324),
        (layouts.write_fives, "FIVES", VESSELS, (3, 1, 4), "test/2_D", 12),
        (layouts.write_chase, "CHASE_DB1", VESSELS, (4, 2, 2), "Image_11R", 23),
        (layouts.write_hrf, "HRF", VESSELS, (3, 3, 3), "05_dr", 15),
        (layouts.write_plain_vessels, "set", VESSELS, (5, 1, 0), "eye2", 2),
        (layouts.write_plain_lesions, "set", LESIONS, (5, 1, 0), "eye2", 2),
    ],
)
def test_layout_is_recognised_and_read(tmp_path, write, source, classes, counts, name, seed):
    records = find_records(write(tmp_path / "set"), classes)
    assert {record.source for record in records} == {source}
    assert splits(records) == counts
    assert find_records(str(tmp_path), classes) == records, "from the folder above"
    check_records(records)

    record = next(record for record in records if record.name == name)
    found = read_photograph(record.image).pixels
    pixels, masks = layouts.eye(seed, found.shape[:2])
    assert np.abs(found.astype(int) - pixels).mean() < 4
    for kind in classes:
        assert np.array_equal(read_label(record.masks[kind], found.shape), masks[kind])
    assert (record.second_observer is not None) == (source in ("DRIVE", "STARE", "CHASE_DB1"))
    if record.second_observer:
        second = read_label(record.second_observer, found.shape)
        assert np.array_equal(second, masks["vessels"] & ~masks["disc"])
    assert (record.field_mask is not None) == (source in ("DRIVE", "HRF"))
    if record.field_mask:
        assert np.array_equal(read_mask(record.field_mask), pixels.any(axis=2))


def test_idrid_lesion_without_a_file_is_absent(tmp_path):
    record = find_records(layouts.write_idrid(tmp_path), LESIONS)[1]
    assert record.masks["se"] is None
    assert not read_label(None, (4, 5)).any()


def test_idrid_without_a_lesions_folder_is_an_error(tmp_path):
    shutil.rmtree(next(layouts.write_idrid(tmp_path).rglob("4. Soft Exudates")))
    with pytest.raises(InputError, match=r"Soft Exudates.* is missing"):
        find_records(tmp_path, LESIONS)


def test_drive_without_test_labels_still_trains(tmp_path):
    shutil.rmtree(layouts.write_drive(tmp_path) / "test" / "1st_manual")
    assert splits(find_records(tmp_path, VESSELS)) == (3, 1, 0)


@pytest.mark.parametrize(
    ("write", "mask"),
    [
        (layouts.write_drive, "22_manual1.gif"),
        (layouts.write_stare, "im0044.ah.ppm"),
        (layouts.write_flat_stare, "im0044.ah.ppm"),
        (layouts.write_fives, "3_G.png"),
        (layouts.write_chase, "Image_02L_1stHO.png"),
        (layouts.write_hrf, "01_g.tif"),
        (layouts.write_ddr, "007-0002-100.tif"),
    ],
)
def test_missing_mask_is_named(tmp_path, write, mask):
    min(write(tmp_path).rglob(mask)).unlink()
    with pytest.raises(InputError, match=f"is missing.*{mask}"):
        find_records(tmp_path, [])


def test_several_sets_together(tmp_path):
    folders = [layouts.write_chase(tmp_path / "a"), layouts.write_hrf(tmp_path / "b")]
    records = find_records([*folders, folders[0]], VESSELS)
    assert Counter(record.source for record in records) == {"CHASE_DB1": 8, "HRF": 9}
    with pytest.raises(InputError, match=r"several data sets \('a', 'b'\)"):
        find_records(tmp_path, VESSELS)
    with pytest.raises(InputError, match="no labels for ex: it labels vessels"):
        find_records(folders, ["ex"])


def test_wrong_paths(tmp_path):
    with pytest.raises(InputError, match="nowhere' does not exist"):
        find_records(tmp_path / "nowhere", VESSELS)
    with pytest.raises(InputError, match="no known layout"):
        find_records(tmp_path, VESSELS)
    with pytest.raises(InputError, match="is not a folder"):
        find_records(__file__, VESSELS)
    with pytest.raises(InputError, match="is empty"):
        find_records("", VESSELS)


@pytest.mark.parametrize(
    ("name", "counts", "validation"),
    [
        ("IDRiD", (46, 8, 27), [f"IDRiD_{n:02}" for n in (5, 12, 19, 26, 33, 40, 47, 54)]),
        ("CHASE_DB1", (16, 4, 8), ["Image_05L", "Image_05R", "Image_10L", "Image_10R"]),
        ("HRF", (12, 3, 30), ["05_dr", "05_g", "05_h"]),
        ("FIVES_sample", (19, 4, 0), ["22_A", "2_A", "38_A", "4_A"]),
    ],
)
def test_real_splits_are_those_of_the_shipped_weights(name, counts, validation):
    folder = Path(__file__).parents[2] / "data" / name
    if not folder.is_dir():
        pytest.skip(f"data/{name} is not here")
    records = find_records(folder, [])
    assert splits(records) == counts
    assert [record.name for record in records if record.split == "validation"] == validation
    check_records(records)
