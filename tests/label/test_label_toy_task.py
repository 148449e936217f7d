"""MONAI Label serves a task that the package does not know."""

import io
from pathlib import Path

import numpy as np
import pytest
from label_server import running
from offline import Offline
from PIL import Image
from toy_task import TOY, train_toy

from retina_monai.tasks import TASKS

pytestmark = pytest.mark.label

SERVE = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[1])!r})
from toy_task import TOY; from retina_monai.tasks import TASKS; TASKS[TOY.name] = TOY
from retina_monai.cli import main; main()
"""


def test_it_is_inferred_and_its_labels_are_stored(tmp_path, monkeypatch):
    monkeypatch.setitem(TASKS, TOY.name, TOY)
    monkeypatch.chdir(tmp_path)
    run, studies = train_toy(tmp_path), tmp_path / "data/images"
    (user := tmp_path / "user").mkdir()
    with running(
        Offline(user), "-c", SERVE, "label", studies, "--models=dyes", f"--bundle={run}"
    ) as server:
        png = server.ask("POST", "/infer/dyes?image=0&output=image").content
        server.ask("PUT", "/datastore/label?image=0&tag=dyes", files={"label": ("0.png", png)})
    inferred = np.array(Image.open(io.BytesIO(png)))
    assert set(np.unique(inferred)) == {0, 1, 2, 3}
    assert np.array_equal(Image.open(studies / "labels/dyes/0.png"), inferred)
