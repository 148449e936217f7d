"""A study's loss and precision-recall curves, as in RTNet's Figure 5."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from retina_monai.atomic import atomic
from retina_monai.study.result import RECALLS, Result


def plot_study(path: Path, results: Sequence[Result]) -> None:
    """The results of one data set: a colour for each row, and later seeds dashed."""
    first = results[0]
    count = 1 + len(first.precisions)
    figure = Figure(figsize=(4.6 * count, 4.8), dpi=110, layout="constrained")
    losses, *panels = figure.subplots(1, count, squeeze=False)[0]
    losses.set(title="Training loss", xlabel="Step", yscale="log")
    study, seen = first.run.protocol.study, set()
    for result in results:
        row = result.run.row
        label = f"{row.name}, seed {result.run.seed}"
        style: dict[str, Any] = {"color": f"C{study.rows.index(row)}", "linewidth": 1.2}
        style["linestyle"] = "--" if row.name in seen else "-"
        seen.add(row.name)
        losses.plot(*zip(*result.losses, strict=True), marker=".", label=label, **style)
        for axes, (name, precisions) in zip(panels, result.precisions.items(), strict=True):
            column = f"{name}_auc_pr"
            paper = f" (paper {result.paper[column]:.3f})" if column in result.paper else ""
            area = f"{label}: {result.scores[column].value:.3f}{paper}"
            axes.plot(RECALLS, precisions, label=area, **style)
            axes.set(title=name, xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.01))
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.suptitle(f"{study.title}. {first.data_set}, {first.split} split", parse_math=False)
    with atomic(path) as temporary:
        figure.savefig(temporary)
