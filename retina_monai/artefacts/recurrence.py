"""Find the detections that recur at one place of the frame more often than chance allows.

Each detection is tested alone. Its witnesses are the other photographs with a like detection at
its place. Chance is a Poisson count at the density of detections around that place, so where
lesions gather, as at the macula, it takes more witnesses. Only different eyes count.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from retina_monai.artefacts.detections import (
    BUDGET,
    SAME_FRAME,
    Detections,
    catchment,
    coincide,
    distance,
    tolerance,
)
from retina_monai.artefacts.eyes import Eyes
from retina_monai.artefacts.neighbours import Neighbours
from retina_monai.tasks.lesions import LESIONS

#: A photograph is compared with this many that are listed near it. So neither the cost of each nor
#: its chance of losing a lesion grows with the job, and a speck that is later cleaned off counts.
BLOCK = 500

#: How likely chance alone may be to give a detection's witnesses among unrelated photographs ...
_CHANCE = 1e-5
#: ... or among those that share a pattern with it, and to give some photograph such a pattern.
_CHANCE_IN_PATTERN, _CHANCE_OF_PATTERN = 1e-3, 1e-2
_SMALLEST_PATTERN = 3
#: An artefact is a sharp peak: this many times as dense as within ``_RING`` tolerances of it.
_SHARPNESS, _RING = 10, 4
#: The wider density is counted in three by three cells of this side.
_CELL = 0.02
#: With more of its kind in those cells, a detection is in a cluster, and is no part of a pattern.
_MOST_NEARBY = 3
#: A soft exudate this wide may be a lens reflex, which some photographs show in pieces.
_LEAST_REFLEX = 0.03
_FIELD_AREA = 0.4
_MOST_WITNESSES = 30
_LOG_FACTORIALS = np.array([math.lgamma(count + 1) for count in range(_MOST_WITNESSES + 1)])


def find_artefacts(photographs: Sequence[Detections]) -> list[np.ndarray]:
    """For each photograph, a boolean per spot that is true for the camera's artefacts.

    Give them in the order of their names or times, which keeps a camera's photographs together.
    """
    found = [np.zeros(len(photograph.spots), bool) for photograph in photographs]
    usable = [index for index, one in enumerate(photographs) if one.eye and one.spots.size]
    for group in by_frame([photographs[index].aspect for index in usable]):
        indices = [usable[member] for member in group]
        end = 0
        for judged in batched(indices, BLOCK, strict=False):
            end += len(judged)
            # The last few borrow witnesses from the block before.
            block = indices[max(0, end - BLOCK) : end]
            verdicts = _Block([photographs[index] for index in block]).artefacts()
            for index, verdict in zip(judged, verdicts[-len(judged) :], strict=True):
                found[index] = verdict
    return found


def by_frame(aspects: Sequence[float]) -> Iterator[list[int]]:
    """The indices of each group of frames with the same proportions, in order."""
    order = np.argsort(aspects)
    gaps = np.diff(np.log(np.take(aspects, order))) > math.log(SAME_FRAME)
    for group in np.split(order, np.flatnonzero(gaps) + 1):
        if group.size:
            yield sorted(group.tolist())


@dataclass(frozen=True)
class _Surroundings:
    """What the other photographs have at and around the ``spots`` of one.

    ``hits`` and ``ring`` are pairs of a spot's index and another photograph: one pair for each
    photograph that coincides with the spot, and one for each detection in the ring around it.
    ``cells`` holds each photograph's count of each spot's kind in the cells around that spot.
    """

    photograph: int
    spots: np.ndarray
    hits: tuple[np.ndarray, np.ndarray]
    ring: tuple[np.ndarray, np.ndarray]
    cells: np.ndarray

    def count(self, pairs: tuple[np.ndarray, np.ndarray], among: np.ndarray) -> np.ndarray:
        spots, photographs = pairs
        return np.bincount(spots[among[photographs]], minlength=len(self.spots))


class _Block:
    """Photographs that are compared with each other."""

    def __init__(self, photographs: Sequence[Detections]) -> None:
        self._eyes = Eyes([photograph.eye or b"" for photograph in photographs])
        self._sizes = np.array([len(photograph.spots) for photograph in photographs])
        self._spots = np.concatenate([photograph.spots for photograph in photographs])
        self._owners = np.repeat(np.arange(len(photographs)), self._sizes)
        self._neighbours = Neighbours(self._spots)
        self._totals = np.zeros((len(LESIONS), len(photographs)), np.float32)
        np.add.at(self._totals, (self._spots["kind"], self._owners), 1)
        self._cells, self._cell_counts = _count_in_cells(self._spots, self._owners)

    def artefacts(self) -> list[np.ndarray]:
        recurrences = np.zeros(len(self._spots), int)
        in_pattern = np.zeros(len(self._spots), bool)
        everyone = np.ones(len(self._sizes), bool)
        # A few diseased eyes can hold most detections, and hide dust that the others show plainly.
        quiet = self._sizes <= np.median(self._sizes)
        ends = np.cumsum(self._sizes)
        for photograph, own in enumerate(map(slice, ends - self._sizes, ends, strict=True)):
            around = self._surroundings(photograph, own)
            recurs = self._recurs(around, everyone, _CHANCE, least=2)
            recurs |= self._recurs(around, quiet, _CHANCE, least=2)
            recurrences[own] = recurs * around.count(around.hits, everyone)
            partners = self._sharing_a_pattern(around)
            in_pattern[own] = self._recurs(around, partners, _CHANCE_IN_PATTERN, least=1)

        # With many cameras in a folder, their dust together could cover much of the frame.
        # Each of a spot's detections stands for its share of that spot's area.
        is_artefact = in_pattern.copy()
        commonest = np.argsort(-recurrences, kind="stable")[: np.count_nonzero(recurrences)]
        for kind in range(len(LESIONS)):
            ranked = commonest[self._spots["kind"][commonest] == kind]
            shares = catchment(self._spots[ranked]) / (recurrences[ranked] + 1)
            is_artefact[ranked[np.cumsum(shares) <= BUDGET]] = True
        return np.split(is_artefact | self._within_reflexes(is_artefact), ends[:-1])

    def _within_reflexes(self, is_artefact: np.ndarray) -> np.ndarray:
        """Which spots are pieces of a reflex that other photographs show whole."""
        reflexes = self._spots[is_artefact & _may_be_reflex(self._spots)]
        asked, found = self._neighbours.within(reflexes, 0.4 * reflexes["diameter"])
        found = found[self._spots["diameter"][found] <= reflexes["diameter"][asked]]
        return np.bincount(found, minlength=len(self._spots)) > 1

    def _surroundings(self, photograph: int, own: slice) -> _Surroundings:
        spots, count = self._spots[own], len(self._sizes)
        asked, found = self._neighbours.within(spots, _RING * tolerance(spots))
        foreign = self._owners[found] != photograph
        asked, found = asked[foreign], found[foreign]
        centres, others, owners = spots[asked], self._spots[found], self._owners[found]
        hits = np.unique((asked * count + owners)[coincide(centres, others)])
        in_ring = distance(centres, others) > _ring_start(centres) * tolerance(centres)
        ring = asked[in_ring], owners[in_ring]
        cells = self._cell_counts[self._cells[own]]
        return _Surroundings(photograph, spots, np.divmod(hits, count), ring, cells)

    def _recurs(
        self, around: _Surroundings, among: np.ndarray, chance: float, least: int
    ) -> np.ndarray:
        """Which spots have too many witnesses ``among`` some photographs, and ``least`` or more."""
        among = among.copy()
        among[around.photograph] = False
        hits = around.count(around.hits, among)
        if hits.max() < least:
            return np.zeros(len(hits), bool)
        near = around.count(around.ring, among) / (_RING**2 - _ring_start(around.spots) ** 2)
        # One stray detection in the cells is no sign of a cluster.
        wide = np.maximum(around.cells @ among.astype(np.float32) - hits - 1, 0) / (3 * _CELL) ** 2
        wide[_may_be_reflex(around.spots)] = 0  # It would fill the cells with its own pieces.
        anywhere = (self._totals @ among)[around.spots["kind"]] / _FIELD_AREA
        expected = np.maximum(near, np.maximum(wide, anywhere) * catchment(around.spots))

        counts = np.arange(least, _MOST_WITNESSES + 1)
        is_enough = _log_chance(counts, expected[:, None]) <= math.log(chance)
        needed = counts[is_enough.argmax(axis=1)]
        recurs = is_enough.any(axis=1) & (hits >= needed) & (hits >= _SHARPNESS * near)
        spots, photographs = around.hits
        for spot in np.flatnonzero(recurs):
            witnesses = photographs[slice(*np.searchsorted(spots, [spot, spot + 1]))]
            witnesses = witnesses[among[witnesses]]
            recurs[spot] = self._eyes.has_others(around.photograph, witnesses, needed[spot])
        return recurs

    def _sharing_a_pattern(self, around: _Surroundings) -> np.ndarray:
        """Which photographs coincide with too many of these spots."""
        spots, photographs = around.hits
        apart = around.cells[:, around.photograph] <= _MOST_NEARBY
        shared = np.bincount(photographs[apart[spots]], minlength=len(self._sizes))
        anywhere = self._totals[around.spots["kind"][apart]] / _FIELD_AREA
        densities = np.maximum(around.cells[apart] / (3 * _CELL) ** 2, anywhere)
        expected = catchment(around.spots[apart]) @ densities
        log_chance = _log_chance(np.minimum(shared, _MOST_WITNESSES), expected)
        is_unlikely = log_chance <= math.log(_CHANCE_OF_PATTERN / len(self._sizes))
        return is_unlikely & (shared >= _SMALLEST_PATTERN)


def _may_be_reflex(spots: np.ndarray) -> np.ndarray:
    return (spots["kind"] == LESIONS.index("se")) & (spots["diameter"] >= _LEAST_REFLEX)


def _ring_start(spots: np.ndarray) -> np.ndarray:
    """In tolerances. A reflex's ring starts beyond its own pieces."""
    radii = np.clip(spots["diameter"] / 2 / tolerance(spots), 1, _RING - 1)
    return np.where(_may_be_reflex(spots), radii, 1)


def _count_in_cells(spots: np.ndarray, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each spot's cell, and (cells, photographs) counts of spots in and around each cell."""
    columns, rows = (np.floor(spots[axis] / _CELL).astype(np.intp) + 1 for axis in "xy")
    width, height = columns.max() + 2, rows.max() + 2
    cells = (spots["kind"].astype(np.intp) * height + rows) * width + columns
    used, numbers = np.unique(cells, return_inverse=True)
    counts = np.zeros((len(used), owners.max() + 1), np.float32)
    for step in (np.array([[-width], [0], [width]]) + np.array([-1, 0, 1])).ravel():
        places = np.searchsorted(used, cells + step).clip(max=len(used) - 1)
        is_used = used[places] == cells + step
        np.add.at(counts, (places[is_used], owners[is_used]), 1)
    return numbers, counts


def _log_chance(count: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """A bound on the chance that a Poisson variable reaches ``count``: expected^count / count!."""
    return count * np.log(np.maximum(expected, 1e-9)) - _LOG_FACTORIALS[count]
