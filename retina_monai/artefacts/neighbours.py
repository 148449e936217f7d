"""Find the spots of one kind that lie near a place, without looking at all the others."""

import numpy as np

from retina_monai.artefacts.detections import distance
from retina_monai.tasks.lesions import LESIONS

_STRIP_HEIGHT = 0.01
#: Further apart than any two xs with their reach, so that a search stays within its strip.
_STRIP_STEP = 4.0


class Neighbours:
    """``spots``, sorted from left to right within level strips of each kind."""

    def __init__(self, spots: np.ndarray) -> None:
        self._spots = spots
        keys = _key(spots["kind"], _strip(spots["y"]), spots["x"])
        self._order = np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def within(self, centres: np.ndarray, radii: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Indices into ``centres`` and into the spots, for each pair within the centre's radius."""
        asked, strips = _ranges(_strip(centres["y"] - radii), _strip(centres["y"] + radii) + 1)
        keys, reach = _key(centres["kind"][asked], strips, centres["x"][asked]), radii[asked]
        which, places = _ranges(*np.searchsorted(self._keys, [keys - reach, keys + reach]))
        asked, found = asked[which], self._order[places]
        close = distance(centres[asked], self._spots[found]) <= radii[asked]
        return asked[close], found[close]


def _strip(ys: np.ndarray) -> np.ndarray:
    return np.floor(ys / _STRIP_HEIGHT).astype(np.intp)


def _key(kinds: np.ndarray, strips: np.ndarray, xs: np.ndarray) -> np.ndarray:
    return (strips * len(LESIONS) + kinds) * _STRIP_STEP + xs


def _ranges(starts: np.ndarray, stops: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All ranges end to end: which range each value belongs to, and the values."""
    lengths = stops - starts
    which = np.repeat(np.arange(len(lengths)), lengths)
    return which, np.arange(len(which)) + (stops - np.cumsum(lengths))[which]
