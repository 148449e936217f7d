"""For whoever has a GPU: `make test-gpu`. Everything is held against the CPU's results."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from retina_monai.cli import main
from retina_monai.datasets import find_records
from retina_monai.datasets.demo import builtin_photograph, demo_folder
from retina_monai.evaluation.calibrate import pooled_histograms
from retina_monai.inference.model import Model
from retina_monai.shipped import bundle_folder

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]


def train(bundle, *arguments):
    config = bundle_folder(bundle) / "train.json"
    command = [sys.executable, "-m", "monai.bundle", "run", "training", "--config_file", config]
    subprocess.run([*command, *arguments], check=True)


def precision(run):
    model = Model(run, "openvino")
    records = [r for r in find_records(demo_folder(), model.spec.classes) if r.split == "test"]
    return np.mean([of.average_precision() for of in pooled_histograms(model, records).values()])


@pytest.mark.parametrize("bundle", ["rtnet", "pcat"])
def test_a_paused_training_learns_as_much_as_on_the_cpu_and_exports(bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(bundle, "--device", "cpu", "--output_dir", "cpu")
    train(bundle, "--device", "cuda", "--output_dir", "gpu", "--time_budget", "0")
    train(bundle, "--resume", "gpu")
    assert main(["export", "gpu", "-o", "exported"]) == 0
    assert precision(tmp_path / "exported" / bundle) > precision(tmp_path / "cpu") - 0.15


def test_segment_agrees_with_the_cpu(tmp_path):
    masks = []
    for device in ("cpu", "cuda"):
        out = tmp_path / device
        assert main(["segment", str(builtin_photograph()), "-o", str(out), "--device", device]) == 0
        assert device in json.loads((out / "run.json").read_text())["models"]["vessels"]["runtime"]
        masks.append(np.array(Image.open(next(out.glob("images/*/vessels.png")))))
    assert 2 * np.count_nonzero(np.logical_and(*masks)) > 0.98 * np.count_nonzero(masks)
