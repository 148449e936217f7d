import json
import shutil

import numpy as np
import pytest
from PIL import Image
from tiny_bundles import lopsided_photograph, make_run

from retina_monai.imaging.write import write_label_map
from retina_monai.model_spec import ModelSpec
from retina_monai.shipped import SHIPPED, bundle_folder
from retina_monai.tasks import TASKS
from retina_monai.training.fine_tuning import Settings, fine_tune
from retina_monai.training.history import RELEASED, REPORT, History


@pytest.mark.parametrize("task", ["vessels", "lesions"])
def test_the_next_release_will_know_todays_weights(task, tmp_path):
    history = History(tmp_path, bundle_folder(SHIPPED[task]))
    assert RELEASED.get(history.folder.name) == SHIPPED[task]


@pytest.mark.parametrize(
    ("task", "folder", "recipe"),
    [("lesions", "lesions-f9c7af0c", "rtnet"), ("vessels", "vessels-e38c01d2", "pcat")],
)
def test_a_model_fine_tuned_with_release_0_1_stays_in_use(task, folder, recipe, tmp_path):
    shipped, models = bundle_folder(SHIPPED[task]), tmp_path / "model"
    assert History.resumed(models, shipped).current == shipped

    (run := models / folder / "1").mkdir(parents=True)
    (run / REPORT).write_text(json.dumps({"used": True}))
    history = History.resumed(models, shipped)
    assert (history.current, history.origin) == (run, bundle_folder(recipe))
    assert history.new_run() == models / folder / "2"

    own = shutil.copytree(bundle_folder("landmarks"), tmp_path / "own")
    shutil.copy(shipped / "configs/inference.json", own / "configs")
    assert History.resumed(models, own).current == own


@pytest.mark.slow
def test_fine_tuning_goes_on_with_an_earlier_releases_network(tmp_path):
    first = make_run("rtnet", tmp_path / "model/lesions-505403ae/1")
    (first / REPORT).write_text(json.dumps({"used": True, "train": [], "validation": []}))
    pixels, labelled = lopsided_photograph(), {}
    mask = np.zeros(pixels.shape[:2], np.uint8)
    mask[100:130, 200:240] = 1
    for name, rows in (("upright", np.s_[:]), ("turned", np.s_[::-1])):
        labelled[name] = image, label = tmp_path / f"{name}.png", tmp_path / f"{name}_label.png"
        Image.fromarray(pixels[rows]).save(image)
        write_label_map(label, mask[rows], TASKS["lesions"].colours)

    history = History.resumed(tmp_path / "model", bundle_folder("rtnet"))
    fine_tune(history, labelled, Settings(max_epochs=1, steps_per_epoch=1))
    before, after = ModelSpec.read(first), ModelSpec.read(history.current)
    assert history.current.name == "2" and before.network_def != history.spec.network_def
    assert (after.network_def, after.diameter) == (before.network_def, before.diameter)
