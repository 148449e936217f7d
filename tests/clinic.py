"""Made-up eyes and detections, for tests of the camera's artefacts."""

import cv2
import numpy as np

from retina_monai.artefacts import Detections
from retina_monai.artefacts.detections import SPOT, distance

EX, HE, MA, SE = range(4)


def retina(seed, side=400):
    """An RGB photograph with vessels of its own that run out from a disc."""
    random = np.random.default_rng(seed)
    pixels = np.full((side, side, 3), (200, 90, 0), np.uint8)
    for heading in random.uniform(0, 2 * np.pi, 30):
        angles = heading + np.cumsum(random.normal(0, 0.2, 40))
        steps = np.column_stack([np.cos(angles), np.sin(angles)]) / 50
        course = (np.cumsum(steps, axis=0) + np.array([0.65, 0.5])) * side
        cv2.polylines(pixels, [course.astype(np.int32)], False, (150, 50, 0), side // 200)
    return through_the_lens(pixels)


def through_the_lens(pixels):
    middle = len(pixels) // 2
    return pixels * cv2.circle(np.zeros_like(pixels), (middle, middle), middle - 4, (1, 1, 1), -1)


def scatter(random, count, kind=MA, centre=(0.5, 0.33), spread=0.13, diameter=0.005):
    spots = np.zeros(count, SPOT)
    spots["kind"] = kind
    spots["x"], spots["y"] = random.normal(centre, spread, (count, 2)).clip(0, 1).T
    spots["diameter"] = diameter * random.uniform(0.8, 1.2, count)
    return spots


def clear_of(dust, spots):
    """``spots``, moved aside where they lie on or beside ``dust``: there, none could tell which."""
    while (close := distance(spots[:, None], dust).min(axis=1, initial=1) < 0.015).any():
        spots["x"][close] -= 0.03
    return spots


def shaken(random, spots, by=0.0005):
    moved = spots.copy()
    for axis in "xy":
        moved[axis] = (moved[axis] + random.normal(0, by, len(spots))).clip(0, 1)
    return moved


def photograph(eye, *spots, aspect=1.5):
    """Detections of the eye with the number ``eye``."""
    signature = np.packbits(np.random.default_rng(eye).random(96 * 96) < 0.1).tobytes()
    return Detections(aspect, np.concatenate(spots), signature)
