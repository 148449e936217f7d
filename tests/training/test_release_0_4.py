"""What release 0.4.0 stored still opens. That release made the archive, with a tiny network."""

import json
import shutil
from pathlib import Path

import monai.bundle
import numpy as np
import pytest
import torch
from layouts import write_idrid
from PIL import Image
from recipes import config_of, run

from retina_monai import Segmenter
from retina_monai.bundling.configs import write_json
from retina_monai.datasets.demo import demo_folder
from retina_monai.model_spec import ModelSpec
from retina_monai.publishing.export import export_bundle
from retina_monai.shipped import bundle_folder
from retina_monai.study.catalogue import STUDIES
from retina_monai.study.protocol import Protocol
from retina_monai.study.run import Run
from retina_monai.training.fine_tuning import Settings, fine_tune
from retina_monai.training.history import History


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "stored_by_0.4.0.zip", tmp_path / "stored")
    return tmp_path / "stored"


@pytest.mark.parametrize("own_config", [True, False])
def test_a_paused_run_goes_on(stored, own_config, no_export):
    folder = stored / "paused"
    config = str(folder / "configs/train.json") if own_config else config_of("pcat")
    run(config, resume=str(folder), dataset_dir=str(demo_folder()))
    last = torch.load(folder / "checkpoints/last.pt")
    assert last["epoch"] == 2 and last["optimizer"]["state"][0]["step"] == 80
    assert last["best"][0] > 0.3


def test_an_export_segments_loads_and_fine_tunes_as_it_is(stored, tmp_path, no_export):
    bundle, photograph = stored / "pcat", demo_folder() / "test/images/demo_10.png"
    expected = Segmenter("vessels", bundle, runtime="torch").segment(photograph).vessels
    assert 0.01 < expected.mean() < 0.3
    for number, each in enumerate([bundle, export_bundle(bundle, tmp_path / "again")]):
        masks, folder = tmp_path / f"masks{number}", tmp_path / f"run{number}"
        config = str(each / "configs/inference.json")
        monai.bundle.run(config_file=config, dataset_dir=str(photograph), output_dir=str(masks))
        np.testing.assert_array_equal(Image.open(masks / "demo_10.png/vessels.png"), expected)

        weights = monai.bundle.load("pcat", bundle_dir=each.parent, device="cpu").state_dict()
        run(str(each / "train.json"), output_dir=str(folder), epochs=1, learning_rate=1e-9)
        tuned = torch.load(folder / "checkpoints/best.pt")
        torch.testing.assert_close(tuned["logits.weight"], weights["logits.weight"])


def test_a_copy_of_a_shipped_bundle_never_loads_as_the_papers_network(stored):
    write_json(stored / "paused/configs/shipped.json", {})
    with pytest.raises(SystemExit, match="retina-monai export"):
        monai.bundle.load("paused", bundle_dir=stored, device="cpu")


def test_a_label_fine_tune_stays_in_use_and_is_fine_tuned_further(stored):
    first = stored / "model/vessels-feaf2164/1"
    history = History.resumed(stored / "model", bundle_folder("subpixel_unet"))
    assert history.current == first

    data = demo_folder() / "train"
    photographs = sorted((data / "images").iterdir())[:3]
    labelled = {path.stem: (path, data / "masks/vessels" / path.name) for path in photographs}
    report = fine_tune(history, labelled, Settings(1, 1, only_if_better=False))
    assert history.current == first.with_name("2") and report["validation"] == ["demo_00"]
    assert ModelSpec.read(history.current).network_def == ModelSpec.read(first).network_def
    earlier = json.loads((first / "fine_tuning.json").read_text())
    assert report["before"]["dice"] == pytest.approx(earlier["after"]["dice"], abs=0.02)


def test_a_study_takes_further_rows(stored, tmp_path):
    write_idrid(tmp_path / "IDRiD")
    study = STUDIES["rtnet-core"]
    begun = Run(Protocol(study, tmp_path, "compact", None, None), tmp_path, study.rows[0], 0)
    today = begun.protocol.conditions(begun.row)
    inputs = {key: today[key] for key in ("steps", "IDRiD's photographs", "the vessel labeller")}
    recipe = json.loads((stored / "study_recipe.json").read_text())
    write_json(begun.conditions_file, inputs | recipe)
    begun.check()
    write_json(begun.conditions_file, inputs | recipe | {"crop_size": 64})
    with pytest.raises(ValueError, match="differs from this call in crop_size,"):
        begun.check()
