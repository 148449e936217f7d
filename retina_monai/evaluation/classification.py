"""Whether the network tells its classes apart on the true centre lines."""

from collections.abc import Sequence

import numpy as np

from retina_monai.evaluation.bootstrap import estimate_pooled
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.skeleton import Skeleton


def balanced_accuracy(tally: np.ndarray) -> np.ndarray:
    """Of ``(..., classes, 2)``: the pixels that were right, and all."""
    return ratio(tally[..., 0], tally[..., 1]).mean(axis=-1)


class Classification(Section[np.ndarray]):
    """Pixels of one class alone count. Where the label map has none, the likelier class does."""

    def observe(self, case: Case) -> tuple[np.ndarray, Figures]:
        names = list(case.truth)
        xs, ys = Skeleton(np.logical_or.reduce(list(case.truth.values()))).points.T
        truth = np.array([case.truth[name][ys, xs] for name in names])
        truth &= truth.sum(axis=0) == 1
        votes = [
            case.detected(name)[ys, xs] + case.prediction.probability_at(name, xs, ys)
            for name in names
        ]
        chosen = np.argmax(votes, axis=0) == np.arange(len(names))[:, None]
        tally = np.column_stack([(truth & chosen).sum(axis=1), truth.sum(axis=1)])
        return tally, {"balanced_accuracy": float(balanced_accuracy(tally))}

    def tables(self, observations: Sequence[np.ndarray]) -> dict[str, Table]:
        score = estimate_pooled(observations, balanced_accuracy)
        return {"centre lines": {" or ".join(self.classes): {"balanced_accuracy": score}}}
