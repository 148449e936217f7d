"""How well the written masks cover the true ones."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from retina_monai.datasets.labels import read_label
from retina_monai.evaluation.bootstrap import Statistic, estimate_pooled
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.skeleton import Skeleton

SECOND_OBSERVER = "second observer"

#: Places in a tally. A hit is a pixel of a centre line that lies in the other mask.
TP, FP, FN, TN, LINE_HITS, LINE, TRUE_LINE_HITS, TRUE_LINE = range(8)

Tallies = dict[str, np.ndarray]


def _fraction(part: Sequence[int], whole: Sequence[int]) -> Statistic:
    return lambda tally: ratio(tally[..., part].sum(axis=-1), tally[..., whole].sum(axis=-1))


def cl_dice(tally: np.ndarray) -> np.ndarray:
    """Shit et al., CVPR 2021: the harmonic mean of how much of each centre line is covered."""
    precision = np.nan_to_num(_fraction([LINE_HITS], [LINE])(tally))
    sensitivity = _fraction([TRUE_LINE_HITS], [TRUE_LINE])(tally)
    return 2 * precision * sensitivity / np.maximum(precision + sensitivity, 1e-12)


AREA_SCORES = {"dice": _fraction([TP, TP], [TP, TP, FP, FN]), "iou": _fraction([TP], [TP, FP, FN])}
VESSEL_SCORES: dict[str, Statistic] = {
    "dice": AREA_SCORES["dice"],
    "sensitivity": _fraction([TP], [TP, FN]),
    "specificity": _fraction([TN], [TN, FP]),
    "accuracy": _fraction([TP, TN], [TP, FP, FN, TN]),
    "cl_dice": cl_dice,
}


def tally(marked: np.ndarray, truth: np.ndarray, inside: np.ndarray, lines: bool) -> np.ndarray:
    """Count the pixels inside by outcome; with ``lines``, those of both centre lines too."""
    marked, truth = marked & inside, truth & inside
    both, all_marked, all_true = map(np.count_nonzero, (marked & truth, marked, truth))
    neither = np.count_nonzero(inside) - all_marked - all_true + both
    counts = [both, all_marked - both, all_true - both, neither]
    for mask, other in ((marked, truth), (truth, marked)) if lines else ():
        hits = other[Skeleton(mask).mask]
        counts += [np.count_nonzero(hits), hits.size]
    return np.array(counts)


class Overlap(Section[Tallies]):
    """Dice and IoU, with any second observer's against the first."""

    scores: ClassVar[dict[str, Statistic]] = AREA_SCORES

    def observe(self, case: Case) -> tuple[Tallies, Figures]:
        lines = cl_dice in self.scores.values()
        tallies = {
            name: tally(case.detected(name), truth, case.inside, lines)
            for name, truth in case.truth.items()
        }
        figures = {
            f"{name}_{column}": float(score(counts))
            for name, counts in tallies.items()
            for column, score in self.scores.items()
        }
        if case.record.second_observer and len(case.truth) == 1:
            second = read_label(case.record.second_observer, case.field.shape)
            (first,) = case.truth.values()
            tallies[SECOND_OBSERVER] = tally(second, first, case.inside, lines)
        return tallies, figures

    def tables(self, observations: Sequence[Tallies]) -> dict[str, Table]:
        table: Table = {}
        for name in dict.fromkeys(name for tallies in observations for name in tallies):
            counts = [tallies[name] for tallies in observations if name in tallies]
            table[name] = {
                column: estimate_pooled(counts, score) for column, score in self.scores.items()
            }
        return {"masks": table}


class VesselOverlap(Overlap):
    """The scores that papers on vessels report."""

    scores = VESSEL_SCORES
