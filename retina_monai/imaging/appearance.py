"""A few numbers that say how much a picture looks like a readable retina.

They are measured inside the field, on a small grid, and mostly as ratios of brightness, so they
depend little on a photograph's size, borders or exposure.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid

# Lengths are in pixels of a grid on which the main vessels are 3 to 5 wide.
_DIAMETER = 448
_MARGIN = 14  # left out, because the rim is the strongest edge of all
_LINE_SIGMA = 1.6
_WIDEST_LINE = 11
_SHORTEST_LINE = 28
_FAINTEST_LINE = 0.02  # darker than both its sides by this share
_WINDOW = 512  # of the photograph's pixels
_DARK_OFFSET = 8  # keeps ratios from turning the noise of dark pixels into contrast


@dataclass(frozen=True)
class Appearance:
    """What the quality checks look at.

    Attributes:
        colour: median red, green and blue, from 0 to 255.
        lost: share of the field that is burnt out, or missing on one side.
        beside: area outside the field's box that is reddish too, as a share of the field's.
        hue_spread: distance from the median hue that a tenth of the brighter half exceeds.
        roughness: local contrast, as a share of brightness, that a fifth of the field exceeds.
        edges: step between neighbouring pixels, from 0 to 255, that a hundredth exceeds.
        lines: share of the field that is long, thin, dark lines.
        blockiness: the mean step across the borders of JPEG's blocks, over that within them.
    """

    colour: tuple[float, float, float]
    lost: float
    beside: float
    hue_spread: float
    roughness: float
    edges: float
    lines: float
    blockiness: float


def measure_appearance(pixels: np.ndarray, field: Field) -> Appearance | None:
    """None if the field is a mere sliver."""
    grid = Grid(field, _DIAMETER)
    brush = np.ones((2 * _MARGIN + 1,) * 2, np.uint8)
    inside = cv2.erode(grid.inside.view(np.uint8), brush, borderValue=(0,)).view(bool)
    sparse = inside[::5, ::5]
    if not sparse.any():
        return None
    small = _shrink(pixels, grid)
    sample = cv2.blur(small, (5, 5))[::5, ::5][sparse].astype(np.float32)
    red, green, blue = np.median(sample, axis=0).tolist()
    brightness = sample.max(axis=1)
    # Shadows take their colour from stray light.
    lit = sample[brightness >= np.median(brightness)] + _DARK_OFFSET
    hues = lit / lit.sum(axis=1, keepdims=True)

    detail = np.log(small[..., 1].astype(np.float32) + _DARK_OFFSET)  # blood is darkest in green
    smooth = cv2.GaussianBlur(detail, (0, 0), _LINE_SIGMA)
    contrast = np.abs(smooth - cv2.blur(smooth, (21, 21)))[::5, ::5][sparse]
    steps = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    hessian = [cv2.Sobel(smooth, -1, dx, dy) for dx, dy in ((2, 0), (0, 2), (1, 1))]
    lines = _dark_lines(smooth, inside, hessian)
    return Appearance(
        colour=(red, green, blue),
        lost=1 - float(np.mean(sample[:, 1] <= 250)) * _symmetry(field),
        beside=_beside(pixels, field, red, blue),
        hue_spread=float(np.percentile(np.abs(hues - np.median(hues, axis=0)).sum(axis=1), 90)),
        roughness=float(np.percentile(contrast, 80)),
        edges=float(np.percentile(steps[::5, ::5][sparse].max(axis=1), 99)),
        lines=np.count_nonzero(lines) / np.count_nonzero(inside),
        blockiness=_blockiness(pixels, field),
    )


def _shrink(pixels: np.ndarray, grid: Grid) -> np.ndarray:
    """Like ``grid.to_grid``, but from 16 samples a pixel rather than from all of them."""
    left, top, right, bottom = grid.field.box
    height, width = grid.shape
    double = cv2.resize(pixels[top:bottom, left:right], (2 * width, 2 * height))
    return cv2.resize(double, (width, height), interpolation=cv2.INTER_AREA)


def _blockiness(pixels: np.ndarray, field: Field) -> float:
    """In the photograph's own pixels, which no network sees. The blocks may have been cropped."""
    left, top = (max(round(middle) - _WINDOW // 2, 0) for middle in field.centre)
    green = pixels[top : top + _WINDOW, left : left + _WINDOW, 1].astype(np.int16)
    steps = [np.abs(np.diff(green, axis=axis)).mean(axis=1 - axis) for axis in (0, 1)]
    if min(map(len, steps)) < _WINDOW // 2:
        return 1.0
    by_phase = [[step[phase::8].mean() for phase in range(8)] for step in steps]
    return float(np.max(by_phase, axis=1).mean() / (np.median(by_phase, axis=1).mean() + 0.01))


def _beside(pixels: np.ndarray, field: Field, red: float, blue: float) -> float:
    """Of two photographs in one picture, only the larger becomes the field."""
    step = max(1, int(field.diameter / 50))
    sample = pixels[::step, ::step].astype(np.int16)
    reddish = sample[..., 0] - sample[..., 2] > max((red - blue) / 3, _DARK_OFFSET)
    reddish &= sample[..., 0] > red / 3
    left, top, right, bottom = (math.ceil(side / step) for side in field.box)
    reddish[top:bottom, left:right] = False
    return np.count_nonzero(reddish) * step**2 / field.area


def _symmetry(field: Field) -> float:
    """The field's share of the area that it and its mirror image through the centre cover.

    A deep shadow is as black as the surround, so the outline leaves it out. Cameras cut the circle
    on opposite sides alike; an eyelid or a small pupil darkens one.
    """
    outline = (field.outline - field.centre).astype(np.float32)
    both = cv2.convexHull(np.concatenate([outline, -outline]))
    return field.area / cv2.contourArea(both)


def _dark_lines(image: np.ndarray, inside: np.ndarray, hessian: Sequence[np.ndarray]) -> np.ndarray:
    """Valleys (not edges) that curve much more across than along (not spots), and are long."""
    depth = cv2.morphologyEx(image, cv2.MORPH_BLACKHAT, np.ones((_WIDEST_LINE,) * 2, np.uint8))
    xx, yy, xy = hessian
    # The two curvatures are mean + difference and mean - difference.
    mean, difference = (xx + yy) / 2, cv2.magnitude((xx - yy) / 2, xy)
    valleys = inside & (depth > _FAINTEST_LINE) & (mean > difference / 2) & (difference > mean / 2)
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(valleys.view(np.uint8))
    extents = np.hypot(statistics[:, cv2.CC_STAT_WIDTH], statistics[:, cv2.CC_STAT_HEIGHT])
    return valleys & (extents >= _SHORTEST_LINE).take(regions)
