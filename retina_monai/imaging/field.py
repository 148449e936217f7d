"""Find the field of view: the lit, roughly circular part of a fundus photograph."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from retina_monai.imaging.rim import squash_of, without_notch

Box = tuple[int, int, int, int]

THUMBNAIL_SIDE = 400
#: A lit region below this share of the frame is a speck or a caption, not a field.
SMALLEST_SHARE = 0.02
#: Outlines are drawn with this many fractional bits.
SUBPIXEL_BITS = 4
#: Narrow, since a coloured surround may be close to the colour of a dark retina.
_PAINT_TOLERANCE = 5


@dataclass(frozen=True, eq=False)
class Field:
    """The field of view of one photograph, in the photograph's pixels.

    Attributes:
        shape: height and width of the photograph.
        box: left, top, right and bottom of the field; right and bottom are exclusive.
        outline: corners (x, y) of the convex polygon around the field.
        centre: centre (x, y) of the smallest circle around the outline.
        diameter: that circle's diameter, which cutting off the top and bottom does not change.
        squash: how many times wider than high the rim's ellipse is; 1 for a round field. Lengths,
            ``diameter`` among them, are those of a round copy with as many pixels.
    """

    shape: tuple[int, int]
    box: Box
    outline: np.ndarray
    centre: tuple[float, float]
    diameter: float
    squash: float = 1.0

    @property
    def stretch(self) -> np.ndarray:
        """The factors on x and y that make the field round."""
        return _stretch(self.squash)

    @property
    def resolution(self) -> float:
        """The pixels across the field where it has fewest."""
        return float(self.diameter / self.stretch.max())

    @property
    def is_round(self) -> bool:
        """Whether the field reaches a quarter of the circle around it, as no rectangle does."""
        angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
        directions = np.stack([np.cos(angles), np.sin(angles)], 1) / self.stretch
        return sum(map(self.holds, self.centre + 0.47 * self.diameter * directions)) >= 18

    @property
    def area(self) -> float:
        return float(cv2.contourArea(self.outline.astype(np.float32)))

    def holds(self, point: Sequence[float] | np.ndarray) -> bool:
        return (
            cv2.pointPolygonTest(self.outline.astype(np.float32), [*map(float, point)], False) >= 0
        )

    def mask(self) -> np.ndarray:
        """True inside the field, at the photograph's size."""
        return fill_outline(self.outline, self.shape)


