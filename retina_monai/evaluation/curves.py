"""Plots of the precision-recall, ROC and free-response curves."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from retina_monai.evaluation.detection import froc
from retina_monai.evaluation.histogram import marked_by_threshold, ratio
from retina_monai.evaluation.scoring import Scores

Curves = dict[str, tuple[np.ndarray, np.ndarray]]


def plot_curves(scores: Scores, title: str, folder: Path) -> None:
    """Write ``<data set>_pr.png``, ``_roc.png`` and ``_froc.png``, where there are such curves."""
    pr: Curves = {}
    roc: Curves = {}
    for name, histogram in scores.histograms.items():
        if histogram.counts[1].any():
            false, true = marked_by_threshold(histogram.occupied())
            recall = true / true[-1]
            pr[f"{name} {histogram.average_precision():.3f}"] = recall, true / (true + false)
            roc[f"{name} {histogram.roc_area():.3f}"] = (
                np.append(0, ratio(false, false[-1])),
                np.append(0, recall),
            )
    free_response = {kind: froc(matches) for kind, matches in scores.matches.items()}
    for suffix, curves, across, up in (
        ("pr", pr, "Recall", "Precision"),
        ("roc", roc, "False positive rate", "Sensitivity"),
        ("froc", free_response, "False positives per photograph", "Sensitivity"),
    ):
        if curves:
            _plot(curves, title, across, up).savefig(folder / f"{scores.data.name}_{suffix}.png")


def _plot(curves: Curves, title: str, across: str, up: str) -> Figure:
    figure = Figure(figsize=(5.5, 5), dpi=130, layout="constrained")
    axes = figure.subplots()
    for label, (xs, ys) in curves.items():
        axes.plot(xs, ys, label=label)
    axes.set_title(title, parse_math=False)
    axes.set(xlabel=across, ylabel=up, ylim=(0, 1.01))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower center")
    return figure
