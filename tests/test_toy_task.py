"""A task that only this file defines goes everywhere that the shipped ones do."""

import csv
import json

import numpy as np
import pytest
from PIL import Image
from toy_task import TOY, train_toy

from retina_monai.cli import main
from retina_monai.tasks import TASKS


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(TASKS, TOY.name, TOY)
        patch.chdir(root := tmp_path_factory.mktemp("toy"))
        yield root, train_toy(root)


def test_it_trains_and_is_scored(trained):
    root, run = trained
    assert (
        main(["evaluate", "--weights", str(run), "--data", str(root / "data"), "-o", "scores"]) == 0
    )
    with (root / "scores/photographs.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert min(float(row["green_dice"]), float(row["blue_dice"])) > 0.7


def test_it_segments_and_is_in_the_report(trained):
    root, run = trained
    photograph = root / "data/images/0.png"
    assert main(["segment", str(photograph), "-o", "out", "--models=dyes", f"--bundle={run}"]) == 0
    mask = Image.open(root / "out/images/0.png/dyes.png")
    assert set(np.unique(mask)) == {0, 1, 2, 3}
    assert mask.getpalette()[3:12] == [value for colour in TOY.colours for value in colour]
    with (root / "out/results.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert int(row["mixed_px2"]) == np.count_nonzero(np.array(mask) == 3)
    assert "Where both dyes lie" in (root / "out/columns.csv").read_text()
    assert json.dumps("green dye, blue dye") in (root / "out/report.html").read_text()
    assert len(list(root.glob("out/report_files/*/dyes.png"))) == 1
