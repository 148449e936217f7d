import json
import shutil

import numpy as np
import pytest
from layouts import (
    SHAPE,
    eye,
    lesion_map,
    save,
    with_palette,
    write_plain_lesions,
    write_plain_vessels,
)
from PIL import Image

from retina_monai.datasets import Record, find_records
from retina_monai.datasets.labels import check_records, read_label
from retina_monai.datasets.splits import with_validation
from retina_monai.errors import InputError
from retina_monai.imaging.write import write_label_map, write_mask, write_nifti
from retina_monai.tasks import TASKS
from retina_monai.tasks.lesions import LESIONS

PIXELS, MASKS = eye(0)
LESION_MAP = lesion_map(MASKS)
COLOURS = np.array([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 0)], np.uint8)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "images" / "a.png", PIXELS)
    return tmp_path


def assert_labels(folder, classes):
    (record,) = find_records(folder, classes)
    check_records([record])
    assert record.classes == set(classes)
    for name in classes:
        assert np.array_equal(read_label(record.masks[name], SHAPE), MASKS[name])


@pytest.mark.parametrize("name", ["a.png", "A.TIF", "a_mask.png", "a.png.bmp", "vessels/a.gif"])
def test_names_of_a_vessel_mask(folder, name):
    save(folder / "masks" / name, MASKS["vessels"], "L")
    assert_labels(folder, ["vessels"])


@pytest.mark.parametrize(
    "pattern", ["{}/a.png", "a_{}.png", "a-{}.png", "a/{}.png", "a_{}_mask.png"]
)
def test_one_file_per_class(folder, pattern):
    for word, name in zip(["EX", "hemorrhages", "ma", "Soft Exudates"], LESIONS, strict=True):
        save(folder / "masks" / pattern.format(word), MASKS[name].astype(np.uint8))
    assert_labels(folder, LESIONS)


def test_output_of_segment_is_a_folder_of_masks(folder):
    output = folder / "masks" / "a.png"
    write_mask(output / "vessels.png", MASKS["vessels"])
    write_label_map(output / "lesions.png", LESION_MAP, TASKS["lesions"].colours)
    save(output / "overlay.jpg", PIXELS)
    assert_labels(folder, ["vessels", *LESIONS])


def test_nifti_label_map(folder):
    write_nifti(folder / "masks" / "a.nii.gz", LESION_MAP)
    assert_labels(folder, LESIONS)


@pytest.mark.parametrize(
    ("picture", "labels"),
    [
        (COLOURS[LESION_MAP], ["red", "#00ff00", "rgb(0, 0, 255)", "#FFFF00"]),
        (LESION_MAP * 60, [60, 120, 180, 240]),
        (np.array([0, 4, 3, 2, 1], np.uint8)[LESION_MAP], [4, 3, 2, 1]),
    ],
)
def test_key_names_the_classes(folder, picture, labels):
    save(folder / "masks" / "a.png", picture)
    key = dict(zip(LESIONS, labels, strict=True))
    (folder / "classes.json").write_text(json.dumps(key))
    assert_labels(folder, LESIONS)

    del key["se"]
    (folder / "classes.json").write_text(json.dumps(key))
    with pytest.raises(InputError, match="but the classes are"):
        assert_labels(folder, LESIONS[:3])


@pytest.mark.parametrize("name", ["lesions/a.png", "a_lesions.png"])
def test_key_also_numbers_a_map_that_is_named_as_lesions(folder, name):
    save(folder / "masks" / name, np.array([0, 4, 3, 2, 1], np.uint8)[LESION_MAP])
    (folder / "classes.json").write_text('{"background": 0, "ex": 4, "he": 3, "ma": 2, "se": 1}')
    assert_labels(folder, LESIONS)


def test_key_leaves_what_segment_wrote_alone(folder):
    write_label_map(folder / "masks/a.png/lesions.png", LESION_MAP, TASKS["lesions"].colours)
    (folder / "classes.json").write_text('{"ex": 4, "he": 3, "ma": 2, "se": 1}')
    assert_labels(folder, LESIONS)


@pytest.mark.parametrize(
    "text", ["{", "[1]", '{"ex": 1, "he": 1}', '{"ex": "reddish"}', '{"ex": 1, "he": "red"}']
)
def test_bad_key(folder, text):
    save(folder / "masks" / "a.png", LESION_MAP)
    (folder / "classes.json").write_text(text)
    with pytest.raises(InputError, match=r"classes\.json"):
        find_records(folder, LESIONS)


@pytest.mark.parametrize(
    ("name", "picture"),
    [("a.png", COLOURS[LESION_MAP]), ("a.jpg", COLOURS[LESION_MAP]), ("a.png", LESION_MAP * 60)],
)
def test_classes_are_not_guessed(folder, name, picture):
    save(folder / "masks" / name, picture, quality=90)
    with pytest.raises(InputError, match="nothing says which class"):
        find_records(folder, [])


