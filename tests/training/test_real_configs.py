import json

import numpy as np
import pytest
import torch
from layouts import (
    LESION_LAYOUTS,
    VESSEL_LAYOUTS,
    write_chase,
    write_hrf,
    write_idrid,
    write_idrid_graded,
)
from mlflow import MlflowClient
from monai.bundle import ConfigParser
from recipes import SHORT, config_of, run, train

from retina_monai import Segmenter
from retina_monai.datasets import find_records
from retina_monai.datasets.demo import demo_folder
from retina_monai.evaluation.case import Case
from retina_monai.inference.model import Model
from retina_monai.shipped import bundle_folder
from retina_monai.training.tracking import LOCAL_STORE


def last_checkpoint(folder):
    return torch.load(folder / "checkpoints/last.pt", weights_only=True)


@pytest.mark.parametrize(
    ("bundle", "write"),
    [("rtnet", write) for write in LESION_LAYOUTS] + [("pcat", write) for write in VESSEL_LAYOUTS],
)
def test_every_layout_trains(bundle, write, tmp_path, no_export):
    write(tmp_path / "data")
    state = last_checkpoint(train(bundle, tmp_path / "data", tmp_path / "run"))
    score, epoch = state["best"]
    assert epoch == 1
    assert 0 < score < 1
    assert state["optimizer"]["state"]


@pytest.mark.parametrize(
    ("bundle", "writers", "overrides"),
    [
        ("rtnet", (write_idrid, write_idrid_graded), {}),
        ("pcat", (write_chase, write_hrf), {}),
        ("subpixel_unet", (write_chase, write_hrf), {}),
        ("landmarks", (write_idrid, write_idrid_graded), {"tile": 128}),
    ],
)
def test_the_shipped_recipes_train_the_shipped_networks(
    bundle, writers, overrides, tmp_path, no_export
):
    folders = [tmp_path / write.__name__ for write in writers]
    for write, folder in zip(writers, folders, strict=True):
        write(folder)
    configs = bundle_folder(bundle) / "configs"
    run(
        str(configs / "train.json"),
        dataset_dir=[str(folder) for folder in folders],
        output_dir=str(tmp_path / "run"),
        initial_weights=bundle,
        **{**SHORT, "diameter": 128, "crop_size": 128, **overrides},
    )
    assert last_checkpoint(tmp_path / "run")["epoch"] == 1


def test_a_run_learns_is_tracked_and_gives_one_answer_everywhere(tmp_path, capsys):
    settings = {"epochs": 3, "steps_per_epoch": 30, "batch_size": 4, "diameter": 256}
    folder = train("pcat", demo_folder(), tmp_path / "run", **settings)
    printed = capsys.readouterr().out
    assert "DEMO" in printed
    assert f"make evaluate WEIGHTS={folder}" in printed

    client = MlflowClient(f"sqlite:///{LOCAL_STORE.absolute()}")
    run_id = json.loads((folder / "mlflow.json").read_text())["run_id"]
    tracked = client.get_run(run_id)
    assert tracked.info.status == "FINISHED"
    assert tracked.data.params["steps_per_epoch"] == "30"
    losses = [point.value for point in client.get_metric_history(run_id, "loss")]
    assert len(losses) == 3
    assert losses[-1] < losses[0]
    assert tracked.data.metrics["val_ap"] > 0.5
    artifacts = {artifact.path for artifact in client.list_artifacts(run_id)}
    assert artifacts == {"train.json", "truth_and_prediction"}

    record = find_records(demo_folder(), ["vessels"])[-1]
    result = Segmenter("vessels", folder).segment(record.image)
    assert result.status == "warning"
    assert "demo weights" in result.message
    np.testing.assert_array_equal(Case(Model(folder), record).detected("vessels"), result.vessels)
    reference = Segmenter("vessels", folder, runtime="torch").segment(record.image).vessels
    assert 2 * (reference & result.vessels).sum() > 0.98 * (reference.sum() + result.vessels.sum())


@pytest.mark.parametrize(
    ("bundle", "device", "crops"),
    [("rtnet", "cpu", 2), ("rtnet", "cuda", 16), ("pcat", "cpu", 1), ("pcat", "cuda", 4)],
)
def test_the_papers_batches_are_split_to_fit_a_cpus_memory(bundle, device, crops):
    recipe = ConfigParser.load_config_file(config_of(bundle)) | {"demo": False, "device": device}
    assert ConfigParser(recipe).get_parsed_content("train::dataloader::batch_size") == crops
