import shutil

import pytest

from retina_monai.bundling.configs import write_json
from retina_monai.shipped import bundle_folder
from retina_monai.training.history import REPORT, History

SHIPPED = bundle_folder("subpixel_unet")


def finish(run, previous, used=True):
    write_json(run / REPORT, {"used": used, "previous_model": str(previous)})
    return run


@pytest.fixture
def own(tmp_path):
    return shutil.copytree(bundle_folder("pcat"), tmp_path / "own")


def test_a_fine_tuned_model_outlasts_new_shipped_weights(tmp_path, own, monkeypatch):
    run = finish(History.resumed(tmp_path, SHIPPED).new_run(), "anything")
    monkeypatch.setattr("retina_monai.training.history.bundle_folder", lambda _: own)
    history = History.resumed(tmp_path, own)
    assert history.current == run and history.new_run() == run.with_name("2")


@pytest.mark.parametrize("origin", ["/x/bundles/pcat", "/x/model/vessels-e38c01d2/1"])
def test_an_unrecorded_history_of_shipped_weights_is_taken_over(tmp_path, own, origin):
    run = finish(tmp_path / "vessels-e38c01d2/2", origin)
    finish(tmp_path / "vessels-00000000/1", "/x/bundles/subpixel_unet", used=False)
    assert History.resumed(tmp_path, SHIPPED).current == run
    (own / "models/model.pt").write_bytes(b"the user's own")
    assert History.resumed(tmp_path, own).current == own


def test_a_history_of_the_users_own_weights_is_not(tmp_path, own):
    run = finish(History.resumed(tmp_path, own).new_run(), own)
    assert History.resumed(tmp_path, SHIPPED).current == SHIPPED
    assert History.resumed(tmp_path, own).current == run
