import json

import numpy as np
import pytest
from filelock import FileLock
from layouts import save, write_chase, write_idrid, write_idrid_graded
from recipes import config_of, run, train


@pytest.fixture
def chase(tmp_path):
    write_chase(tmp_path / "data")
    return tmp_path / "data"


def refusal(bundle, data, **overrides):
    """The message with which a training stops, before it has made its folder."""
    folder = data.parent / "run"
    with pytest.raises(SystemExit) as stop:
        train(bundle, data, folder, **overrides)
    assert not folder.exists()
    assert len(str(stop.value)) < 500
    return str(stop.value)


def test_a_wrong_path(tmp_path):
    assert "nowhere" in refusal("pcat", tmp_path / "nowhere")


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ({"epoch": 3}, "no setting 'epoch'. Did you mean 'epochs'?"),
        ({"datasetdir": "x"}, "Did you mean 'dataset_dir'?"),
        ({"train#trianer": 3}, "Did you mean 'train::trainer'?"),
        ({"network_def#widht": 3}, "'network_def::widht'"),
        ({"optimizer#momentun": 3}, "'optimizer::momentun'"),
        ({"train#trainer#max_epoch": 3}, "'train::trainer::max_epoch'"),
        ({"epochs": "many"}, "epochs must be a whole number above 0, got 'many'"),
        ({"batch_size": 3, "accumulation_steps": 2}, "multiple of accumulation_steps"),
        ({"shares": {"HRF": 0.5}}, "draws from HRF"),
        ({"shares": {"CHASE_DB1": 40}}, "shares must"),
        ({"learning_rate": "0,001"}, "learning_rate must be a number above 0, got '0,001'"),
        ({"mixed_precision": "no"}, "mixed_precision must be True or False, got 'no'"),
        ({"classes": "vessels"}, "classes must be a list"),
        ({"device": "gpu"}, "device 'gpu'"),
        ({"device": "cuda:99"}, "device 'cuda:99'"),
        ({"tile": 0}, "tile must be"),
        ({"activation": "relu"}, "'relu'"),
        ({"dataset_dir": ""}, "name of the data folder is empty"),
        ({"resume": ""}, "is not the folder of a training run"),
        ({"initial_weights": "pcat"}, "do not fit the network"),
        ({"initial_weights": "missing.pt"}, "missing.pt"),
        ({"resume": "nowhere"}, "'nowhere' is not the folder of a training run"),
    ],
)
def test_a_bad_setting(chase, override, expected):
    assert expected in refusal("pcat", chase, **override)


def test_a_mask_of_another_size(chase):
    save(chase / "Image_01L_1stHO.png", np.full((20, 30), 255, np.uint8))
    assert "Image_01L_1stHO.png" in refusal("pcat", chase)


def test_a_missing_vessel_mask(chase):
    (chase / "Image_01L_1stHO.png").unlink()
    assert "Image_01L" in refusal("pcat", chase)


def test_a_class_that_no_training_photograph_shows(tmp_path, no_export):
    write_idrid(tmp_path / "data")
    for mask in (tmp_path / "data").rglob("*_SE.tif"):
        mask.unlink()
    message = refusal("rtnet", tmp_path / "data")
    assert "'se'" in message
    assert "--data#fine_tuning True" in message
    folder = train("rtnet", tmp_path / "data", tmp_path / "run", **{"data#fine_tuning": True})
    assert (folder / "checkpoints/best.pt").is_file()


def test_vessel_weights_that_find_something_else(tmp_path):
    write_idrid(tmp_path / "data")
    message = refusal("rtnet", tmp_path / "data", vessel_weights="landmarks")
    assert "not a model of vessels" in message


def test_an_earlier_run_is_never_overwritten(chase):
    with pytest.raises(SystemExit, match="is not empty"):
        train("pcat", chase, chase)


def test_a_run_that_another_process_is_training_is_left_alone(chase, tmp_path, no_export):
    folder = train("pcat", chase, tmp_path / "run", epochs=2, time_budget=0)
    stored = (folder / "checkpoints/last.pt").read_bytes()
    with FileLock(folder / "checkpoints/lock"), pytest.raises(SystemExit, match="Another process"):
        run(config_of("pcat"), resume=str(folder))
    assert (folder / "checkpoints/last.pt").read_bytes() == stored


def test_shares_may_name_other_data_than_the_recipe_does(tmp_path, no_export):
    write_idrid(tmp_path / "idrid")
    write_idrid_graded(tmp_path / "graded")
    folders = [str(tmp_path / name) for name in ("idrid", "graded")]
    settings = {"dataset_dir": folders, "shares": {"IDRiD_graded": 0.5}}
    assert (train("landmarks", "", tmp_path / "run", **settings) / "checkpoints/best.pt").is_file()


def test_false_and_1e_3_mean_what_they_say(chase, tmp_path, no_export):
    overlay = tmp_path / "overlay.yaml"
    overlay.write_text("learning_rate: 2e-3\nepochs: 1\nsteps_per_epoch: 1\n")
    tiny = {"diameter": 64, "crop_size": 64, "network_def#depths": [0, 0], "val_interval": 1}
    folders = {"dataset_dir": str(chase), "output_dir": str(tmp_path / "run")}
    run([config_of("pcat"), str(overlay)], mixed_precision="false", **tiny, **folders)
    stored = json.loads((tmp_path / "run/configs/train.json").read_text())
    assert stored["learning_rate"] == 0.002
    assert stored["mixed_precision"] is False


def test_a_misspelt_class_weight(tmp_path):
    assert "'class_weights::ma'" in refusal("rtnet", tmp_path, **{"class_weights#mas": 2})


def test_classes_that_no_task_uses(tmp_path):
    write_idrid(tmp_path / "data")
    assert "got disc, ex" in refusal("rtnet", tmp_path / "data", classes=["ex", "disc"])
