"""What the networks found in a photograph, the decisions laid over it, and what is then reported.

Raw findings never change, so a decision is undone by leaving it out.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np

from retina_monai.geometry.components import Components
from retina_monai.geometry.landmarks import side_of
from retina_monai.imaging.field import Field
from retina_monai.imaging.prediction import Prediction
from retina_monai.measurements import Landmarks, measure
from retina_monai.tasks import TASKS
from retina_monai.tasks.lesions import LESIONS, find_lesions

#: Why a lesion is set aside.
ARTEFACT, REJECTED = "camera artefact", "rejected in review"
UNRELIABLE = "cannot be judged in this photograph"
_NEGLIGIBLE = 4  # of 255
SET_ASIDE_COLUMNS = ("kind", "x", "y", "area_px2", "confidence", "reason")

#: A lesion's kind and centroid.
type Place = tuple[str, float, float]


@dataclass(frozen=True)
class Decisions:
    """Changes to one photograph's findings. A lesion's number is its index in `Findings.listed`.

    Attributes:
        set_aside: the reason for each lesion that is left out.
        kinds: the new kind of each lesion that was taken for another.
        added: missed lesions, as circles: kind, x, y and radius.
        landmarks: new values for ``disc``, ``disc_diameter`` and ``fovea``.
        kept: lesions that a person vouches for, even in a photograph too poor to count them.
    """

    set_aside: Mapping[int, str] = field(default_factory=dict)
    kinds: Mapping[int, str] = field(default_factory=dict)
    added: Sequence[tuple[str, int, int, int]] = ()
    landmarks: Mapping[str, Any] = field(default_factory=dict)
    kept: Collection[int] = ()

    @classmethod
    def of_artefacts(cls, numbers: Iterable[int]) -> Self:
        return cls(dict.fromkeys(map(int, numbers), ARTEFACT))


@dataclass(frozen=True, eq=False)
class Found:
    """The finding of each task that ran, by its name. Lesions and landmarks can be corrected."""

    field: Field
    found: Mapping[str, Any]

    @property
    def lesions(self) -> np.ndarray | None:
        return self.found.get("lesions")

    @property
    def landmarks(self) -> Landmarks | None:
        return self.found.get("landmarks")

    @cached_property
    def masks(self) -> dict[str, np.ndarray]:
        """The label map of each task that has one."""
        masks = {name: TASKS[name].mask(each, self.field) for name, each in self.found.items()}
        return {name: mask for name, mask in masks.items() if mask is not None}


@dataclass(frozen=True, eq=False)
class Findings(Found):
    """What the networks found, with all else that `measure` needs."""

    pixel_size_um: float | None = None
    unreliable: frozenset[str] = frozenset()
    confidences: Mapping[Place, float] | None = None
    #: The lesions' probabilities on their network's grid, from 0 to 255: (height, width, kinds).
    evidence: np.ndarray | None = None

    @cached_property
    def regions(self) -> dict[str, Components]:
        return {} if self.lesions is None else find_lesions(self.lesions)

    @cached_property
    def listed(self) -> list[dict[str, Any]]:
        """The kind, centroid, area and confidence of each lesion."""
        return [
            {"kind": kind, "x": x, "y": y, "area_px2": area}
            | {"confidence": (self.confidences or {}).get((kind, x, y))}
            for kind, regions in self.regions.items()
            for x, y, area in zip(
                *(values.tolist() for values in (*regions.centres, regions.areas)), strict=True
            )
        ]

    def numbers_at(self, kind: str, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """The number of the lesion of ``kind`` that holds each pixel, or -1."""
        regions, width = self.regions[kind], self.field.shape[1]
        if not regions.count:
            return np.full(len(xs), -1)
        held, wanted = regions.ys * width + regions.xs, ys.astype(np.intp) * width + xs
        places = np.searchsorted(held, wanted).clip(max=len(held) - 1)
        return np.where(
            (held[places] == wanted) & (xs < width), self._first(kind) + regions.ids[places], -1
        )

    def reasons(self, decisions: Decisions) -> dict[int, str]:
        """Why each lesion is left out that is, by its number."""
        doubtful = (n for n, lesion in enumerate(self.listed) if lesion["kind"] in self.unreliable)
        return {n: UNRELIABLE for n in doubtful if n not in decisions.kept} | dict(
            decisions.set_aside
        )

    def decided(self, decisions: Decisions) -> Reported:
        """Lay ``decisions`` over these findings."""
        kinds = [decisions.kinds.get(n, lesion["kind"]) for n, lesion in enumerate(self.listed)]
        reasons = self.reasons(decisions)
        changed = {
            "lesions": self._lesions_after(decisions, kinds, reasons),
            "landmarks": self._landmarks_after(decisions),
        }
        found = {name: changed.get(name, finding) for name, finding in self.found.items()}
        set_aside = [self.listed[n] | {"reason": r} for n, r in sorted(reasons.items())]
        return Reported(self.field, found, self, decisions, set_aside)

    def _first(self, kind: str) -> int:
        return sum(self.regions[earlier].count for earlier in LESIONS[: LESIONS.index(kind)])

    def _lesions_after(
        self, decisions: Decisions, kinds: Sequence[str], set_aside: Collection[int]
    ) -> np.ndarray | None:
        if self.lesions is None or not (set_aside or decisions.kinds or decisions.added):
            return self.lesions
        values = np.array([LESIONS.index(kind) + 1 for kind in kinds], np.uint8)
        values[list(set_aside)] = 0
        lesions = np.zeros_like(self.lesions)
        for kind, regions in self.regions.items():
            lesions[regions.ys, regions.xs] = values[self._first(kind) + regions.ids]
        for kind, x, y, radius in decisions.added:
            cv2.circle(lesions, (x, y), radius, (LESIONS.index(kind) + 1,), cv2.FILLED)
        return lesions

    def _landmarks_after(self, decisions: Decisions) -> Landmarks | None:
        if self.landmarks is None or not decisions.landmarks:
            return self.landmarks
        moved = self.landmarks.moved(**decisions.landmarks)
        before, after = (side_of(marks.disc, marks.fovea) for marks in (self.landmarks, moved))
        # The side may be the file's own word, which a small move must not overrule.
        return moved if after in (before, None) else replace(moved, side=after)


@dataclass(frozen=True, eq=False)
class Reported(Found):
    """``findings`` after ``decisions``.

    Attributes:
        set_aside: a row of `SET_ASIDE_COLUMNS` for each lesion that is left out.
        settled: tasks whose measurements and files stand from before, and are not made again.
    """

    findings: Findings
    decisions: Decisions
    set_aside: list[dict[str, Any]]
    settled: Collection[str] = ()

    @property
    def new_masks(self) -> dict[str, np.ndarray]:
        return {name: mask for name, mask in self.masks.items() if name not in self.settled}

    @property
    def measurements(self) -> dict[str, Any]:
        return self._measured[0]

    @property
    def lesion_table(self) -> list[dict[str, Any]]:
        return self._measured[1]

    @cached_property
    def _measured(self) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        raw = self.findings
        row, table = measure(
            self.field,
            pixel_size_um=raw.pixel_size_um,
            unreliable=raw.unreliable,
            settled=self.settled,
            **self.found,
        )
        for lesion in table:  # One that a person changed or added has none.
            lesion["confidence"] = (raw.confidences or {}).get(place_of(lesion))
        return row, table

    @property
    def unmeasured(self) -> list[str]:
        """The classes that were asked for, but cannot be measured."""
        asked = (name for task in self.found for name in TASKS[task].classes)
        return [name for name in asked if name in self.findings.unreliable]


def place_of(lesion: Mapping[str, Any]) -> Place:
    return lesion["kind"], lesion["x"], lesion["y"]


def confidences(
    prediction: Prediction, lesions: Mapping[str, Components]
) -> Iterator[tuple[Place, float]]:
    """Each lesion's mean probability."""
    for kind, regions in lesions.items():
        if regions.count:
            means = regions.mean(prediction.probability_at(kind, regions.xs, regions.ys))
            for x, y, mean in np.transpose([*regions.centres, means]).tolist():
                yield (kind, x, y), mean


def evidence_of(prediction: Prediction) -> np.ndarray:
    planes = dict(zip(prediction.classes, prediction.maps, strict=True))
    nothing = np.zeros(prediction.grid.shape, np.float32)
    levels = [cv2.convertScaleAbs(planes.get(kind, nothing), alpha=255) for kind in LESIONS]
    return cv2.threshold(cv2.merge(levels), _NEGLIGIBLE, 0, cv2.THRESH_TOZERO)[1]
