"""How well measurements of the predicted masks agree with those of the true masks."""

from collections.abc import Sequence

import numpy as np

from retina_monai.classes import LESIONS, VESSELS
from retina_monai.evaluation.bootstrap import estimate, estimate_mean
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.units import Row
from retina_monai.measurements import measure

COMPARED = (
    "lesion_burden",
    *(f"{kind}_{quantity}" for quantity in ("count", "area_px2") for kind in LESIONS),
    "ex_fovea_distance_dd",
    "vessel_density_percent",
    "vessel_length_density_per_px",
    "vessel_calibre_px",
    "vessel_tortuosity",
    "vessel_branch_points",
    "vessel_fractal_dimension",
)

#: (predicted, true) of each measurement that neither leaves blank.
Pairs = dict[str, np.ndarray]


def concordance(pairs: np.ndarray) -> np.ndarray:
    """Lin's concordance correlation of ``(..., photographs, 2)``: 1 only if all pairs are equal."""
    predicted, true = np.moveaxis(pairs, -1, 0)
    unpaired = predicted.var(-1) + true.var(-1) + (predicted - true).mean(-1) ** 2
    return 1 - ratio(((predicted - true) ** 2).mean(-1), unpaired)


class Agreement(Section[Pairs]):
    """Bland and Altman's bias and limits of agreement, and the concordance."""

    def observe(self, case: Case) -> tuple[Pairs, Figures]:
        true_map = np.zeros(case.field.shape, np.uint8)
        for name, mask in case.truth.items():
            true_map[mask] = 1 + case.prediction.classes.index(name)
        predicted, true = _measure(case, case.label_map), _measure(case, true_map)
        pairs, figures = {}, {}
        for name in (name for name in COMPARED if name in true):
            figures[name], figures[f"true_{name}"] = predicted[name], true[name]
            if predicted[name] is not None and true[name] is not None:
                pairs[name] = np.array([predicted[name], true[name]], float)
        return pairs, figures

    def tables(self, observations: Sequence[Pairs]) -> dict[str, Table]:
        table: Table = {}
        for name in COMPARED:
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


def _measure(case: Case, label_map: np.ndarray) -> Row:
    if VESSELS in case.truth:
        return measure(case.field, vessels=label_map)[0]
    unlabelled = set(LESIONS) - set(case.truth)
    row, _ = measure(case.field, lesions=label_map, landmarks=case.landmarks, unreliable=unlabelled)
    return row
