import dataclasses
import json

import numpy as np
import pytest
from layouts import write_idrid, write_idrid_graded
from recipes import SHORT, run
from tiny_bundles import lopsided_photograph, make_run

from retina_monai.datasets import find_records
from retina_monai.errors import InputError
from retina_monai.imaging.field import find_field
from retina_monai.imaging.grid import Grid
from retina_monai.shipped import bundle_folder
from retina_monai.tasks.lesions import LESIONS
from retina_monai.training import Teacher, TrainingData
from retina_monai.training.recipes import fine_tuning_recipe
from retina_monai.transforms import LoadRecordd


class Spotting:
    """A teacher that marks one square as every lesion."""

    def label(self, pixels, grid, averaged):
        plane = np.zeros(grid.shape, np.uint8)
        plane[30:34, 40:44] = 200
        return dict.fromkeys(LESIONS, plane)


@pytest.fixture
def graded(tmp_path):
    write_idrid_graded(tmp_path / "graded")
    return tmp_path / "graded"


def training(folder):
    return [record for record in find_records(folder, []) if record.split == "train"]


@pytest.mark.parametrize(("healthy", "level"), [(True, 0), (False, 200)])
def test_a_teacher_labels_only_what_nobody_has_but_anchors_its_false_marks(graded, healthy, level):
    record = next(r for r in training(graded) if (r.grade == 0) == healthy)
    loaded = LoadRecordd(LESIONS, 80, "flatten", teacher=Spotting())({"record": record})
    assert loaded["known"].all()
    assert (loaded["label"].sum(axis=(1, 2)) == 16 * level).all()
    assert [points.mean(axis=0).tolist() for points in loaded["anchors"]] == [[41.5, 31.5]] * 4


def test_a_teacher_never_labels_what_is_scored(graded):
    record = next(record for record in training(graded) if record.grade)
    held_out = {"record": dataclasses.replace(record, split="validation")}
    loaded = LoadRecordd(LESIONS, 80, "flatten", teacher=Spotting())(held_out)
    assert not loaded["known"].any() and not loaded["label"].any()


def test_a_teacher_of_something_else_is_refused(graded):
    with pytest.raises(InputError, match="knows none of vessels"):
        LoadRecordd(["vessels"], 80, "flatten", teacher=Spotting())({"record": training(graded)[0]})


def test_unlabelled_photographs_join_training_but_never_from_another_split(graded, tmp_path):
    write_idrid(tmp_path / "idrid")
    folders = [str(tmp_path / "idrid"), str(graded)]
    labelled, everything = (TrainingData(folders, LESIONS, unlabelled=u) for u in (False, True))
    assert len(everything.training) > len(labelled.training)
    assert {record.split for record in everything.training} == {"train"}
    assert everything.validation == labelled.validation


def test_views_are_turned_back_and_resized_before_they_are_averaged():
    pixels = lopsided_photograph()
    grid, teacher = Grid(find_field(pixels), 256), Teacher("pcat")
    one, two = (teacher.label(pixels, grid, averaged)["vessels"] for averaged in (False, True))
    assert 0.95 < np.corrcoef(one.ravel(), two.ravel())[0, 1] < 1


def test_a_camera_s_artefacts_are_cleared_from_the_labels_of_their_kind(tmp_path, monkeypatch):
    dust = {"kind": "ma", "x": 0.6, "y": 0.4, "diameter": 0.02, "photographs": 9}
    pixels = lopsided_photograph()
    height, width = pixels.shape[:2]
    listed = [dust | {"aspect": width / height}, dust | {"x": 0.4, "aspect": 3}]
    file = tmp_path / "camera_artefacts.json"
    file.write_text(json.dumps({"format": "retina-monai camera artefacts 1", "artefacts": listed}))
    grid, teacher = Grid(find_field(pixels), 300), Teacher("rtnet", file)
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    monkeypatch.setattr(teacher, "_view", lambda *_: np.ones((4, *grid.shape)))
    labels = teacher.label(pixels, grid, averaged=False)
    cleared = grid.points_to_photograph(np.argwhere(labels.pop("ma") == 0)[:, ::-1]) / width
    np.testing.assert_allclose(cleared.mean(axis=0), [0.6, 0.4], atol=0.005)
    assert 0.02 < np.ptp(cleared[:, 0]) < 0.035
    assert all(plane.all() for plane in labels.values())


@pytest.mark.slow
def test_self_training_resumes_and_fine_tuning_drops_the_teacher(graded, tmp_path):
    write_idrid(tmp_path / "idrid")
    folder = tmp_path / "run"
    stage = str(bundle_folder("rtnet") / "configs/stage2.json")
    run(
        stage,
        dataset_dir=[str(tmp_path / "idrid"), str(graded)],
        output_dir=str(folder),
        initial_weights="null",
        teacher_weights="rtnet",
        **{**SHORT, "diameter": 64, "crop_size": 64, "epochs": 2, "time_budget": 0},
    )
    run(str(folder / "configs/train.json"), resume=str(folder))
    recipe = fine_tuning_recipe(folder)
    assert "teacher" not in json.dumps(recipe) and "unlabelled" not in recipe["data"]


def test_a_class_that_validation_lacks_keeps_the_starting_threshold(tmp_path):
    write_idrid(tmp_path / "data")
    for record in find_records(tmp_path / "data", LESIONS):
        if record.split == "validation":
            record.masks["ma"].path.unlink()
    first = make_run("rtnet", tmp_path / "first")
    spec = json.loads((first / "configs/inference.json").read_text())
    run(
        str(bundle_folder("rtnet") / "train.json"),
        dataset_dir=str(tmp_path / "data"),
        output_dir=str(tmp_path / "run"),
        initial_weights=str(first),
        network_def=spec["network_def"],
        **{**SHORT, "diameter": 64, "crop_size": 64, "tile": 64, "accumulation_steps": 1},
    )
    tuned = json.loads((tmp_path / "run/configs/inference.json").read_text())
    assert tuned["thresholds"]["ma"] == pytest.approx(spec["thresholds"]["ma"], rel=1e-3)
    assert tuned["thresholds"]["ma"] != 0.5
