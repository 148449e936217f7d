import json

import numpy as np
from layouts import eye, save
from mlflow import MlflowClient

from retina_monai.cli import main
from retina_monai.datasets import find_records
from retina_monai.datasets.labels import shows
from retina_monai.training.tracking import LOCAL_STORE


def test_validation_gets_an_eye_that_shows_a_lesion(tmp_path):
    for diseased in range(5):
        for number in range(6):
            pixels, masks = eye(number)
            save(tmp_path / f"{diseased}/images/{number}.png", pixels)
            save(
                tmp_path / f"{diseased}/masks/ex/{number}.png",
                masks["ex"] & (number - diseased in (0, 1)),
            )
        records = find_records(tmp_path / str(diseased), ["ex"])
        assert {record.split for record in records if shows(record)} == {"train", "validation"}


def test_train_compares_with_the_shipped_model_and_records_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number in range(3):
        pixels, masks = eye(number)
        save(tmp_path / f"mine/images/{number}.png", pixels)
        save(tmp_path / f"mine/masks/{number}.png", masks["vessels"])
    assert (
        main(
            ["train", "vessels", "--data", "mine", "--epochs=1", "--steps-per-epoch=3", "-o", "new"]
        )
        == 0
    )
    (tables,) = json.loads((tmp_path / "new/comparison/scores.json").read_text())["differences"][
        "new"
    ].values()
    gain = tables["ranking"]["vessels"]["auc_pr"]["value"]
    assert ("Use the new one" if gain > 0 else "Keep the shipped model") in capsys.readouterr().out

    run_id = json.loads((tmp_path / "new/mlflow.json").read_text())["run_id"]
    tracked = MlflowClient(f"sqlite:///{LOCAL_STORE.absolute()}").get_run(run_id)
    assert np.isfinite(tracked.data.metrics["mine/validation/masks/vessels/dice"])
    assert tracked.data.params["output_dir"] == str(tmp_path / "new")
    assert "retina_monai_version" in tracked.data.tags
    assert tracked.inputs.dataset_inputs[0].dataset.digest
