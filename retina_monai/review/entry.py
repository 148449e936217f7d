"""One photograph's review, as ``review.json`` and the report's page hold it."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from retina_monai.errors import InputError
from retina_monai.findings import REJECTED, Decisions, Findings
from retina_monai.tasks.lesions import LESIONS

REJECT, RESTORE = "rejected", "restored"
GRADES = range(5)
_LONGEST_NOTE, _MOST_CHANGES, _LARGEST_COORDINATE = 2000, 5000, 100_000


@dataclass(frozen=True)
class Entry:
    """A lesion is named by one of its pixels, so that new weights do not undo a correction.

    Attributes:
        photograph: the start of the digest of the file that was looked at.
        findings: the same of the lesions that were shown.
        time: of the last change, in milliseconds since 1970. Of two entries, the later counts.
        changes: a kind, x and y, and what becomes of that lesion: rejected, restored or a kind.
        added: missed lesions, as circles: kind, x, y and radius.
        landmarks: a new x and y for ``disc`` or ``fovea``.
        counts: the counts that the page showed, for it to show until the tables have them.
    """

    photograph: str
    findings: str = ""
    time: int = 0
    reviewed: bool = False
    grade: int | None = None
    note: str = ""
    changes: list[tuple[str, int, int, str]] = field(default_factory=list)
    added: list[tuple[str, int, int, int]] = field(default_factory=list)
    landmarks: dict[str, tuple[int, int]] = field(default_factory=dict)
    counts: dict[str, float] = field(default_factory=dict)

    @classmethod
    def parse(cls, content: Any) -> Self:
        """Raises `InputError`, naming the part, unless the page could have written it."""
        try:
            entry = cls(**content)
        except TypeError:
            raise InputError(f"its parts are not among {', '.join(cls.__annotations__)}") from None
        checks = {
            "photograph": isinstance(entry.photograph, str) and isinstance(entry.findings, str),
            "time": type(entry.time) is int,
            "reviewed": isinstance(entry.reviewed, bool),
            "grade": entry.grade is None or (type(entry.grade) is int and entry.grade in GRADES),
            "note": isinstance(entry.note, str) and len(entry.note) <= _LONGEST_NOTE,
            "changes": _is_list(entry.changes) and all(map(_is_change, entry.changes)),
            "added": _is_list(entry.added) and all(map(_is_circle, entry.added)),
            "landmarks": isinstance(entry.landmarks, dict)
            and all(map(_is_landmark, entry.landmarks.items())),
            "counts": isinstance(entry.counts, dict)
            and all(type(v) in (int, float) and 0 <= v < 1e9 for v in entry.counts.values()),
        }
        if wrong := [name for name, holds in checks.items() if not holds]:
            raise InputError(f"its {wrong[0]} cannot be {str(getattr(entry, wrong[0]))[:60]}")
        return entry

    def over(self, findings: Findings, earlier: Decisions) -> Decisions:
        """These corrections laid over ``earlier``. Those of lesions that are gone do nothing."""
        set_aside, kinds, kept = dict(earlier.set_aside), dict[int, str](), set()
        for kind, x, y, outcome in self.changes if findings.lesions is not None else ():
            (number,) = findings.numbers_at(kind, np.array([x]), np.array([y])).tolist()
            if number < 0:
                continue
            if outcome == REJECT:
                set_aside[number] = REJECTED
            else:
                set_aside.pop(number, None)
                kept.add(number)
                kinds |= {} if outcome == RESTORE else {number: outcome}
        return Decisions(set_aside, kinds, self.added, self.landmarks, frozenset(kept))


def _is_list(value: Any) -> bool:
    return isinstance(value, list) and len(value) <= _MOST_CHANGES


def _are_pixels(*values: Any) -> bool:
    return all(type(value) is int and 0 <= value < _LARGEST_COORDINATE for value in values)


def _is_change(value: Any) -> bool:
    match value:
        case [kind, x, y, outcome]:
            return kind in LESIONS and _are_pixels(x, y) and outcome in (REJECT, RESTORE, *LESIONS)
    return False


def _is_circle(value: Any) -> bool:
    match value:
        case [kind, x, y, radius]:
            return kind in LESIONS and _are_pixels(x, y, radius)
    return False


def _is_landmark(item: tuple[str, Any]) -> bool:
    match item:
        case ("disc" | "fovea", [x, y]):
            return _are_pixels(x, y)
    return False
