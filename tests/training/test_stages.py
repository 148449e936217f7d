"""The stage files that make the shipped models again."""

import json
import shutil

import pytest
import torch
from layouts import (
    write_chase,
    write_deepdrid,
    write_hrf,
    write_hrf_av,
    write_idrid,
    write_idrid_graded,
)
from monai.bundle import ConfigParser
from recipes import SHORT, run

from retina_monai.errors import InputError
from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.publishing.stages import add_stage, retrain, stage_files
from retina_monai.shipped import BUNDLES, bundle_folder
from retina_monai.training.recipes import fine_tuning_recipe, unreferenced, wired

SMALL = {**SHORT, "diameter": 128, "crop_size": 64, "shares": {}}
STAGES = [file for name in BUNDLES for file in stage_files(bundle_folder(name))]
WRITERS = {
    "CHASE_DB1": write_chase,
    "DeepDRiD_small": write_deepdrid,
    "HRF_AV": lambda folder: write_hrf_av(folder.with_name("HRF")),
    "IDRiD": write_idrid,
    "IDRiD_graded": write_idrid_graded,
}


def write_data(root, stage):
    """Stand-ins under the names of a stage's data sets."""
    for folder in (root / name for name in stage["dataset_dir"]):
        if not folder.exists():
            WRITERS.get(folder.name, write_hrf)(folder)
    return [str(root / folder) for folder in stage["dataset_dir"][:2]]


@pytest.mark.parametrize("name", BUNDLES)
def test_the_last_stage_describes_the_shipped_model_and_its_fine_tuning(name):
    bundle = bundle_folder(name)
    last, spec = wired(json.loads(stage_files(bundle)[-1].read_text())), ModelSpec.read(bundle)
    parser = ConfigParser(last | {"pretrained": False})
    for key in ("diameter", "enhancement", "activation", "tile"):
        assert parser.get_parsed_content(key) == getattr(spec, key)
    weights = torch.load(bundle / TORCH_WEIGHTS)
    assert parser.get_parsed_content("network_def").state_dict().keys() == weights.keys()
    tuning = json.loads((bundle / "configs/train.json").read_text())
    assert tuning == fine_tuning_recipe(bundle), "ship the bundle's own folder"
    for key in ("transforms", "crop", "loss", "optimizer"):
        assert tuning[key] == last[key]


@pytest.mark.parametrize("name", BUNDLES)
def test_stages_start_and_learn_from_earlier_stages_only(name, tmp_path, monkeypatch):
    recipes = []
    monkeypatch.setattr("retina_monai.publishing.stages.run_recipe", recipes.append)
    for file in stage_files(bundle_folder(name)):
        for folder in json.loads(file.read_text())["dataset_dir"]:
            (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    retrain(name, tmp_path / "data", tmp_path / "out")
    used = set()
    for number, recipe in enumerate(recipes):
        sources = {recipe.get(key) for key in ("initial_weights", "teacher_weights")}
        sources -= {None, "@initial_weights"}
        assert sources <= {earlier["output_dir"] for earlier in recipes[:number]}
        used |= sources
    assert used == {recipe["output_dir"] for recipe in recipes[:-1]}


@pytest.mark.slow
@pytest.mark.parametrize("file", STAGES, ids=lambda file: f"{file.parents[1].name}-{file.stem}")
def test_each_stage_trains_alone(file, tmp_path, no_export):
    stage, name = json.loads(file.read_text()), file.parents[1].name
    assert not unreferenced(wired(stage))
    settings = {"dataset_dir": write_data(tmp_path, stage), "output_dir": str(tmp_path / "run")}
    settings |= {"pretrained": False} if "pretrained" in stage else {}
    settings |= {"teacher_weights": name} if "teacher_weights" in stage else {}
    run(str(file), initial_weights="null", **SMALL, **settings)
    assert torch.load(tmp_path / "run/checkpoints/last.pt")["optimizer"]["state"]


@pytest.mark.slow
def test_one_command_chains_the_stages_and_runs_become_stages(tmp_path, monkeypatch):
    bundle = tmp_path / "bundle"
    (bundle / "configs").mkdir(parents=True)
    for file in stage_files(bundle_folder("subpixel_unet"))[:2]:
        shutil.copy(file, bundle / "configs")
    monkeypatch.setattr("retina_monai.publishing.stages.bundle_folder", lambda _: bundle)
    with pytest.raises(InputError, match="CHASE_DB1', which is missing"):
        retrain("subpixel_unet", tmp_path / "data", tmp_path / "runs")

    write_data(tmp_path, json.loads(file.read_text()))
    last = retrain("subpixel_unet", tmp_path / "data", tmp_path / "runs", **SMALL)
    stored = json.loads((last / "configs/train.json").read_text())
    assert stored["initial_weights"] == str(tmp_path / "runs/stage1")
    weights = (last / "checkpoints/best.pt").read_bytes()
    assert retrain("subpixel_unet", tmp_path / "data", tmp_path / "runs") == last
    assert (last / "checkpoints/best.pt").read_bytes() == weights

    places = {"output_dir": "runs/subpixel_unet/stage3"}
    places["initial_weights"] = "runs/subpixel_unet/stage2"
    added = json.loads(add_stage(bundle, last).read_text())
    assert wired(added) == wired(json.loads(file.read_text()) | SMALL | places)
    with pytest.raises(InputError, match="cannot be stage 4"):
        add_stage(bundle, tmp_path / "runs/stage1")
