"""Drawn eyes with exact labels: enough for a small network to learn from, and no more."""

import cv2
import numpy as np

from retina_monai.tasks.vessels import VESSELS

DISC = "disc"

# Each lesion's count, radius as a share of the field's, and the factors that it puts on R, G, B.
_LESIONS = {
    "he": (4, 0.060, (0.62, 0.35, 0.50)),
    "se": (3, 0.065, (1.15, 1.80, 3.40)),
    "ex": (9, 0.032, (1.30, 2.20, 1.00)),
    "ma": (12, 0.017, (0.80, 0.20, 1.40)),
}
_VESSEL_TINT = (0.80, 0.58, 0.70)
_DISC_TINT = (1.30, 1.90, 1.90)


def draw_eye(
    seed: int, shape: tuple[int, int], healthy: bool = False
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """An RGB uint8 photograph of ``shape``, and bool masks of its vessels, disc and lesions."""
    rng = np.random.default_rng(seed)
    height, width = shape
    radius = 0.48 * min(shape)
    centre = np.array([width / 2, height / 2])
    side = rng.choice([-1, 1])
    disc = centre + radius * np.array([0.55 * side, rng.uniform(-0.1, 0.1)])
    y, x = np.mgrid[:height, :width]

    def distance(point: np.ndarray) -> np.ndarray:
        return np.hypot(x - point[0], y - point[1]) / radius

    field = distance(centre) < 1
    masks = {
        DISC: distance(disc) < 0.14,
        VESSELS: _vessels(rng, shape, disc, radius) & field,
    }
    fovea = np.exp(-((distance(centre - [0.15 * side * radius, 0]) / 0.15) ** 2))
    light = 1 - 0.3 * distance(centre) ** 2 - 0.2 * fovea
    pixels = light[..., None] * np.array([190, 95, 45]) * rng.uniform(0.9, 1.1, 3)
    _tint(pixels, masks[DISC], _DISC_TINT, softness=0.015 * radius)
    _tint(pixels, masks[VESSELS], _VESSEL_TINT)

    free = (distance(centre) < 0.88) & (distance(disc) > 0.25) & ~masks[VESSELS]
    for name, (count, size, tint) in _LESIONS.items():
        masks[name] = _spots(rng, free, 0 if healthy else count, max(1.5, size * radius))
        free &= ~masks[name]
        _tint(pixels, masks[name], tint)

    pixels += rng.normal(0, 1.5, pixels.shape)
    return (pixels * field[..., None]).clip(0, 255).astype(np.uint8), masks


def _vessels(
    rng: np.random.Generator, shape: tuple[int, int], disc: np.ndarray, radius: float
) -> np.ndarray:
    """Trees that wander out from the disc, thinning at each fork."""
    canvas = np.zeros(shape, np.uint8)
    headings = np.linspace(0, 2 * np.pi, 6, endpoint=False) + rng.uniform(0, 1)
    branches = [(disc, heading, 0) for heading in headings]
    while branches:
        start, heading, depth = branches.pop()
        course = heading + np.cumsum(rng.normal(0, 0.13, 10))
        steps = 0.045 * radius * np.stack([np.cos(course), np.sin(course)], axis=1)
        points = np.vstack([start, start + np.cumsum(steps, axis=0)])
        thickness = max(1, round(0.022 * radius * 0.72**depth))
        cv2.polylines(canvas, [points.round().astype(np.int32)], False, (1,), thickness)
        if depth < 3:
            for turn in (-1, 1):
                branches.append((points[-1], course[-1] + turn * rng.uniform(0.2, 0.6), depth + 1))
    return canvas > 0


def _spots(rng: np.random.Generator, free: np.ndarray, count: int, size: float) -> np.ndarray:
    """Ellipses, centred where there is most room for them."""
    canvas = np.zeros(free.shape, np.uint8)
    room = cv2.distanceTransform(free.astype(np.uint8), cv2.DIST_L2, 3)
    for y, x in rng.choice(np.argwhere(room >= min(size + 2, room.max() / 2)), count):
        axes = [round(size * factor) for factor in rng.uniform(0.7, 1.2, 2)]
        cv2.ellipse(canvas, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, (1,), cv2.FILLED)
    return (canvas > 0) & free


def _tint(
    pixels: np.ndarray, mask: np.ndarray, factors: tuple[float, ...], softness: float = 0.7
) -> None:
    cover = cv2.GaussianBlur(mask.astype(np.float32), (0, 0), softness)
    pixels *= 1 + cover[..., None] * (np.array(factors) - 1)