@pytest.mark.parametrize("value", [1, 255])
def test_vessel_mask_is_not_a_lesion_map(folder, value):
    save(folder / "masks" / "a.png", MASKS["vessels"] * np.uint8(value))
    with pytest.raises(InputError, match=r"it labels vessels.*masks/ex/"):
        find_records(folder, LESIONS)


@pytest.mark.parametrize("kept", [(1, 2, 3, 4), (1,), (4,)])
def test_lesion_map_is_not_a_vessel_mask(folder, kept):
    labels = LESION_MAP * np.isin(LESION_MAP, kept)
    write_label_map(folder / "masks" / "a.png", labels, TASKS["lesions"].colours)
    with pytest.raises(InputError, match="no labels for vessels"):
        find_records(folder, ["vessels"])


def test_map_with_only_exudates_is_judged_with_the_others(tmp_path):
    save(write_plain_lesions(tmp_path) / "masks" / "eye0.png", MASKS["ex"].astype(np.uint8))
    record = find_records(tmp_path, LESIONS)[0]
    assert np.array_equal(read_label(record.masks["ex"], SHAPE), MASKS["ex"])
    assert not read_label(record.masks["he"], SHAPE).any()


def test_mixed_kinds_of_mask(tmp_path):
    save(write_plain_lesions(tmp_path) / "masks" / "eye0.png", MASKS["vessels"])
    with pytest.raises(InputError, match=r"eye0\.png' is a mask of one class"):
        find_records(tmp_path, LESIONS)


def test_palettes_that_disagree(folder):
    save(folder / "images" / "b.png", PIXELS)
    save(folder / "masks" / "a.png", with_palette(LESION_MAP, COLOURS))
    save(folder / "masks" / "b.png", with_palette(LESION_MAP, COLOURS[[0, 2, 1, 3, 4]]))
    with pytest.raises(InputError, match="numbers its colours unlike"):
        find_records(folder, LESIONS)


def test_lesion_without_a_file_is_absent_unless_a_file_is_left_over(folder):
    save(folder / "images" / "b.png", PIXELS)
    for name in ("ex/a.png", "ex/b.png", "he/a.png"):
        save(folder / "masks" / name, MASKS["ex"])
    record = find_records(folder, LESIONS)[1]
    assert record.classes == {"ex", "he"}
    assert record.masks["he"] is None
    save(folder / "masks" / "he" / "bb.png", MASKS["he"])
    with pytest.raises(InputError, match=r"bb\.png' fits no photograph"):
        find_records(folder, LESIONS)


def test_missing_masks(tmp_path):
    (write_plain_vessels(tmp_path) / "masks" / "eye3.png").unlink()
    with pytest.raises(InputError, match=r"eye3\.png' is missing"):
        find_records(tmp_path, ["vessels"])
    save(tmp_path / "masks" / "ex" / "eye3.png", MASKS["ex"])
    with pytest.raises(InputError, match=r"eye3\.png' for vessels is missing"):
        find_records(tmp_path, ["vessels"])


def test_one_name_with_two_extensions(folder):
    save(folder / "images" / "a.jpg", PIXELS)
    mask = save(folder / "masks" / "a.tif", MASKS["vessels"])
    with pytest.raises(InputError, match="fits both"):
        find_records(folder, [])
    shutil.copy(mask, mask.with_name("a.jpg.tif"))
    mask.rename(mask.with_name("a.png.tif"))
    assert [record.name for record in find_records(folder, [])] == ["a.jpg", "a.png"]


def test_nested_folders_and_clutter(tmp_path):
    names = ["2023/глаз 1", "2024/глаз 1"]
    for name in names:
        save(tmp_path / "Images" / f"{name}.JPG", PIXELS)
        save(tmp_path / "Masks" / f"{name}.png", MASKS["vessels"])
    for clutter in ("Thumbs.db", "._x.jpg", "notes.txt"):
        (tmp_path / "Images" / clutter).write_text("clutter")
    assert [record.name for record in find_records(tmp_path, ["vessels"])] == names


@pytest.mark.parametrize("pattern", ["{split}/{kind}/1.png", "{kind}/{split}/1.png"])
def test_folders_name_the_splits(tmp_path, pattern):
    for split in ("train", "val", "test"):
        save(tmp_path / pattern.format(split=split, kind="images"), PIXELS)
        save(tmp_path / pattern.format(split=split, kind="masks"), MASKS["vessels"])
    found = {record.name: record.split for record in find_records(tmp_path, ["vessels"])}
    assert found == {"train/1": "train", "val/1": "validation", "test/1": "test"}


