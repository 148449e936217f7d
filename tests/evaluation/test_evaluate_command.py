"""The command, on painted photographs and ONNX models that mark one colour per class."""

import csv
import json
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score, roc_auc_score

from retina_monai.cli import main
from retina_monai.datasets import find_records
from retina_monai.evaluation.calibrate import choose_thresholds
from retina_monai.evaluation.published import beside_paper
from retina_monai.evaluation.selection import DataSet
from retina_monai.imaging.field import find_field
from retina_monai.inference.model import Model
from retina_monai.shipped import SHIPPED
from retina_monai.tasks.lesions import LESIONS

SHAPE = (120, 160)  # all retina, so the field's diameter is the diagonal, 200
RETINA = (150, 80, 40)
COLOURS = {
    "ex": (240, 240, 60),
    "he": (60, 20, 20),
    "ma": (240, 20, 120),
    "se": (240, 240, 240),
    "vessels": (40, 40, 140),
    "disc": (60, 220, 60),
    "disc_centre": (60, 220, 60),
    "fovea": (60, 220, 220),
}
NETWORK = """
<ir_version: 8, opset_import: ["" : 13]>
marker (uint8[1, H, W, 3] picture) => (float[1, K, H, W] probabilities)
<int64[1] axis = {1}, float reach = {2500}, float softness = {600}> {
    pixels = Cast<to = 1>(picture)
    per_class = Unsqueeze(pixels, axis)
    difference = Sub(per_class, colours)
    distance = ReduceSumSquare<axes = [4], keepdims = 0>(difference)
    nearness = Sub(reach, distance)
    logits = Div(nearness, softness)
    probabilities = Sigmoid(logits)
}
"""


def write_bundle(folder, name, classes, demo=False):
    network = onnx.parser.parse_model(NETWORK)
    colours = np.float32([COLOURS[name] for name in classes]).reshape(-1, 1, 1, 3)
    network.graph.initializer.append(onnx.numpy_helper.from_array(colours, "colours"))
    for part in ("configs", "models"):
        (folder / part).mkdir(parents=True)
    onnx.save(network, folder / "models/model.onnx")
    spec = {
        **{"format_version": 1, "name": name, "classes": classes, "network_def": {}, "demo": demo},
        **{"diameter": 200, "enhancement": "none", "activation": "sigmoid", "tile": None},
        "thresholds": dict.fromkeys(classes, 0.5),
        "least_peak": 0.0,
    }
    (folder / "configs/inference.json").write_text(json.dumps(spec))
    return folder


def box(x, y, width=10, height=10):
    mask = np.zeros(SHAPE, bool)
    mask[y : y + height, x : x + width] = True
    return mask


def save(path, array):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path)


def paint(seed=0, **masks):
    pixels = np.full((*SHAPE, 3), RETINA)
    for name, mask in masks.items():
        pixels[mask] = COLOURS[name]
    return np.uint8(pixels + np.random.default_rng(seed).integers(-12, 13, pixels.shape))


@pytest.fixture(scope="module")
def bundles(tmp_path_factory):
    root = tmp_path_factory.mktemp("bundles")
    return SimpleNamespace(
        lesions=write_bundle(root / "lesions", "rtnet", LESIONS),
        vessels=write_bundle(root / "vessels", "pcat", ["vessels"]),
        landmarks=write_bundle(root / "landmarks", "landmarks", ["disc", "disc_centre", "fovea"]),
    )


@pytest.fixture(scope="module")
def clinic(tmp_path_factory):
    """In each photograph one exudate is missed, and one haemorrhage is marked wrongly."""
    folder = tmp_path_factory.mktemp("sets") / "clinic"
    for seed, name in enumerate(["test/=1+1", "test/b", "test/c", "validation/d", "train/e"]):
        split, stem = name.split("/")
        seen = {kind: box(15 + 30 * i, 20, 10, 10 + seed) for i, kind in enumerate(LESIONS)}
        seen["vessels"] = box(20, 100, 120, 4)
        pixels = paint(seed, **seen | {"he": seen["he"] | box(50, 60)})
        save(folder / split / "images" / f"{stem}.png", pixels)
        for kind, mask in (seen | {"ex": seen["ex"] | box(15, 60)}).items():
            save(folder / split / "masks" / kind / f"{stem}.png", mask)
    return folder


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sets") / "graded"
    landmarks = {"disc": box(120, 50, 21, 21), "fovea": box(55, 55, 11, 11)}
    eyes = [
        (0, 0, {}),
        (0, 0, {"ma": box(20, 20) | box(40, 20)}),
        (2, 1, {"ex": box(20, 20)}),
        (3, 2, {"ex": box(70, 55), "he": box(20, 20) | box(40, 20)}),
    ]
    lines = ["image,dr_grade,dme_risk,disc_x,disc_y,fovea_x,fovea_y,split"]
    for number, (grade, risk, lesions) in enumerate(eyes):
        save(folder / "images" / f"{number}.png", paint(**landmarks, **lesions))
        lines.append(f"{number}.png,{grade},{risk},133,64,60,60,test")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder


