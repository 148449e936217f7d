import csv
import json

import numpy as np
import pytest
from filelock import FileLock
from layouts import write_chase, write_hrf, write_idrid

from retina_monai.bundling.configs import write_json
from retina_monai.cli import main
from retina_monai.study.catalogue import STUDIES
from retina_monai.study.protocol import Protocol
from retina_monai.study.result import RECALLS, RESULT
from retina_monai.study.run import Run
from retina_monai.training.tracking import tracked_run

CORE = STUDIES["rtnet-core"]


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_idrid(tmp_path / "data/IDRiD")
    return tmp_path / "runs/studies/rtnet-core"


def leave_finished(out, name, seed, resampled):
    """What a scored run of the default recipe leaves, with every score at its median."""
    (row,) = (row for row in CORE.rows if row.name == name)
    run = Run(Protocol(CORE, None, "compact", None, None), out, row, seed)
    write_json(run.conditions_file, run.protocol.conditions(row))
    stored = {
        "data_set": "IDRiD",
        "split": "test",
        "photographs": 27,
        "runtime": "torch cpu f32",
        "parameters": 1234,
        "seconds_per_step": 0.5,
        "losses": [(500, 1.0), (1000, 0.5)],
        "precisions": {"ex": (1 - RECALLS).tolist()},
        "scores": dict.fromkeys(CORE.columns, (np.median(resampled), resampled.tolist())),
        "has_paper": True,
    }
    write_json(run.folder / RESULT, [stored])


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_table_holds_every_finished_run_with_paired_differences_and_the_paper(out):
    spread = np.linspace(0.4, 0.6, 1001)
    leave_finished(out, "gtb", 0, spread + 0.01)
    leave_finished(out, "baseline", 10, spread - 0.02)
    leave_finished(out, "baseline", 2, spread)
    assert main(["study", "rtnet-core", "--rows", "gtb"]) == 0

    lines = table(out / "rtnet-core.csv")
    assert [line["row"] + line["seed"] for line in lines] == ["baseline2", "baseline10", "gtb0"]
    assert [line["ma_auc_pr_paper"] for line in lines] == ["0.4279", "0.4279", "0.4071"]
    assert [line["mean_auc_pr_difference_low"] for line in lines] == ["", "-0.02", "0.01"]
    page = (out / "rtnet-core.md").read_text()
    assert "| gtb | 0 | 0.5100 [0.415, 0.605] | +0.0100 [+0.010, +0.010] |" in page
    assert page.count("| *baseline, paper* |  | 0.6230 |  | 0.8593 | 0.6284 |") == 1
    assert (out / "rtnet-core_IDRiD.png").is_file()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--steps", "2000"], "steps"),
        (["--recipe", "paper", "--steps", "1000"], "encoder"),
        (["--overlay", "slower.json"], "learning_rate"),
        (["--data", "fewer"], "IDRiD's photographs"),
    ],
)
def test_other_conditions_are_not_mixed_with_earlier_rows(arguments, named, out, tmp_path, capsys):
    leave_finished(out, "baseline", 0, np.array([0.5]))
    (tmp_path / "slower.json").write_text('{"learning_rate": 0.0001}')
    for path in list(write_idrid(tmp_path / "fewer").rglob("IDRiD_81*")):
        path.unlink()
    assert main(["study", "rtnet-core", "--rows", "gtb", *arguments]) == 2
    assert named in capsys.readouterr().err.split("differs")[1]
    assert not (out / "gtb-seed0").exists()


def test_a_run_that_another_process_holds_is_passed_over(out, capsys):
    with FileLock(out / "locks/gtb-seed0"):
        assert main(["study", "rtnet-core", "--rows", "gtb"]) == 0
    assert "gtb-seed0: in another process" in capsys.readouterr().out
    assert not (out / "gtb-seed0").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rtnet-core", "--rows", "gtb,fuul"], "no row 'fuul'"),
        (["rtnet-core", "--seeds", "0,-1"], "'0,-1'"),
        (["rtnet-core", "--steps", "0"], "STEPS must be a number above 0"),
        (["rtnet-core", "--steps", "70"], "multiple of 50"),
        (["rtnet-core", "--overlay", "none.json"], "'none.json'"),
        (["rtnet-core", "--data", "nowhere"], "nowhere"),
        (["generalisation"], "no folder CHASE_DB1"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(arguments, message, out, capsys):
    assert main(["study", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not out.parent.exists()


@pytest.mark.slow
def test_a_row_pauses_resumes_and_scores_as_the_evaluation_does(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_chase(tmp_path / "data/CHASE_DB1")
    write_hrf(tmp_path / "data/HRF")
    write_json(tmp_path / "tiny.json", {"diameter": 128, "crop_size": 64, "steps_per_epoch": 2})
    command = ["generalisation", "--overlay", "tiny.json", "--steps", "6", "-o", "it's, here"]
    out = tmp_path / command[-1]

    assert main(["study", *command, "--time-budget", "0.002"]) == 0
    printed = capsys.readouterr().out
    assert "unet_chase_db1-seed0: paused" in printed
    assert "dropblock_hrf-seed0: waiting" in printed
    assert not (out / "generalisation.csv").exists()

    assert main(["study", *command, "--rows", "unet_chase_db1"]) == 0
    run = out / "unet_chase_db1-seed0"
    lines = table(out / "generalisation.csv")
    assert [line["data_set"] for line in lines] == ["CHASE_DB1", "HRF"]
    assert not any(name.endswith("paper") for name in lines[0])
    client, run_id = tracked_run(run)
    tracked = client.get_run(run_id).data
    assert (tracked.tags["study"], tracked.tags["row"]) == ("generalisation", "unet_chase_db1")
    assert [epoch.step for epoch in client.get_metric_history(run_id, "loss")] == [1, 2, 3]

    assert (
        main(["evaluate", f"--weights={run}", "--data=data/HRF", "--runtime=torch", "-o", "again"])
        == 0
    )
    scores = json.loads((tmp_path / "again/scores.json").read_text())["data_sets"]["HRF"]["scores"]
    dice = scores["masks"]["vessels"]["dice"]["value"]
    assert float(lines[1]["vessels_dice"]) == pytest.approx(dice, abs=1e-5)
    assert tracked.metrics["test_HRF_vessels_dice"] == pytest.approx(dice)
