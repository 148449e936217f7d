"""Lesion by lesion: how many are found, for how many false positives (FROC)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from retina_monai.evaluation.bootstrap import estimate_mean, estimate_pooled
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.components import Components, marked_pixels

FALSE_POSITIVE_LIMITS = (1, 2, 4, 8)


@dataclass(frozen=True)
class Matches:
    """One kind in one photograph. A detection finds every true lesion that it shares a pixel with.

    Attributes:
        lesions: how many true lesions there are.
        found: for each that is found, the confidence of the surest detection on it.
        false_positives: the confidence of each detection that finds none.
    """

    lesions: int
    found: np.ndarray
    false_positives: np.ndarray

    @classmethod
    def of(cls, detections: Components, confidence: np.ndarray, truth: np.ndarray) -> Matches:
        """``confidence`` has a value per detection."""
        lesions = Components(*marked_pixels(truth))
        numbered = np.zeros(truth.shape, np.int32)
        numbered[lesions.ys, lesions.xs] = lesions.ids + 1
        covered = numbered[detections.ys, detections.xs]
        surest = np.full(lesions.count + 1, -np.inf)
        np.maximum.at(surest, covered, confidence[detections.ids])
        found = surest[1:][np.isfinite(surest[1:])]
        return cls(lesions.count, found, confidence[detections.mean(covered) == 0])


def froc(matches: Sequence[Matches]) -> tuple[np.ndarray, np.ndarray]:
    """False positives per photograph, and sensitivity, as the least confidence falls."""
    found = np.sort(np.concatenate([match.found for match in matches]))
    false_positives = np.sort(np.concatenate([match.false_positives for match in matches]))
    levels = np.unique(np.concatenate([found, false_positives, [np.inf]]))[::-1]
    hits, misfires = (
        len(kept) - np.searchsorted(kept, levels) for kept in (found, false_positives)
    )
    return misfires / len(matches), ratio(hits, sum(match.lesions for match in matches))


def by_kind(observations: Sequence[dict[str, Matches]]) -> dict[str, list[Matches]]:
    """Each kind's matches in the photographs that label it."""
    kinds = dict.fromkeys(kind for seen in observations for kind in seen)
    return {kind: [seen[kind] for seen in observations if kind in seen] for kind in kinds}


class Detection(Section[dict[str, Matches]]):
    """The detections are the lesions of the written map, with the confidence of ``lesions.csv``."""

    def observe(self, case: Case) -> tuple[dict[str, Matches], Figures]:
        matches, figures = {}, {}
        for kind, truth in case.truth.items():
            detections = Components(*marked_pixels(case.detected(kind)))
            confidence = detections.mean(
                case.prediction.probability_at(kind, detections.xs, detections.ys)
            )
            match = matches[kind] = Matches.of(detections, confidence, truth)
            figures[f"{kind}_lesions"] = match.lesions
            figures[f"{kind}_found"] = len(match.found)
            figures[f"{kind}_false_marks"] = len(match.false_positives)
        return matches, figures

    def tables(self, observations: Sequence[dict[str, Matches]]) -> dict[str, Table]:
        table: Table = {}
        for kind, matches in by_kind(observations).items():
            found = [(len(match.found), match.lesions) for match in matches]
            false_positives, sensitivity = froc(matches)
            table[kind] = {
                "lesions": sum(match.lesions for match in matches),
                "sensitivity": estimate_pooled(found, lambda sums: ratio(*sums.T)),
                "false_marks": estimate_mean([len(match.false_positives) for match in matches]),
                **{
                    f"found_at_{limit}": float(sensitivity[false_positives <= limit][-1])
                    for limit in FALSE_POSITIVE_LIMITS
                },
            }
        return {"detection": table}
