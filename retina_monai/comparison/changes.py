"""Each lesion of two registered photographs: new, resolved, persistent, or not seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

import cv2
import numpy as np

from retina_monai.comparison.registration import Registration, Warp
from retina_monai.findings import Reported
from retina_monai.tasks import quality
from retina_monai.tasks.lesions import LESIONS, find_lesions

#: A dot of blood is called either, from one photograph to the next, and so is a pale patch.
_LOOKS_LIKE = {"ex": ("ex", "se"), "se": ("ex", "se"), "he": ("he", "ma"), "ma": ("he", "ma")}
#: From this probability, a lesion that was not detected is still taken to be there.
FAINT = 0.2
#: At the same place of the frame, this much shows that a spot stayed with the camera.
_DUST = 0.3
#: As shares of the field's diameter: the slack of a place, and the rim that shows nothing well.
_SLACK, _RIM = 0.003, 0.015
_MOST_POINTS = 200


class Change(StrEnum):
    NEW = auto()
    RESOLVED = auto()
    PERSISTENT = auto()
    NOT_SEEN = auto()


@dataclass(frozen=True, eq=False)
class _Lesion:
    kind: str
    centre: np.ndarray
    area: int
    points: np.ndarray


class _Visit:
    """One photograph's lesions, and what it shows at a place."""

    def __init__(self, reported: Reported) -> None:
        labels, raw = reported.lesions, reported.findings
        assert labels is not None and raw.lesions is not None
        self.reported, self.field = reported, reported.field
        evidence = raw.evidence if raw.evidence is not None else np.zeros((1024, 1024, 4), np.uint8)
        left, top, right, bottom = self.field.box
        self._origin = np.array([left, top])
        self._scale = np.array(evidence.shape[1::-1]) / (right - left, bottom - top)
        self.slack = _SLACK * self.field.diameter
        brush = cv2.getStructuringElement(
            cv2.MORPH_ELLIPSE, (2 * round(self.slack * self._scale.mean()) + 1,) * 2
        )
        self._evidence = cv2.dilate(evidence, brush)
        self.lesions: list[_Lesion] = []
        self._numbers = np.zeros((2, *evidence.shape[:2]), np.float32)
        for kind, regions in find_lesions(labels).items():
            pixels = np.column_stack([regions.xs, regions.ys])[
                np.argsort(regions.ids, kind="stable")
            ]
            for centre, own in zip(
                np.transpose(regions.centres),
                np.split(pixels, np.cumsum(regions.areas)[:-1]),
                strict=False,
            ):
                self.lesions.append(
                    _Lesion(kind, centre, len(own), own[:: len(own) // _MOST_POINTS + 1])
                )
                self._numbers[_colour(kind)][self._cells(own)] = len(self.lesions)
        self._numbers = np.stack([cv2.dilate(plane, brush) for plane in self._numbers])
        # The network's answer counts for nothing where it was overruled.
        for index, regions in enumerate(raw.regions.values()):
            gone = labels[regions.ys, regions.xs] == 0
            if gone.any():
                void = np.zeros(evidence.shape[:2], np.uint8)
                void[self._cells(np.column_stack([regions.xs[gone], regions.ys[gone]]))] = 1
                self._evidence[cv2.dilate(void, brush, iterations=2).view(bool), index] = 0

    def lesions_at(self, kind: str, points: np.ndarray) -> set[int]:
        return {
            int(n) - 1 for n in np.unique(self._numbers[_colour(kind)][self._cells(points)]) if n
        }

    def probability(self, kind: str, points: np.ndarray) -> float:
        """The highest near the points, of the kinds that look like this one."""
        return (
            self._evidence[self._cells(points)][:, [*map(LESIONS.index, _LOOKS_LIKE[kind])]].max()
            / 255
        )

    def shows(self, kind: str, place: np.ndarray) -> bool:
        depth = cv2.pointPolygonTest(
            self.field.outline.astype(np.float32), place.tolist(), measureDist=True
        )
        clarity = self.reported.found.get("quality")
        is_clear = clarity is None or clarity.at(place[None])[0] >= quality.LESIONS
        return (
            depth > _RIM * self.field.diameter and is_clear and kind not in self.reported.unmeasured
        )

    def _cells(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        cells = ((points - self._origin + 0.5) * self._scale).astype(np.intp)
        xs, ys = cells.clip(0, np.array(self._evidence.shape[1::-1]) - 1).T
        return ys, xs


def find_changes(
    earlier: Reported, later: Reported, registration: Registration
) -> list[dict[str, Any]]:
    """A row for each lesion, with places and areas in the later photograph's pixels."""
    before, after = _Visit(earlier), _Visit(later)
    square, rows, matched = registration.scale**2, [], set()
    for lesion, change, partners in _judged(after, before, registration.to_earlier, Change.NEW):
        area = sum(before.lesions[number].area for number in partners) * square
        rows.append(
            _row(
                lesion,
                change,
                lesion.centre,
                area or (0 if change == Change.NEW else None),
                lesion.area,
            )
        )
        matched |= {before.lesions[number] for number in partners}
    for lesion, change, partners in _judged(before, after, registration.to_later, Change.RESOLVED):
        if not partners and lesion not in matched:
            place = registration.to_later(lesion.centre)
            rows.append(
                _row(
                    lesion,
                    change,
                    place,
                    lesion.area * square,
                    0 if change == Change.RESOLVED else None,
                )
            )
    return sorted(
        rows, key=lambda row: (list(Change).index(row["change"]), LESIONS.index(row["kind"]))
    )


def _judged(
    own: _Visit, other: _Visit, warp: Warp, if_absent: Change
) -> Iterator[tuple[_Lesion, Change, set[int]]]:
    for lesion in own.lesions:
        points, place = warp(lesion.points), warp(lesion.centre)
        if other.field.holds(place) and (partners := other.lesions_at(lesion.kind, points)):
            yield lesion, Change.PERSISTENT, partners
        elif _is_dust(lesion, place, own, other):
            continue
        elif not other.shows(lesion.kind, place):
            yield lesion, Change.NOT_SEEN, set()
        else:
            is_there = other.probability(lesion.kind, points) >= FAINT
            yield lesion, Change.PERSISTENT if is_there else if_absent, set()


def _is_dust(lesion: _Lesion, place: np.ndarray, own: _Visit, other: _Visit) -> bool:
    """Whether the other photograph has a lone spot at the same place of the frame instead."""
    zoom = np.divide(other.field.shape, own.field.shape)
    in_frame = (lesion.centre + 0.5) * zoom[1] - 0.5
    if abs(zoom[0] / zoom[1] - 1) > 0.01 or np.hypot(*(in_frame - place)) < 3 * other.slack:
        return False
    twins = [other.lesions[number] for number in other.lesions_at(lesion.kind, in_frame[None])]
    if not all(
        np.hypot(*(twin.centre - in_frame)) < 2 * other.slack
        and 1 / 3 < twin.area / lesion.area / zoom.prod() < 3
        for twin in twins
    ):
        return False
    return bool(twins) or (lesion.kind == "ma" and other.probability("ma", in_frame[None]) >= _DUST)


def _colour(kind: str) -> int:
    return int("he" in _LOOKS_LIKE[kind])


def _row(
    lesion: _Lesion, change: Change, place: np.ndarray, before: float | None, after: float | None
) -> dict[str, Any]:
    x, y = place.tolist()
    return {
        "kind": lesion.kind,
        "change": change,
        "x": x,
        "y": y,
        "earlier_area_px2": before,
        "later_area_px2": after,
    }