@pytest.mark.parametrize("joint", "_/")
def test_two_eyes_stay_together(joint):
    names = [f"{person}{joint}{side}" for person in range(30) for side in ("left", "right")]
    records = with_validation([Record(name, "own", "train", None) for name in names])
    chosen = [record.name for record in records if record.split == "validation"]
    assert len(chosen) == 10
    assert len({name.split(joint)[0] for name in chosen}) == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_splits_in_a_table_beside_masks_are_not_passed_over(folder, encoding):
    save(folder / "masks/a.png", MASKS["vessels"])
    (folder / "labels.csv").write_text("image,age\na.png,40\n", encoding)
    assert_labels(folder, ["vessels"])
    (folder / "labels.csv").write_text("image,Split\na.png,test\n", encoding)
    with pytest.raises(InputError, match="names splits"):
        find_records(folder, ["vessels"])


def test_own_folder_cannot_pass_for_a_public_set(tmp_path):
    assert find_records(write_plain_vessels(tmp_path / "DRIVE"), [])[0].source == "DRIVE_own"


def test_mask_of_another_size(folder):
    save(folder / "masks" / "a.png", MASKS["vessels"][:100])
    with pytest.raises(InputError, match=r"a\.png' is 176 x 100, .* is 176 x 144"):
        check_records(find_records(folder, []))


def test_mask_fits_the_upright_photograph(folder):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(folder / "images" / "a.png", np.rot90(PIXELS), exif=exif)
    save(folder / "masks" / "a.png", MASKS["vessels"])
    assert_labels(folder, ["vessels"])
    save(folder / "masks" / "a.png", np.rot90(MASKS["vessels"]))
    with pytest.raises(InputError, match="EXIF rotation"):
        check_records(find_records(folder, []))


def test_inverted_mask(folder):
    save(folder / "masks" / "a.png", ~MASKS["vessels"])
    with pytest.raises(InputError, match="inverted"):
        assert_labels(folder, ["vessels"])


def test_a_test_folder_beside_images_and_masks(folder):
    for part in (folder, folder / "test"):
        save(part / "images" / "a.png", PIXELS)
        save(part / "masks" / "a.png", LESION_MAP)
    splits = {record.name: record.split for record in find_records(folder, LESIONS)}
    assert splits == {"a": "train", "test/a": "test"}


def artery_vein_labels():
    labels = np.zeros(SHAPE, np.uint8)
    labels[20:24, 10:150], labels[10:130, 60:65], labels[20:24, 60:65] = 1, 2, 3
    return labels


RED_BLUE_GREEN = np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0)], np.uint8)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.png", lambda labels: RED_BLUE_GREEN[labels]),
        ("a.png", lambda labels: with_palette(labels, RED_BLUE_GREEN)),
        ("a.png", lambda labels: np.uint8([*RED_BLUE_GREEN[:3], (255, 255, 255)])[labels]),
        (
            "a.png",
            lambda labels: np.uint8([(3, 0, 2), (237, 28, 36), (9, 9, 200), (9, 177, 76)])[labels],
        ),
        ("a_AVmanual.gif", lambda labels: RED_BLUE_GREEN[labels]),
        ("av/a.png", lambda labels: labels),
        ("a.png/arteries_veins.png", lambda labels: with_palette(labels, RED_BLUE_GREEN)),
    ],
)
def test_a_crossing_is_both_artery_and_vein(folder, name, form):
    labels = artery_vein_labels()
    save(folder / "masks" / name, form(labels))
    (record,) = find_records(folder, ["artery", "vein"])
    assert np.array_equal(read_label(record.masks["artery"], SHAPE), np.isin(labels, (1, 3)))
    assert np.array_equal(read_label(record.masks["vein"], SHAPE), np.isin(labels, (2, 3)))


def test_key_names_a_crossing(folder):
    labels = artery_vein_labels()
    save(folder / "masks/a.png", labels * 80)
    (folder / "classes.json").write_text('{"veins": 80, "arteries": 160, "crossing": 240}')
    (record,) = find_records(folder, ["artery", "vein"])
    assert np.array_equal(read_label(record.masks["vein"], SHAPE), np.isin(labels, (1, 3)))


@pytest.mark.parametrize("hrf", ["HRF", "AV"])
def test_hrf_av_finds_its_photographs_and_tests_on_the_first_five(tmp_path, hrf):
    masks = tmp_path / "AV/HRF_AV_GT"
    for name in ("05_h", "06_g", "10_dr"):
        save(masks / f"{name}_AVmanual.png", RED_BLUE_GREEN[artery_vein_labels()])
    with pytest.raises(InputError, match="put HRF beside"):
        find_records(masks, ["artery"])
    for name in ("05_h", "06_g", "10_dr"):
        save(tmp_path / hrf / f"images/{name}.jpg", PIXELS)
        save(tmp_path / hrf / f"manual1/{name}.tif", MASKS["vessels"])
    records = find_records(masks, ["artery"])
    assert [record.split for record in records] == ["test", "train", "validation"]
    assert read_label(records[0].masks["artery"], SHAPE).sum() == 4 * 140