def fill_outline(outline: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Draw a convex polygon as a boolean mask."""
    mask = np.zeros(shape, np.uint8)
    corners = np.rint(outline * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillConvexPoly(mask, corners, (1,), shift=SUBPIXEL_BITS)
    return mask.view(bool)


def find_field(pixels: np.ndarray) -> Field:
    """Find the field in an RGB photograph; without a surround it is the whole frame.

    The surround may have any even colour. Borders are cut off to the pixel first and the
    outline is traced on what remains, so that a border's width does not change the result.
    """
    height, width = pixels.shape[:2]
    left, top, right, bottom = 0, 0, width, height
    # Twice, because bars may have another colour than the corners that they enclose.
    for _ in range(2):
        x0, y0, x1, y1 = _lit_box(pixels[top:bottom, left:right])
        left, top, right, bottom = left + x0, top + y0, left + x1, top + y1
    outline, squash = _trace_outline(pixels[top:bottom, left:right])
    centre, radius = cv2.minEnclosingCircle((outline * _stretch(squash)).astype(np.float32))
    x, y = (centre / _stretch(squash)).tolist()
    return Field(
        shape=(height, width),
        box=(left, top, right, bottom),
        outline=outline.astype(np.float64) + np.array([left, top]),
        centre=(x + left, y + top),
        diameter=2 * radius,
        squash=squash,
    )


def _stretch(squash: float) -> np.ndarray:
    return np.array([squash**-0.5, squash**0.5])


class _Surround:
    """The colours around the field, read from the corners of a thumbnail."""

    def __init__(self, thumbnail: np.ndarray) -> None:
        height, width = thumbnail.shape[:2]
        middle = thumbnail[height // 3 : height * 2 // 3 + 1, width // 3 : width * 2 // 3 + 1]
        brightness = float(np.median(middle[::3, ::3].max(axis=2)))

        side = max(1, min(height, width) // 40)
        ends = (slice(None, side), slice(-side, None))
        self.colours = {(0, 0, 0)}
        corners = [thumbnail[rows, columns] for rows in ends for columns in ends]
        self.painted = _painted(corners, np.median(middle[::3, ::3], axis=(0, 1)))
        for corner in corners:
            colour = np.median(corner, axis=(0, 1)).astype(int)
            if np.ptp(colour) <= 12 or colour.max() < brightness / 6:
                self.colours.add(tuple(colour.tolist()))

        # A dark photograph's rim is a few levels above black; a bright one glows beyond its rim.
        self.tolerance = 3
        sample = np.ascontiguousarray(thumbnail[::4, ::4])
        retina = sample[self.lit(sample) > 0]
        if retina.size:
            typical = np.median(retina.max(axis=1))
            self.tolerance = int(np.clip(typical // 24 * 4, 3, 24))

    def lit(self, pixels: np.ndarray) -> np.ndarray:
        """255 where a pixel has none of the surround's colours."""
        lit = np.full(pixels.shape[:2], 255, np.uint8)
        ranges = [(np.array(colour), self.tolerance) for colour in self.colours]
        if self.painted is not None:
            ranges.append((self.painted, _PAINT_TOLERANCE))
        for colour, tolerance in ranges:
            cv2.subtract(lit, cv2.inRange(pixels, colour - tolerance, colour + tolerance), dst=lit)
        return lit


def _painted(corners: list[np.ndarray], retina: np.ndarray) -> np.ndarray | None:
    """The one flat colour of most corners. In a rectangular field they are retina, and differ."""
    colour = np.median(np.concatenate(corners), axis=(0, 1)).astype(int)
    flat = sum(np.percentile(np.abs(corner - colour), 90) <= 2 for corner in corners)
    return colour if flat >= 3 and np.abs(colour - retina).max() > 3 * _PAINT_TOLERANCE else None


def _thumbnail(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    scale = min(1.0, THUMBNAIL_SIDE / max(height, width))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    return cv2.medianBlur(cv2.resize(pixels, size, interpolation=cv2.INTER_NEAREST_EXACT), 3)


def _lit_region(thumbnail: np.ndarray, surround: _Surround) -> np.ndarray:
    """The largest lit region, without lettering; everything if there is none."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    lit = cv2.morphologyEx(surround.lit(thumbnail), cv2.MORPH_OPEN, brush)
    count, regions, statistics, _ = cv2.connectedComponentsWithStats(lit)
    areas = statistics[1:, cv2.CC_STAT_AREA]
    if count == 1 or areas.max() < SMALLEST_SHARE * lit.size:
        return np.ones_like(lit)
    return (regions == 1 + areas.argmax()).astype(np.uint8)


def _lit_box(pixels: np.ndarray) -> Box:
    thumbnail = _thumbnail(pixels)
    surround = _Surround(thumbnail)
    x, y, width, height = cv2.boundingRect(_lit_region(thumbnail, surround))
    step_y, step_x = np.divide(pixels.shape[:2], thumbnail.shape[:2])
    left, right = round(x * step_x), round((x + width) * step_x)
    top, bottom = round(y * step_y), round((y + height) * step_y)
    reach = int(3 * max(step_x, step_y))
    # Only the middle of each side is searched: captions sit in the corners.
    inset_x, inset_y = (right - left) // 4, (bottom - top) // 4
    rows = pixels[top + inset_y : bottom - inset_y]
    columns = pixels[:, left + inset_x : right - inset_x].swapaxes(0, 1)
    left, right = _exact_span(rows, left, right, reach, surround)
    top, bottom = _exact_span(columns, top, bottom, reach, surround)
    return left, top, right, bottom


def _exact_span(
    pixels: np.ndarray, start: int, stop: int, reach: int, surround: _Surround
) -> tuple[int, int]:
    """The first and last lit column, given that they lie within ``reach`` of a rough span."""

    def lit_columns(near: int) -> np.ndarray:
        first = max(0, near - reach)
        strip = surround.lit(np.ascontiguousarray(pixels[:, first : near + reach]))
        return first + np.flatnonzero(np.count_nonzero(strip, axis=0) >= 8)

    before, after = lit_columns(start), lit_columns(stop)
    return int(before[0]) if before.size else start, int(after[-1]) + 1 if after.size else stop


def _trace_outline(pixels: np.ndarray) -> tuple[np.ndarray, float]:
    thumbnail = _thumbnail(pixels)
    contours, _ = cv2.findContours(
        _lit_region(thumbnail, _Surround(thumbnail)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    rim = contours[0][:, 0].astype(np.float32)
    # The rest of the rim runs along the frame.
    is_arc = ((rim > 0) & (rim < np.array(thumbnail.shape[1::-1]) - 1)).all(axis=1)
    squash = 1.0
    if is_arc.mean() >= 1 / 5 and is_arc.sum() >= 50:
        squash = squash_of(rim[is_arc])
        rim = without_notch(rim * _stretch(squash), is_arc) / _stretch(squash)
    hull = cv2.convexHull(rim.astype(np.float32))[:, 0]
    # The thumbnail's outermost pixels stand for the box's edges, which the field touches.
    last = np.maximum(np.array(thumbnail.shape[1::-1]) - 1, 1)
    return (hull / last * np.array(pixels.shape[1::-1]) - 0.5).astype(np.float32), squash
