"""Whole photographs against their grades: clean healthy eyes, ranking, and the risk of oedema."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from retina_monai.artefacts import Detections, find_artefacts
from retina_monai.evaluation.bootstrap import estimate, estimate_mean
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ratio, roc_area
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.units import Row
from retina_monai.tasks.lesions import burden_points, find_lesions

REFERABLE_GRADE = 2
RISKS = (0, 1, 2)
SENSITIVITIES = (0.8, 0.9, 0.95)

#: A photograph's figures, its detections, and what each of those adds to the burden.
type Seen = tuple[Figures, Detections, np.ndarray]


def oedema_risk(row: Row) -> int | None:
    """IDRiD's rule: 0 without hard exudates, 2 with one within a disc diameter of the fovea."""
    if row["ex_count"] == 0:
        return 0
    distance = row.get("ex_fovea_distance_dd")
    return None if distance is None else 2 if float(distance) <= 1 else 1


def ranking_area(samples: np.ndarray) -> np.ndarray:
    """ROC area of each sample of (score, is positive), ``(samples, photographs, 2)``."""
    levels = np.unique(samples[..., 0])
    counts = np.zeros((len(samples), 2, len(levels)))
    places = samples[..., 1].astype(int), np.searchsorted(levels, samples[..., 0])
    np.add.at(counts, (np.arange(len(samples))[:, None], *places), 1)
    return roc_area(counts)


def quadratic_kappa(samples: np.ndarray) -> np.ndarray:
    """Cohen's kappa with squared weights of each sample of pairs, ``(samples, photographs, 2)``."""
    first, second = np.moveaxis(samples, -1, 0)
    by_chance = (first**2 + second**2).mean(-1) - 2 * first.mean(-1) * second.mean(-1)
    return 1 - ratio(((first - second) ** 2).mean(-1), by_chance)


def cut_offs(photographs: Sequence[Figures], sensitivities: Sequence[float]) -> dict[str, Table]:
    """The highest lesion burden from which referring an eye reaches each sensitivity."""
    graded = (seen for seen in photographs if seen.get("grade") is not None)
    pairs = np.array([(seen["lesion_burden"], seen["grade"] >= REFERABLE_GRADE) for seen in graded])
    if not len(pairs) or len(set(pairs[:, 1])) < 2:
        return {}
    table: Table = {}
    for wanted in sensitivities:
        cut_off = estimate(pairs, partial(_cut_off, wanted=wanted))
        referred, is_referable = pairs[:, 0] >= cut_off.value, pairs[:, 1] == 1
        table[f"for {wanted:g}"] = {
            "lesion_burden": cut_off,
            "sensitivity": estimate_mean(referred[is_referable]),
            "specificity": estimate_mean(~referred[~is_referable]),
        }
    return {"cut-off for grade 2 and up": table}


def _cut_off(samples: np.ndarray, wanted: float) -> np.ndarray:
    referable = (np.sort(sample[sample[:, 1] == 1, 0])[::-1] for sample in samples)
    return np.array(
        [of[math.ceil(round(wanted * len(of), 9)) - 1] if len(of) else np.nan for of in referable]
    )


class Screening(Section[Seen]):
    """For graded photographs. The camera's artefacts are set aside, as in ``segment``."""

    @property
    def applies(self) -> bool:
        return self.is_whole and any(record.grade is not None for record in self.records)

    def observe(self, case: Case) -> tuple[Seen, Figures]:
        row, lesions = case.measure(case.label_map, self.task.classes)
        figures: Figures = {
            "grade": case.record.grade,
            "lesions_marked": len(lesions),
            "lesion_burden": row["lesion_burden"],
        }
        if "landmarks" in case.found and case.record.oedema_risk is not None:
            figures["oedema_risk"] = oedema_risk(row)
            figures["true_oedema_risk"] = case.record.oedema_risk
        detections = Detections.of(find_lesions(case.label_map), case.pixels, case.field)
        diameters = detections.spots["diameter"] * case.field.shape[1]
        return (figures, detections, burden_points(diameters, case.field)), figures

    def revise(self, observations: Sequence[Seen]) -> list[Figures]:
        found = find_artefacts([detections for _, detections, _ in observations])
        return [
            {
                "lesions_marked": int((~is_artefact).sum()),
                "lesion_burden": float(points[~is_artefact].sum()),
            }
            if is_artefact.any()
            else {}
            for (_, _, points), is_artefact in zip(observations, found, strict=True)
        ]

    def tables(self, seen_in: Sequence[Seen]) -> dict[str, Table]:
        observations = [
            figures | new
            for (figures, _, _), new in zip(seen_in, self.revise(seen_in), strict=True)
        ]
        graded = [seen for seen in observations if seen["grade"] is not None]
        counts = [seen["lesions_marked"] for seen in graded if seen["grade"] == 0]
        burdens = [(seen["lesion_burden"], seen["grade"] >= REFERABLE_GRADE) for seen in graded]
        healthy: Table = {
            "lesions_marked": {
                "photographs": len(counts),
                "median": estimate(counts, lambda samples: np.median(samples, axis=1)),
                "90th_percentile": estimate(counts, lambda s: np.percentile(s, 90, axis=1)),
            }
        }
        referable: Table = {
            "lesion_burden": {
                "photographs": len(burdens),
                "auc_roc": estimate(burdens, ranking_area),
            }
        }
        return {"grade 0": healthy, "grade 2 and up": referable, **_oedema_tables(observations)}


def _oedema_tables(observations: Sequence[Figures]) -> dict[str, Table]:
    pairs = [
        (seen["true_oedema_risk"], seen["oedema_risk"])
        for seen in observations
        if "oedema_risk" in seen
    ]
    if not pairs:
        return {}
    answered = [pair for pair in pairs if pair[1] is not None]
    agreement: Table = {
        "from_exudates": {
            "photographs": len(pairs),
            "accuracy": estimate_mean([true == predicted for true, predicted in pairs]),
            "kappa": estimate(answered, quadratic_kappa),
        }
    }
    confusion: Table = {
        f"true_{true}": {
            **{f"predicted_{risk}": pairs.count((true, risk)) for risk in RISKS},
            "no_landmarks": pairs.count((true, None)),
        }
        for true in RISKS
    }
    return {"oedema risk": agreement, "oedema counts": confusion}
