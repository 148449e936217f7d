"""From a data set's record to a preprocessed image and its labels."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, Protocol

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform

from retina_monai.datasets import Record
from retina_monai.datasets.labels import read_label
from retina_monai.datasets.record import MaskSource
from retina_monai.errors import InputError
from retina_monai.imaging.field import find_field
from retina_monai.imaging.grid import Grid
from retina_monai.imaging.preprocessing import Preprocessing
from retina_monai.imaging.read import read_photograph
from retina_monai.tasks.vessels import VESSELS

#: A labelled point becomes a disc of this radius, as a fraction of the field's diameter.
POINT_RADIUS = 0.04
ANCHORS_PER_CLASS = 2000
#: From this level of 255, a teacher's answer counts as a detection.
DETECTED = 96


class Teacher(Protocol):
    def label(self, pixels: np.ndarray, grid: Grid, averaged: bool) -> dict[str, np.ndarray]: ...


class LoadRecordd(MapTransform):
    """Read a record onto the network's grid. This is the step that is cached.

    The result holds ``image``; ``label``, each class's fraction of each pixel from 0 to 255;
    ``known``, whether anyone labelled each class; ``drawn``, whether people drew anything;
    ``healthy``, whether they found every class absent; and ``anchors``, points on each class.

    Args:
        classes: the label's channels.
        diameter: see :class:`~retina_monai.imaging.preprocessing.Preprocessing`.
        enhancement: likewise.
        vessel_labeller: if given, vessels follow as one more channel, without anchors. It is
            called with the pixels and their grid for records that have no vessel mask.
        teacher: if given, its answer on a training photograph becomes the label of every class
            that nobody labelled. Where a class is known to be absent, its false detections
            become the anchors.
        keys: the one entry that holds the record.
        both_observers: where two people drew a training photograph's vessels, use their mean.
    """

    def __init__(
        self,
        classes: Sequence[str],
        diameter: int,
        enhancement: str,
        vessel_labeller: Callable[[np.ndarray, Grid], np.ndarray] | None = None,
        teacher: Teacher | None = None,
        keys: KeysCollection = "record",
        both_observers: bool = False,
    ) -> None:
        super().__init__(keys)
        self.classes = list(classes)
        self.preprocessing = Preprocessing(diameter, enhancement)
        self.vessel_labeller = vessel_labeller
        self.teacher = teacher
        self.both_observers = both_observers

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        (record,) = (data[key] for key in self.keys)
        pixels = read_photograph(record.image).pixels
        image, grid = self.preprocessing(pixels, find_field(pixels))
        channels = [_draw(record, name, grid) for name in self.classes]
        if self.both_observers and record.second_observer and record.split == "train":
            index, second = self.classes.index(VESSELS), _mask(record.second_observer, grid)
            channels[index] = cv2.addWeighted(channels[index], 0.5, second, 0.5, 0)
        known = [name in record.classes for name in self.classes]
        anchors = [_anchors(channel) for channel in channels]
        drawn = any(map(len, anchors))
        healthy = all(known) and not drawn
        if self.teacher is not None and record.split == "train" and not all(map(len, anchors)):
            taught = self.teacher.label(pixels, grid, averaged=not all(known))
            if not set(taught) & set(self.classes):
                raise InputError(f"The teacher knows none of {', '.join(self.classes)}.")
            for index, name in enumerate(self.classes):
                if name in taught and not len(anchors[index]):
                    anchors[index] = _anchors((taught[name] >= DETECTED) & grid.inside)
                    if not known[index]:
                        channels[index], known[index] = taught[name], True
        if self.vessel_labeller is not None:
            channels.append(
                _draw(record, VESSELS, grid)
                if VESSELS in record.masks
                else self.vessel_labeller(pixels, grid)
            )
            known.append(True)
        return {
            "image": image,
            "label": np.stack(channels) * grid.inside,
            "known": np.array(known),
            "drawn": drawn,
            "healthy": healthy,
            "anchors": [points for points in anchors if len(points)],
        }


def _draw(record: Record, name: str, grid: Grid) -> np.ndarray:
    if source := record.masks.get(name):
        return _mask(source, grid)
    if point := record.points.get(name):
        x, y = grid.points_to_grid(np.array(point))
        rows, columns = np.ogrid[: grid.shape[0], : grid.shape[1]]
        depth = POINT_RADIUS * grid.diameter - np.hypot(columns - x, rows - y)
        return (255 * np.clip(depth + 0.5, 0, 1)).astype(np.uint8)
    return np.full(grid.shape, round(255 * record.scores.get(name, 0)), np.uint8)


def _mask(source: MaskSource, grid: Grid) -> np.ndarray:
    return grid.to_grid(read_label(source, grid.field.shape).astype(np.uint8) * 255)


def _anchors(channel: np.ndarray) -> np.ndarray:
    points = cv2.findNonZero(channel.view(np.uint8))
    if points is None:
        return np.empty((0, 2))
    return points.reshape(-1, 2)[:: len(points) // ANCHORS_PER_CLASS + 1].copy()
