"""How well measurements of the predicted masks agree with those of the true masks."""

from collections.abc import Sequence

import numpy as np

from retina_monai.evaluation.bootstrap import estimate, estimate_mean
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table

#: (predicted, true) of each measurement that neither leaves blank.
Pairs = dict[str, np.ndarray]


def concordance(pairs: np.ndarray) -> np.ndarray:
    """Lin's concordance correlation of ``(..., photographs, 2)``: 1 only if all pairs are equal."""
    predicted, true = np.moveaxis(pairs, -1, 0)
    unpaired = predicted.var(-1) + true.var(-1) + (predicted - true).mean(-1) ** 2
    return 1 - ratio(((predicted - true) ** 2).mean(-1), unpaired)


class Agreement(Section[Pairs]):
    """Bland and Altman's bias and limits of agreement, and the concordance."""

    @property
    def _compared(self) -> list[str]:
        return [column.name for column in self.task.columns if column.compared]

    def observe(self, case: Case) -> tuple[Pairs, Figures]:
        maps = case.label_map, self.task.compose(case.truth)
        predicted, true = (case.measure(labels, list(case.truth))[0] for labels in maps)
        pairs, figures = {}, {}
        for name in (name for name in self._compared if name in true):
            figures[name], figures[f"true_{name}"] = predicted[name], true[name]
            if predicted[name] is not None and true[name] is not None:
                pairs[name] = np.array([predicted[name], true[name]], float)
        return pairs, figures

    def tables(self, observations: Sequence[Pairs]) -> dict[str, Table]:
        table: Table = {}
        for name in self._compared:
            pairs = np.array([seen[name] for seen in observations if name in seen])
            if len(pairs) < 2:
                continue
            errors = pairs[:, 0] - pairs[:, 1]
            table[name] = {
                "photographs": len(pairs),
                "true_mean": float(pairs[:, 1].mean()),
                "bias": estimate_mean(errors),
                "limits": float(1.96 * errors.std(ddof=1)),
                "concordance": estimate(pairs, concordance),
            }
        return {"agreement": table}
