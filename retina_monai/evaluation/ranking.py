"""How well the probabilities rank pixels: areas under the PR and ROC curves."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from retina_monai.evaluation.bootstrap import Estimate, estimate_pooled
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ScoreHistogram, average_precision, ratio, roc_area
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table

CoarseCounts = dict[str, np.ndarray]


class Ranking(Section[CoarseCounts]):
    """Scores come from the exact ``pooled`` histograms, intervals from coarse ones."""

    @cached_property
    def pooled(self) -> dict[str, ScoreHistogram]:
        return {name: ScoreHistogram() for name in self.classes}

    def observe(self, case: Case) -> tuple[CoarseCounts, Figures]:
        coarse, figures = {}, {}
        for name in self.pooled:
            histogram = case.histogram(name) if name in case.truth else ScoreHistogram()
            self.pooled[name] += histogram
            coarse[name] = histogram.coarse().astype(np.uint32)
            figures[f"{name}_auc_pr"] = histogram.average_precision()
            figures[f"{name}_auc_roc"] = histogram.roc_area()
        return coarse, figures

    def tables(self, observations: Sequence[CoarseCounts]) -> dict[str, Table]:
        areas: dict[str, dict[str, Estimate]] = {}
        for name, exact in self.pooled.items():
            counts = np.array([coarse[name] for coarse in observations])
            counts = counts[..., counts.any(axis=(0, 1))]
            areas[name] = {
                "auc_pr": estimate_pooled(counts, average_precision).moved_to(
                    exact.average_precision()
                ),
                "auc_roc": estimate_pooled(counts, roc_area).moved_to(exact.roc_area()),
            }
        table: Table = {name: {**row} for name, row in areas.items()}
        if len(table) == len(self.task.classes) > 1:
            table["mean"] = {
                column: Estimate.mean([row[column] for row in areas.values()])
                for column in ("auc_pr", "auc_roc")
            }
            for count in (11, 33):
                sampled = [sampled_pr_area(exact, count) for exact in self.pooled.values()]
                for name, area in zip(table, [*sampled, float(np.mean(sampled))], strict=True):
                    table[name][f"auc_pr_{count}"] = area
        return {"ranking": table}


def sampled_pr_area(histogram: ScoreHistogram, count: int) -> float:
    """Trapezoids between ``count`` even thresholds from 0 to 1, as some papers report AUC-PR.

    The last threshold marks nothing, and where nothing is marked the precision counts as 1.
    """
    confusions = np.array([histogram.confusion(t) for t in np.linspace(0, 1, count)[:-1]])
    hits, marked = confusions[:, 1, 1], confusions[:, :, 1].sum(axis=1)
    recall = np.append(ratio(hits, hits[0]), 0)
    precision = np.append(np.nan_to_num(ratio(hits, marked), nan=1), 1)
    return float(-np.diff(recall) @ (precision[:-1] + precision[1:]) / 2)
