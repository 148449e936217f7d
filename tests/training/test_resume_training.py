import json
import shutil
import socket
import subprocess
import sys

import pytest
import torch
from layouts import eye, save, write_chase, write_hrf, write_idrid
from mlflow import MlflowClient
from recipes import TINY, config_of, run, train

from retina_monai.training import CheckpointHandler
from retina_monai.training.tracking import LOCAL_STORE

THREE_EPOCHS = {"epochs": 3, "lr_scheduler::step_size": 2}


def assert_same_checkpoints(folder, expected_folder):
    for name in ("last.pt", "best.pt"):
        actual, expected = (torch.load(f / "checkpoints" / name) for f in (folder, expected_folder))
        for state in (actual, expected):
            if name == "last.pt":
                state["optimizer"] = state["optimizer"]["state"]
                state["lr_scheduler"] = state["lr_scheduler"]["_last_lr"]
        torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def tracked_epochs(folder, metric="loss"):
    run_id = json.loads((folder / "mlflow.json").read_text())["run_id"]
    history = MlflowClient(f"sqlite:///{LOCAL_STORE.absolute()}").get_metric_history(run_id, metric)
    return [point.step for point in history]


@pytest.mark.parametrize(
    ("bundle", "write", "workers"), [("rtnet", write_idrid, 0), ("pcat", write_chase, 2)]
)
def test_a_paused_run_ends_as_an_unbroken_one(bundle, write, workers, tmp_path, no_export):
    data, settings = tmp_path / "data", {**THREE_EPOCHS, "num_workers": workers}
    write(data)
    unbroken = train(bundle, data, tmp_path / "unbroken", **settings)
    paused = train(bundle, data, tmp_path / "paused", time_budget=0, **settings)
    assert tracked_epochs(paused) == [1]

    run(config_of(bundle), resume=str(paused))

    assert_same_checkpoints(paused, unbroken)
    assert tracked_epochs(paused) == [1, 2, 3]

    # Once finished, there is nothing left to do.
    run(str(paused / "configs/train.json"), resume=str(paused))
    assert_same_checkpoints(paused, unbroken)


def test_a_run_killed_while_saving_goes_on(tmp_path, no_export, monkeypatch):
    data = tmp_path / "data"
    write_chase(data)
    unbroken = train("pcat", data, tmp_path / "unbroken", **THREE_EPOCHS)

    def save_half(state, path):
        path.write_bytes(b"half a file")
        raise KeyboardInterrupt

    def die_in_epoch_two(handler, engine, save=CheckpointHandler.save):
        if engine.state.epoch == 2:
            patch.setattr(torch, "save", save_half)
        save(handler, engine)

    with monkeypatch.context() as patch:
        patch.setattr(CheckpointHandler, "save", die_in_epoch_two)
        with pytest.raises(SystemExit, match="--resume"):
            train("pcat", data, tmp_path / "killed", **THREE_EPOCHS)

    with pytest.raises(SystemExit, match="keeps the run's recipe, in which epochs is 3"):
        run(config_of("pcat"), resume=str(tmp_path / "killed"), epochs=9)
    run(config_of("pcat"), resume=str(tmp_path / "killed"))
    assert_same_checkpoints(tmp_path / "killed", unbroken)


def test_a_run_killed_in_its_first_epoch_needs_no_starting_weights(
    tmp_path, no_export, monkeypatch
):
    data, start = tmp_path / "data", tmp_path / "start.pt"
    write_chase(data)
    shutil.copy(train("pcat", data, tmp_path / "first") / "checkpoints/best.pt", start)
    unbroken = train("pcat", data, tmp_path / "unbroken", initial_weights=str(start))

    def die(handler, engine):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(CheckpointHandler, "save", die)
        with pytest.raises(SystemExit, match="--resume"):
            train("pcat", data, tmp_path / "killed", initial_weights=str(start))
    start.unlink()
    run(config_of("pcat"), resume=str(tmp_path / "killed"))
    assert_same_checkpoints(tmp_path / "killed", unbroken)


def test_two_processes_make_one_run(tmp_path):
    write_idrid(tmp_path / "data")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    command += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    command += ["-m", "monai.bundle", "run", "training", "--config_file", config_of("rtnet")]
    settings = {**TINY["rtnet"], "epochs": 2, "dataset_dir": tmp_path / "data"}
    command += [f"--{key}={value}" for key, value in settings.items()]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=900)

    (folder,) = (tmp_path / "runs/rtnet").iterdir()
    assert torch.load(folder / "checkpoints/last.pt")["epoch"] == 2
    assert (folder / "models/model.onnx").is_file()
    client = MlflowClient(f"sqlite:///{tmp_path}/runs/mlflow.db")
    (tracked,) = client.search_runs([client.get_experiment_by_name("rtnet").experiment_id])
    assert [point.step for point in client.get_metric_history(tracked.info.run_id, "loss")] == [
        1,
        2,
    ]


def test_the_last_epochs_are_validated_whatever_the_interval(tmp_path, no_export):
    write_chase(tmp_path / "data")
    folder = train("pcat", tmp_path / "data", tmp_path / "run", epochs=3, val_interval=2)
    assert tracked_epochs(folder, "val_ap") == [2, 3]


def test_a_validation_split_that_shows_nothing_is_refused(tmp_path):
    for split, (pixels, masks) in {"train": eye(0), "val": eye(1)}.items():
        save(tmp_path / "data" / split / "images/a.png", pixels)
        save(tmp_path / "data" / split / "masks/a.png", masks["vessels"] & (split == "train"))
    with pytest.raises(SystemExit, match="None of the validation photographs shows any vessels"):
        train("pcat", tmp_path / "data", tmp_path / "run")


def test_data_may_move_but_not_change(tmp_path, no_export):
    write_chase(tmp_path / "data")
    folder = train("pcat", tmp_path / "data", tmp_path / "run", epochs=3, time_budget=0)
    config = str(folder / "configs/train.json")
    write_hrf(tmp_path / "other")
    with pytest.raises(SystemExit, match="other photographs"):
        run(config, resume=str(folder), dataset_dir=str(tmp_path / "other"))

    moved = (tmp_path / "data").rename(tmp_path / "moved")
    run(config, resume=str(folder), dataset_dir=str(moved), time_budget=0)
    run(config, resume=str(folder))  # the command that the pause prints
    assert tracked_epochs(folder) == [1, 2, 3]


def test_a_run_stopped_while_choosing_thresholds_is_not_yet_a_bundle(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_chase(tmp_path / "data")
    monkeypatch.setattr("retina_monai.training.best_bundle.write_onnx", lambda *_: None)
    monkeypatch.setattr("retina_monai.training.best_bundle.Model", interrupt)
    with pytest.raises(SystemExit, match="--resume"):
        train("pcat", tmp_path / "data", tmp_path / "run")
    assert not (tmp_path / "run/configs/inference.json").exists()
    assert not (tmp_path / "run/models").exists()
