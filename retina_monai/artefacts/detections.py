"""A photograph's detections in the camera's frame, and when two of them are the same spot."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from retina_monai.artefacts.eyes import vessel_signature
from retina_monai.geometry.components import Components
from retina_monai.imaging.field import Field
from retina_monai.tasks.lesions import LESIONS, find_lesions

#: ``kind`` indexes ``LESIONS``. The rest are shares of the frame's width, so that resizing a file
#: changes nothing. Dust keeps its place in the frame better than in the field that is found in it.
SPOT = np.dtype([("kind", "i1"), ("x", "f4"), ("y", "f4"), ("diameter", "f4")])

#: Frames whose proportions differ by more than this factor come from different cameras.
SAME_FRAME = 1.01
#: The area that the artefacts of one kind may cover: about 0.25% of a field. A real lesion that
#: happens to lie on an artefact is lost, so this bounds the share of those.
BUDGET = 0.001
_SAME_SIZE = 1.7
#: By kind. A lens reflex, which is taken for a soft exudate, is large and has no sharp edge.
#: Other large lesions gather at the fovea, so they must coincide more closely than foveas do.
_LARGEST_TOLERANCE = np.array([0.015 if kind == "se" else 0.004 for kind in LESIONS], np.float32)


@dataclass(frozen=True, eq=False)
class Detections:
    """All that is needed of one photograph to find the camera's artefacts.

    Attributes:
        aspect: the frame's width over its height.
        spots: a `SPOT` for each lesion, in the order of `find_lesions`.
        eye: its `vessel_signature`, or None if the photograph is too poor to tell its eye.
    """

    aspect: float
    spots: np.ndarray
    eye: bytes | None

    @classmethod
    def of(cls, lesions: Mapping[str, Components], pixels: np.ndarray | None, field: Field) -> Self:
        """From the result of `find_lesions`, and the RGB photograph if it shows vessels."""
        height, width = field.shape
        spots = [
            (kind, (x + 0.5) / width, (y + 0.5) / width, 2 * np.sqrt(area / np.pi) / width)
            for kind, regions in enumerate(lesions.values())
            for x, y, area in zip(*regions.centres, regions.areas, strict=True)
        ]
        eye = None if pixels is None else vessel_signature(pixels, field)
        return cls(width / height, np.array(spots, SPOT), eye)


def without(lesions: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """A copy of a label map without the lesions that are true in ``unwanted``."""
    remaining, first = lesions.copy(), 0
    for regions in find_lesions(lesions).values():
        gone = unwanted[first + regions.ids]
        remaining[regions.ys[gone], regions.xs[gone]] = 0
        first += regions.count
    return remaining


def tolerance(spots: np.ndarray) -> np.ndarray:
    """How far from each spot's centre the same artefact may be found in another photograph."""
    return np.minimum(0.002 + 0.15 * spots["diameter"], _LARGEST_TOLERANCE[spots["kind"]])


def catchment(spots: np.ndarray) -> np.ndarray:
    """The area within `tolerance` of each spot."""
    return np.pi * tolerance(spots) ** 2


def distance(spots: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.hypot(spots["x"] - others["x"], spots["y"] - others["y"])


def coincide(spots: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Where ``others`` have the place, kind and size of ``spots``. The two broadcast."""
    return (
        (spots["kind"] == others["kind"])
        & (distance(spots, others) <= tolerance(spots))
        & (spots["diameter"] <= _SAME_SIZE * others["diameter"])
        & (others["diameter"] <= _SAME_SIZE * spots["diameter"])
    )