@pytest.fixture
def evaluate(tmp_path, monkeypatch, bundles):
    """Runs the command; returns the tables of its one data set, by title, row and column."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(SHIPPED, "landmarks", bundles.landmarks)

    def run(weights, data):
        assert main(["evaluate", "--weights", str(weights), "--data", str(data), "-o", "out"]) == 0
        (data_set,) = json.loads((tmp_path / "out/scores.json").read_text())["data_sets"].values()
        return data_set["scores"]

    return run


def values(row):
    return {column: cell["value"] for column, cell in row.items()}


def test_lesion_scores(evaluate, bundles, clinic, tmp_path, capsys):
    scores = evaluate(bundles.lesions, clinic)
    printed = capsys.readouterr().out
    assert printed.startswith(f"Weights: rtnet in {bundles.lesions}")
    assert "(test split, 3 photographs)" in printed
    assert "paper" not in printed

    model, probability, truth = Model(bundles.lesions), [], []
    for image in (clinic / "test/images").iterdir():
        pixels = np.array(Image.open(image))
        field = find_field(pixels)
        probability += model.predict(pixels, field).probability("he")[field.mask()].tolist()
        truth += np.array(Image.open(clinic / "test/masks/he" / image.name))[field.mask()].tolist()
    ranking = scores["ranking"]["he"]
    expected = average_precision_score(truth, probability)
    assert ranking["auc_pr"]["value"] == pytest.approx(expected, abs=1e-3)
    assert ranking["auc_roc"]["value"] == pytest.approx(roc_auc_score(truth, probability), abs=1e-4)
    assert ranking["auc_pr"]["low"] < expected < ranking["auc_pr"]["high"]

    assert values(scores["masks"]["ex"]) == pytest.approx({"dice": 660 / 960, "iou": 330 / 630})
    assert scores["masks"]["ma"]["dice"] == {"value": 1, "low": 1, "high": 1}
    found = {kind: values(row) for kind, row in scores["detection"].items()}
    assert (found["ex"]["sensitivity"], found["ex"]["false_marks"]) == (0.5, 0)
    assert (found["he"]["sensitivity"], found["he"]["false_marks"]) == (1, 1)
    assert scores["agreement"]["ex_count"]["bias"]["value"] == -1
    assert scores["agreement"]["se_area_px2"]["concordance"]["value"] == 1

    with (tmp_path / "out/photographs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["test/=1+1", "test/b", "test/c"]
    assert float(rows[0]["ex_dice"]) == pytest.approx(2 / 3)
    assert {path.name for path in tmp_path.glob("out/*.png")} == {
        f"clinic_{curve}.png" for curve in ("pr", "roc", "froc")
    }


def test_vessel_scores_with_a_second_observer_and_the_publishers_field(evaluate, bundles, tmp_path):
    vessel, beyond_the_field = box(20, 60, 100, 4), box(145, 20, 5, 50)
    for number in ("01", "02"):
        part = tmp_path / "DRIVE/test"
        save(part / f"images/{number}_test.tif", paint(vessels=vessel | beyond_the_field))
        save(part / f"1st_manual/{number}_manual1.gif", vessel)
        save(part / f"2nd_manual/{number}_manual2.gif", box(20, 60, 50, 4))
        save(part / f"mask/{number}_test_mask.gif", box(0, 0, 140, 120))
    masks = evaluate(bundles.vessels, tmp_path / "DRIVE")["masks"]
    assert set(values(masks["vessels"]).values()) == {1}
    assert values(masks["second observer"]) == pytest.approx(
        {
            "dice": 2 / 3,
            "sensitivity": 0.5,
            "specificity": 1,
            "accuracy": 1 - 200 / (140 * 120),
            "cl_dice": pytest.approx(2 / 3, abs=0.01),
        }
    )


def test_graded_photographs(evaluate, bundles, graded):
    scores = evaluate(bundles.lesions, graded)
    assert "ranking" not in scores
    assert values(scores["grade 0"]["lesions_marked"]) == pytest.approx(
        {"photographs": 2, "median": 1, "90th_percentile": 1.8}
    )
    assert scores["grade 2 and up"]["lesion_burden"]["auc_roc"]["value"] == 0.75
    assert values(scores["oedema risk"]["from_exudates"]) == {
        "photographs": 4,
        "accuracy": 1,
        "kappa": 1,
    }


def test_landmark_errors(evaluate, bundles, graded):
    scores = evaluate(bundles.landmarks, graded)
    assert scores["centres"]["disc"]["mean_error_px"]["value"] == pytest.approx(5, abs=0.1)
    assert scores["centres"]["fovea"]["mean_error_px"]["value"] == pytest.approx(0, abs=0.1)
    assert scores["side"]["side"]["accuracy"]["value"] == 1


def test_without_a_test_split_validation_is_scored_into_a_new_folder(
    bundles, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    for split in ("train", "validation"):
        save(tmp_path / "own" / split / "images/a.png", paint(vessels=box(20, 60, 100, 4)))
        save(tmp_path / "own" / split / "masks/a.png", box(20, 60, 100, 4))
    for _ in range(2):
        assert main(["evaluate", "--weights", str(bundles.vessels), "--data", "own"]) == 0
    assert "no test split, so its validation split is scored" in capsys.readouterr().out
    assert len(list(tmp_path.glob("runs/evaluation/pcat-*/scores.json"))) == 2


def test_bad_input_is_a_short_error(bundles, clinic, tmp_path, capsys):
    (tmp_path / "scores.json").write_text("earlier")
    for weights, data, cause in [
        (tmp_path / "no-run", clinic, "no-run"),
        (bundles.vessels, tmp_path / "no-data", "no-data"),
        (bundles.landmarks, clinic, "no labels for disc"),
        (bundles.vessels, clinic, "already holds a scores.json"),
    ]:
        assert (
            main(["evaluate", "--weights", str(weights), "--data", str(data), "-o", str(tmp_path)])
            == 2
        )
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line
    assert (tmp_path / "scores.json").read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "demo", "source", "split", "count", "shown"),
    [
        ("rtnet", False, "IDRiD", "test", 27, True),
        ("rtnet", True, "IDRiD", "test", 27, False),
        ("rtnet", False, "IDRiD", "validation", 27, False),
        ("rtnet", False, "IDRiD", "test", 26, False),
        ("rtnet", False, "demo", "test", 27, False),
        ("other", False, "IDRiD", "test", 27, False),
    ],
)
def test_the_paper_stands_only_beside_its_own_test(name, demo, source, split, count, shown):
    data = DataSet(source, "", split, [SimpleNamespace(source=source)] * count, "")
    ours = {"ex": {"auc_pr": 0.5}}
    paper = {"ex, paper": {"auc_pr": 0.9024, "auc_roc": 0.998}} if shown else {}
    tables = beside_paper({"ranking": ours}, SimpleNamespace(name=name, demo=demo), data)
    assert tables == {"ranking": ours | paper}


def test_chosen_thresholds_separate_the_classes(bundles, clinic):
    records = [record for record in find_records(clinic, LESIONS) if record.split == "validation"]
    model = Model(bundles.lesions)
    thresholds = choose_thresholds(model, records)
    assert list(thresholds) == list(LESIONS)
    # Microaneurysms get 0.97 or more, and everything else nearly 0.
    assert thresholds["ma"] == pytest.approx(0.485, abs=0.01)
    assert choose_thresholds(model, []) == dict.fromkeys(LESIONS, 0.5)


def test_two_ranks_write_what_one_process_writes(bundles, clinic, tmp_path):
    arguments = ["--weights", str(bundles.lesions), "--data", str(clinic), "-o"]
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = str(server.getsockname()[1])
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "WORLD_SIZE": "2"}
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    ranks = [
        subprocess.Popen(
            [sys.executable, "-m", "retina_monai.evaluation", *arguments, tmp_path / "two"],
            env={**os.environ, **meeting, **loopback, "RANK": rank},
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    try:
        assert main(["evaluate", *arguments, str(tmp_path / "one")]) == 0
        printed = [rank.communicate(timeout=300)[0] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert [rank.returncode for rank in ranks] == [0, 0]
    assert printed[0].startswith(b"Weights") and b"Weights" not in printed[1]
    for name in ("scores.json", "photographs.csv"):
        assert (tmp_path / "two" / name).read_text() == (tmp_path / "one" / name).read_text()
