import json
import shutil

import pytest

from retina_monai.label.history import RELEASED, REPORT, History
from retina_monai.shipped import SHIPPED, bundle_folder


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
