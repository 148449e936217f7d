"""Scoring IDRiD's 27 test photographs at full size, beside scikit-learn."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.timing import Row, best_of, run_python
from retina_monai.datasets import find_records
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.inference.model import Model
from retina_monai.shipped import SHIPPED
from retina_monai.tasks.lesions import LESIONS

PHOTOGRAPHS = 3


def measure(idrid: Path, chase: Path, scratch: Path) -> Iterator[Row]:
    model = Model("rtnet")
    records = [record for record in find_records(idrid, LESIONS) if record.split == "test"]
    cases = [Case(model, record) for record in records[:PHOTOGRAPHS]]
    scores = np.concatenate([case.prediction.probability("ex")[case.inside] for case in cases])
    truth = np.concatenate([case.truth["ex"][case.inside] for case in cases])

    def with_histograms() -> tuple[float, float]:
        histogram = ScoreHistogram.of(scores, truth)
        return histogram.average_precision(), histogram.roc_area()

    ours = best_of(1, with_histograms)
    theirs = best_of(
        1, lambda: (average_precision_score(truth, scores), roc_auc_score(truth, scores))
    )
    yield Row(
        f"PR and ROC areas, one class of {PHOTOGRAPHS} at 12 MP", ours, "scikit-learn", theirs
    )

    usage = run_python(
        ["-m", "retina_monai", "evaluate", "--data", idrid, "-o", scratch / "scores"]
    )
    scaled = theirs * len(LESIONS) * len(records) / PHOTOGRAPHS
    what = f"`make evaluate` on {len(records)} at 12 MP, network and plots included"
    yield Row(
        what,
        usage.seconds,
        "scikit-learn's areas alone, scaled from above",
        scaled,
        usage.megabytes,
    )
    options = ["--bundle", SHIPPED["vessels"], "--data", chase, "-o", scratch / "small_scores"]
    usage = run_python(["-m", "retina_monai", "evaluate", *options])
    yield Row("`make evaluate`, vessels of 8 at 1 MP", usage.seconds, megabytes=usage.megabytes)
