"""Score a finished run, and keep what the study's table and plots need of it."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np

from retina_monai.atomic import write_bytes
from retina_monai.evaluation.bootstrap import Estimate
from retina_monai.evaluation.histogram import ScoreHistogram, marked_by_threshold
from retina_monai.evaluation.outputs import write_outputs
from retina_monai.evaluation.scoring import Scores, score
from retina_monai.evaluation.selection import select_data
from retina_monai.inference.model import Model
from retina_monai.inference.picture_network import PictureNetwork
from retina_monai.model_spec import TORCH_WEIGHTS
from retina_monai.ranks import Ranks
from retina_monai.study.catalogue import Figures
from retina_monai.study.run import Run
from retina_monai.training.tracking import tracked_run

#: Written last, so a run that has it is finished.
RESULT = "scores/study.json"
RECALLS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class Result:
    """One run on one data set. ``precisions`` are at ``RECALLS``, and ``losses`` by step."""

    run: Run
    data_set: str
    split: str
    photographs: int
    runtime: str
    parameters: int
    seconds_per_step: float
    losses: list[tuple[int, float]]
    precisions: dict[str, list[float]]
    scores: dict[str, Estimate]
    has_paper: bool

    @property
    def paper(self) -> Figures:
        return self.run.row.paper.get(self.data_set, {}) if self.has_paper else {}


def score_run(run: Run, study_name: str) -> None:
    """Write the run's ``scores/``, as ``make evaluate`` would, and add them to its MLflow run."""
    # OpenVINO would run some rows in int8 and others not, which is as large as some differences.
    model, folder = Model(run.folder, "torch"), (run.folder / RESULT).parent
    data_sets = select_data(list(run.protocol.folders.values()), model.spec.classes, "test")
    all_scores = [score(model, data, (), Ranks()) for data in data_sets]
    folder.mkdir(exist_ok=True)
    write_outputs(folder, model, (), all_scores)

    client, run_id = tracked_run(run.folder)
    for tag, text in {"study": study_name, "row": run.row.name}.items():
        client.set_tag(run_id, tag, text)
    for scores in all_scores:
        prefix = scores.data.split + (f"_{scores.data.name}" if len(all_scores) > 1 else "")
        for name, estimate in _estimates(scores).items():
            client.log_metric(run_id, f"{prefix}_{name}", estimate.value)

    length = run.protocol.steps_per_epoch
    epochs = sorted(client.get_metric_history(run_id, "loss"), key=lambda epoch: epoch.step)
    # The median passes over the epochs that hold a validation or a pause.
    seconds = [(after.timestamp - before.timestamp) / 1000 for before, after in pairwise(epochs)]
    network = PictureNetwork(model.spec, run.folder / TORCH_WEIGHTS)
    shared = {
        "runtime": model.runtime_name,
        "parameters": sum(weight.numel() for weight in network.parameters()),
        "seconds_per_step": median(seconds) / length if seconds else math.nan,
        "losses": [(epoch.step * length, epoch.value) for epoch in epochs],
    }
    stored = [shared | _stored(scores) for scores in all_scores]
    write_bytes(run.folder / RESULT, json.dumps(stored).encode())


def read_results(runs: Iterable[Run]) -> list[Result]:
    """Of those runs that are finished."""
    results = []
    for run in runs:
        path = run.folder / RESULT
        for stored in json.loads(path.read_bytes()) if path.is_file() else ():
            scores = {
                name: Estimate(value, np.array(resampled))
                for name, (value, resampled) in stored.pop("scores").items()
            }
            results.append(Result(run, scores=scores, **stored))
    return results


def _stored(scores: Scores) -> dict[str, Any]:
    return {
        "data_set": scores.data.name,
        "split": scores.data.split,
        "photographs": len(scores.data.records),
        "precisions": {
            name: _precisions(histogram)
            for name, histogram in scores.histograms.items()
            if histogram.counts[1].any()
        },
        # Every run meets the same resamples, so their differences give a paired interval.
        "scores": {
            name: (estimate.value, estimate.resampled.round(6).tolist())
            for name, estimate in _estimates(scores).items()
        },
        # The evaluation adds a paper's row only for real weights on its whole test split.
        "has_paper": any(name.endswith("paper") for name in scores.tables.get("ranking", ())),
    }


def _estimates(scores: Scores) -> dict[str, Estimate]:
    return {
        f"{name}_{column}": cell
        for title in ("ranking", "masks")
        for name, row in scores.tables.get(title, {}).items()
        for column, cell in row.items()
        if isinstance(cell, Estimate) and name in (*scores.histograms, "mean")
    }


def _precisions(histogram: ScoreHistogram) -> list[float]:
    false, true = marked_by_threshold(histogram.occupied())
    reached = np.searchsorted(true, RECALLS * true[-1])
    return (true / (true + false))[reached].round(4).tolist()
