import json

import numpy as np
import pytest
from layouts import eye, save
from PIL import Image

from retina_monai.cli import main
from retina_monai.evaluation.repeatability import intraclass_correlation
from retina_monai.evaluation.screening import cut_offs

EYES = {f"eye{seed}": eye(seed) for seed in range(3)}


@pytest.fixture
def score(tmp_path):
    for name, (pixels, masks) in EYES.items():
        save(tmp_path / f"data/test/images/{name}.png", pixels)
        save(tmp_path / f"data/test/masks/{name}.png", masks["vessels"])

    def run(*folders):
        arguments = ["--data", tmp_path / "data", "--predictions", *folders, "-o", tmp_path / "out"]
        if code := main(["evaluate", *map(str, arguments)]):
            return code
        return json.loads((tmp_path / "out/scores.json").read_text())

    return run


@pytest.mark.parametrize(
    "write",
    [
        lambda path, mask: save(path.with_suffix(".png"), mask),
        lambda path, mask: save(path.with_name(f"{path.name}_pred.tif"), mask.astype(np.uint8)),
        lambda path, mask: save(path / "vessels_prob.png", np.uint16(5000 + 50000 * mask)),
        lambda path, mask: Image.fromarray(np.float32(0.2 + 0.6 * mask)).save(
            path.with_suffix(".tif")
        ),
        lambda path, mask: np.save(path, np.float32(0.9 * mask)[None]),
    ],
)
def test_the_true_masks_score_one_in_any_form(score, tmp_path, write):
    (tmp_path / "tool").mkdir()
    for name, (_, masks) in EYES.items():
        write(tmp_path / "tool" / name, masks["vessels"])
    (scores,) = (each["scores"] for each in score(tmp_path / "tool")["data_sets"].values())
    assert scores["masks"]["vessels"]["dice"]["value"] == 1
    assert scores["ranking"]["vessels"]["auc_pr"]["value"] == pytest.approx(1)


def test_two_tools_get_a_paired_difference(score, tmp_path):
    for name, (_, masks) in EYES.items():
        save(tmp_path / f"exact/{name}.png", masks["vessels"])
        save(tmp_path / f"shifted/{name}.png", np.roll(masks["vessels"], 1, (0, 1)))
    (tables,) = score(tmp_path / "exact", tmp_path / "shifted")["differences"]["shifted"].values()
    (own,) = json.loads((tmp_path / "out/shifted/scores.json").read_text())["data_sets"].values()
    difference, dice = tables["masks"]["vessels"]["dice"], own["scores"]["masks"]["vessels"]["dice"]
    assert difference == pytest.approx({name: value - 1 for name, value in dice.items()})
    assert difference["high"] < 0


def test_a_missing_or_cropped_prediction_is_an_error(score, tmp_path, capsys):
    for name, (_, masks) in EYES.items():
        save(tmp_path / f"cropped/{name}.png", masks["vessels"][:, :90])
    save(tmp_path / "few/eye0.png", EYES["eye0"][1]["vessels"])
    assert score(tmp_path / "cropped") == score(tmp_path / "few") == 2
    said = capsys.readouterr().err
    assert "own frame" in said
    assert "for 2 of 3" in said


def test_a_cut_off_is_the_highest_that_reaches_the_sensitivity():
    burdens = {3: range(1, 11), 0: [0, 0, 1.5, 2, 7]}
    eyes = [{"grade": grade, "lesion_burden": b} for grade, of in burdens.items() for b in of]
    (table,) = cut_offs(eyes, [0.9]).values()
    assert {name: cell.value for name, cell in table["for 0.9"].items()} == {
        "lesion_burden": 2,
        "sensitivity": 0.9,
        "specificity": 0.6,
    }


def test_the_intraclass_correlation_of_shrout_and_fleiss():
    ratings = np.array(
        [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    )
    groups = np.column_stack([[4] * 6, ratings.mean(axis=1), 4 * ratings.var(axis=1)])
    assert intraclass_correlation(groups) == pytest.approx(0.17, abs=0.005)
