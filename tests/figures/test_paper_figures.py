import dataclasses

import numpy as np
import pytest
import torch
from layouts import write_idrid
from PIL import Image
from tiny_bundles import SPECS, lopsided_photograph

from retina_monai import cli
from retina_monai.bundling.configs import write_configs
from retina_monai.datasets import find_records
from retina_monai.errors import InputError
from retina_monai.figures.attention import explain, plot_explanation
from retina_monai.figures.distances import measure, summary
from retina_monai.figures.predictions import panels
from retina_monai.imaging.field import find_field
from retina_monai.inference.model import Model
from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.networks import RTNet
from retina_monai.shipped import bundle_folder
from retina_monai.tasks.lesions import LESIONS


def untrained(folder, tile=None, **changes):
    network_def = SPECS["rtnet"]["network_def"] | changes
    spec = dataclasses.replace(
        ModelSpec.read(bundle_folder("rtnet")), network_def=network_def, diameter=200, tile=tile
    )
    write_configs(folder, spec)
    (folder / "models").mkdir()
    arguments = {name: value for name, value in network_def.items() if name != "_target_"}
    torch.save(RTNet(**arguments).state_dict(), folder / TORCH_WEIGHTS)
    return folder


@pytest.mark.parametrize("tile", [None, 64])
@pytest.mark.parametrize("point", [(130, 280), (450, 170)])
def test_the_explained_point_is_the_one_asked_for(point, tile, tmp_path):
    pixels, (x, y) = lopsided_photograph(), point
    pixels[y - 3 : y + 4, x - 3 : x + 4] = (255, 255, 255)
    explanation = explain(pixels, x, y, untrained(tmp_path, tile))
    column, row = explanation.point
    assert explanation.pixels[row, column].min() > 240
    assert list(explanation.maps) == ["global", "self", "cross"]
    assert {of.shape for of in explanation.maps.values()} == {explanation.pixels.shape[:2]}
    assert tile is None or explanation.pixels.shape == (tile, tile, 3)


def test_cbam_is_drawn_as_a_gate(tmp_path):
    run = untrained(tmp_path, global_block="cbam", relation="none")
    figure = plot_explanation(explain(lopsided_photograph(), 200, 200, run))
    assert figure.axes[1].get_title().startswith("CBAM")
    assert figure.axes[1].images[1].get_clim() == (0, 1)


def test_what_cannot_be_explained_is_refused(tmp_path):
    baseline = untrained(tmp_path, global_block="none", relation="none")
    for x, y, bundle, message in [
        (480, 10, "rtnet", "outside the 480 x 400 photograph"),
        (-1, 200, "rtnet", "outside the 480 x 400 photograph"),
        (10, 200, "rtnet", "field of view"),
        (200, 200, "pcat", "needs an RTNet"),
        (200, 200, baseline, "no attention"),
    ]:
        with pytest.raises(InputError, match=message):
            explain(lopsided_photograph(), x, y, bundle)


def test_explain_writes_a_new_file_and_never_the_photograph(tmp_path, capsys):
    photograph = tmp_path / "eye.png"
    Image.fromarray(lopsided_photograph()).save(photograph)
    before = photograph.read_bytes()
    command = ["explain", str(photograph), "--at", "200.4,150"]
    command += ["--bundle", str(untrained(tmp_path / "run")), "-o"]
    assert cli.main([*command, str(photograph)]) == 2
    assert "already exists" in capsys.readouterr().err
    assert photograph.read_bytes() == before
    assert cli.main([*command, str(tmp_path / "look.txt")]) == 2
    assert cli.main([*command, str(tmp_path / "look.png")]) == 0
    assert Image.open(tmp_path / "look.png").width > 2000


def test_distances_of_a_drawn_eye():
    field = find_field(np.full((600, 800, 3), 128, np.uint8))  # 1000 across, so a gap is 20
    masks = {name: np.zeros(field.shape, bool) for name in (*LESIONS, "vessels")}
    assert measure(masks, field, np.random.default_rng(0)) == {}

    masks["vessels"][:, 98:103] = True
    for name, x, y in [
        ("se", 160, 300),
        ("he", 190, 340),
        ("he", 700, 50),
        ("ma", 400, 200),
        ("ex", 392, 270),
        ("ex", 408, 270),
        ("ex", 400, 500),
    ]:
        masks[name][y - 2 : y + 3, x - 2 : x + 3] = True
    measured = measure(masks, field, np.random.default_rng(0))
    assert {pair: sorted(of.lesions.round(3)) for pair, of in measured.items()} == {
        "SE to HE": [50],
        "EX cluster to MA": [70, 300],
        "SE to vessel midline": [60],
        "MA to vessel midline": [300],
    }

    # Half of the frame lies over 300 pixels from the vessel, and 85% of it over 60.
    draws = [measure(masks, field, np.random.default_rng(seed)) for seed in range(20)]
    table = summary({pair: [each[pair] for each in draws] for pair in measured})
    assert table["MA to vessel midline"]["nearer"].value == pytest.approx(0.5, abs=0.05)
    assert table["MA to vessel midline"]["random_median_px"] == pytest.approx(300, abs=30)
    assert table["SE to vessel midline"]["nearer"].value == pytest.approx(0.85, abs=0.04)


def test_the_figure_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    data = write_idrid(tmp_path / "data/IDRiD")
    bare, truth, _ = panels(find_records(data, LESIONS)[-1], [Model("rtnet")])
    assert bare.shape == truth.shape
    assert 0 < (bare != truth).any(axis=2).mean() < 0.3

    assert cli.main(["figure", "distances"]) == cli.main(["figure", "predictions"]) == 0
    assert len(list(tmp_path.glob("runs/figures/*.png"))) == 2
    assert "SE to HE" in capsys.readouterr().out
    for arguments, message in [
        (["distances", "--weights", "rtnet"], "not a model of vessels"),
        (["predictions", "--weights", "rtnet", "pcat"], "must all find"),
        (["predictions", "--photographs", "IDRiD_01"], "not in the test split"),
    ]:
        assert cli.main(["figure", *arguments, "-o", "new.png"]) == 2
        assert message in capsys.readouterr().err
