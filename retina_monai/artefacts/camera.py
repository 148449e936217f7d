"""A camera's artefacts, saved for photographs that are segmented later or alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from retina_monai.artefacts.detections import (
    BUDGET,
    SAME_FRAME,
    SPOT,
    Detections,
    catchment,
    coincide,
    tolerance,
)
from retina_monai.artefacts.recurrence import by_frame
from retina_monai.atomic import write_bytes
from retina_monai.errors import InputError
from retina_monai.tasks.lesions import LESIONS

#: A spot, the proportions of its frame, and in how many photographs it was found.
_ARTEFACT = np.dtype([*SPOT.descr, ("aspect", "f4"), ("photographs", "i4")])
_RANGES = {
    "x": (0, 1),
    "y": (0, 100),
    "diameter": (0, 1),
    "aspect": (0.01, 100),
    "photographs": (1, 10**9),
}
_FORMAT = "retina-monai camera artefacts 1"
_MOST_ARTEFACTS = 5000
_LARGEST_FILE = 4_000_000
#: Clusters are sought in the fullest cells of this side first, this many times for each kind.
_CELL, _MOST_TRIES = 0.004, 400


@dataclass(frozen=True, eq=False)
class CameraArtefacts:
    """Places, kinds and sizes that several eyes share. It holds nothing of any one eye."""

    artefacts: np.ndarray = field(default_factory=lambda: np.empty(0, _ARTEFACT))

    def __len__(self) -> int:
        return len(self.artefacts)

    def __or__(self, other: Self) -> Self:
        return type(self)(np.concatenate([self.artefacts, other.artefacts])[:_MOST_ARTEFACTS])

    @classmethod
    def summarise(cls, photographs: Sequence[Detections], found: Sequence[np.ndarray]) -> Self:
        """Gather what `find_artefacts` found into one entry for each artefact."""
        entries = []
        for group in by_frame([photograph.aspect for photograph in photographs]):
            aspect = np.median([photographs[index].aspect for index in group])
            spots = np.concatenate([photographs[index].spots[found[index]] for index in group])
            entries += [(*spot, aspect, count) for spot, count in _commonest(spots)]
        entries.sort(key=lambda entry: -entry[-1])
        return cls(np.array(entries[:_MOST_ARTEFACTS], _ARTEFACT))

    def explain(self, photograph: Detections) -> np.ndarray:
        """Which of a photograph's spots are these artefacts."""
        return coincide(self._in_frame(photograph.aspect)[:, None], photograph.spots).any(axis=0)

    def circles(self, height: int, width: int) -> Iterator[tuple[str, np.ndarray, float]]:
        """The kind, centre (x, y) and reach of each artefact, in the pixels of a photograph."""
        known = self._in_frame(width / height)
        for spot, reach in zip(known, known["diameter"] / 2 + tolerance(known), strict=True):
            centre = np.array([spot["x"], spot["y"]]) * width - 0.5
            yield LESIONS[spot["kind"]], centre, float(reach * width)

    def _in_frame(self, aspect: float) -> np.ndarray:
        ratios = self.artefacts["aspect"] / aspect
        return self.artefacts[np.maximum(ratios, 1 / ratios) <= SAME_FRAME]

    def write(self, path: str | Path) -> None:
        lines = (
            json.dumps(
                {"kind": LESIONS[kind], **dict(zip(_RANGES, map(_short, rest), strict=True))}
            )
            for kind, *rest in self.artefacts.tolist()
        )
        entries = ",".join(f"\n  {line}" for line in lines)
        write_bytes(path, f'{{"format": "{_FORMAT}", "artefacts": [{entries}\n]}}\n'.encode())

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Raises `InputError` unless the file is one that `write` could have written."""
        try:
            with Path(path).open("rb") as file:
                content = file.read(_LARGEST_FILE + 1)
            if len(content) > _LARGEST_FILE:
                raise InputError(f"it is larger than {_LARGEST_FILE // 10**6} MB")
            return cls(_parse(json.loads(content)))
        except OSError as error:
            cause = str(error.strerror).lower()
        except InputError as error:
            cause = str(error)
        except (ValueError, RecursionError) as error:
            cause = f"it is not valid JSON ({error})"
        raise InputError(f"Cannot use the camera artefacts in {str(path)!r}: {cause}.")


def _commonest(spots: np.ndarray) -> Iterator[tuple[tuple[float, ...], int]]:
    """The median and count of each cluster of ``spots``, largest first, while the budget lasts."""
    for kind in range(len(LESIONS)):
        left, covered = spots[spots["kind"] == kind], 0.0
        cells = np.rint(left["y"] / _CELL) / _CELL + np.rint(left["x"] / _CELL)
        _, numbers, counts = np.unique(cells, return_inverse=True, return_counts=True)
        left = left[np.argsort(-counts[numbers], kind="stable")]
        for _ in range(_MOST_TRIES):
            if not left.size:
                break
            is_member = coincide(left[0], left)
            centre = (kind, *(np.median(left[name][is_member]) for name in ("x", "y", "diameter")))
            is_member |= coincide(np.array(centre, SPOT), left)
            left = left[~is_member]
            if is_member.sum() > 1:  # A stray detection would tell of one eye.
                if (covered := covered + float(catchment(np.array(centre, SPOT)))) > BUDGET:
                    break
                yield centre, int(is_member.sum())


def _short(number: float) -> float:
    return round(number, 5)


def _parse(content: Any) -> np.ndarray:
    match content:
        case {"format": str(name), "artefacts": list(entries)} if name == _FORMAT:
            if len(entries) > _MOST_ARTEFACTS:
                raise InputError(f"it lists more than {_MOST_ARTEFACTS} artefacts")
            return np.array([_entry(*numbered) for numbered in enumerate(entries, 1)], _ARTEFACT)
    raise InputError("it is not a camera_artefacts.json that `segment` wrote")


def _entry(number: int, entry: Any) -> tuple[float, ...]:
    values = entry if isinstance(entry, dict) else {}
    if (kind := values.get("kind")) not in LESIONS:
        raise InputError(f"artefact {number} has the kind {kind!r}, not {' or '.join(LESIONS)}")
    for name, (least, most) in _RANGES.items():
        value: Any = values.get(name)
        if type(value) not in (int, float) or not least <= value <= most:
            raise InputError(
                f"artefact {number} has {name} {value!r}, not a number from {least} to {most}"
            )
    return LESIONS.index(kind), *(values[name] for name in _RANGES)
