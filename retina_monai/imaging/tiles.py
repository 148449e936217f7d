"""Run a network over a picture, whole or in overlapping tiles."""

import math
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from retina_monai.imaging.enhance import NEUTRAL

#: Whole pictures are padded to a multiple of this, the coarsest stride of the encoders.
SIZE_MULTIPLE = 32
#: Neighbouring tiles share at least this much of their side.
OVERLAP = 1 / 12


def predict_picture(
    picture: np.ndarray,
    predict: Callable[[np.ndarray], np.ndarray],
    tile: int | None,
    margin: int = 0,
) -> np.ndarray:
    """Maps (classes, height, width) for a prepared picture (height, width, 3).

    ``predict`` does the same for one tile, or for the padded picture if ``tile`` is None. Where
    tiles overlap, each pixel comes from the tile in which it lies furthest from the edge. A whole
    picture gets ``margin`` pixels of surround if the frame cuts its field.
    """
    height, width = picture.shape[:2]
    answers = map(predict, network_inputs(picture, tile, margin))
    if tile is None:
        margin = _needed(margin, picture)
        return next(answers)[:, margin:, margin:][:, :height, :width]

    maps = None
    places = product(_spans(height, tile), _spans(width, tile))
    for ((y, top, bottom), (x, left, right)), part in zip(places, answers, strict=True):
        if maps is None:
            maps = np.empty((len(part), height, width), np.float32)
        maps[:, top:bottom, left:right] = part[:, top - y : bottom - y, left - x : right - x]
    assert maps is not None
    return maps


def network_inputs(picture: np.ndarray, tile: int | None, margin: int) -> list[np.ndarray]:
    """The tiles, row by row, or the one padded picture."""
    height, width = picture.shape[:2]
    if tile is None:
        return [_pad_whole(picture, _needed(margin, picture))]
    padded = _pad(picture, max(0, tile - height), max(0, tile - width))
    places = product(_spans(height, tile), _spans(width, tile))
    return [padded[y : y + tile, x : x + tile].copy() for (y, _, _), (x, _, _) in places]


def _needed(margin: int, picture: np.ndarray) -> int:
    """A cut field runs along a side; a round one touches each for a seventh of it."""
    rims = (np.rot90(picture, turns)[:margin] for turns in range(4))
    return margin if any((rim != NEUTRAL).any(axis=(0, 2)).mean() > 1 / 5 for rim in rims) else 0


def _pad_whole(picture: np.ndarray, margin: int) -> np.ndarray:
    below, beside = (margin + -(side + 2 * margin) % SIZE_MULTIPLE for side in picture.shape[:2])
    return _pad(picture, below, beside, margin)


def _pad(picture: np.ndarray, below: int, beside: int, before: int = 0) -> np.ndarray:
    return cv2.copyMakeBorder(
        picture, before, below, before, beside, cv2.BORDER_CONSTANT, value=[NEUTRAL] * 3
    )


def _spans(length: int, tile: int) -> list[tuple[int, int, int]]:
    """For each tile along an axis: where it starts, and the range that is taken from it."""
    slack = max(0, length - tile)
    count = 1 + math.ceil(slack / (tile * (1 - OVERLAP)))
    starts = np.linspace(0, slack, count).round().astype(int)
    seams = [0, *((starts[1:] + starts[:-1] + tile) // 2).tolist(), length]
    return list(zip(starts.tolist(), seams[:-1], seams[1:], strict=True))
