"""Choose the thresholds that turn a model's probabilities into masks."""

from collections.abc import Iterable

from retina_monai.datasets import Record
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.inference.model import Model


def choose_thresholds(model: Model, records: Iterable[Record]) -> dict[str, float]:
    """The threshold of each class with the best pooled Dice on ``records``.

    Give validation records only. A class that none of them shows keeps the model's threshold.
    """
    chosen = {name: of.best_threshold() for name, of in pooled_histograms(model, records).items()}
    return model.spec.thresholds | chosen


def pooled_histograms(model: Model, records: Iterable[Record]) -> dict[str, ScoreHistogram]:
    """Of each class that the records show."""
    pooled = {name: ScoreHistogram() for name in model.spec.classes}
    for record in records:
        case = Case(model, record)
        for name in case.truth:
            pooled[name] += case.histogram(name)
    return {name: histogram for name, histogram in pooled.items() if histogram.counts[1].any()}
