"""Masks to polygons and back, without loss.

Outlines run along the pixels' edges, where pixel (x, y) spans x to x + 1 and y to y + 1. So a
microaneurysm of one pixel is still a square.
"""

from collections.abc import Iterable
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np

from retina_monai.errors import InputError


def trace_polygons(mask: np.ndarray) -> list[np.ndarray]:
    """One polygon (n, 2) of whole (x, y) for each 8-connected region.

    Viewers' polygons have no holes, so each loop of vessels is opened by a cut of no width.
    """
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        return []
    # OpenCV traces pixels' centres. At twice the size, each of those is nearest to one corner.
    window = mask[top : top + height, left : left + width].astype(np.uint8)
    doubled = window.repeat(2, axis=0).repeat(2, axis=1)
    contours, family = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [_without_repeats((contour[:, 0] + 1) // 2 + (left, top)) for contour in contours]
    parents = family[0, :, 3]
    polygons = {index: rings[index] for index in np.flatnonzero(parents < 0)}
    for hole in np.flatnonzero(parents >= 0):
        polygons[parents[hole]] = _with_hole(polygons[parents[hole]], rings[hole])
    return list(polygons.values())


def fill_polygons(polygons: Iterable[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """True where a pixel's centre is inside any polygon. OpenCV would add the outline's pixels."""
    mask = np.zeros(shape, bool)
    for polygon in polygons:
        left, top = np.clip(np.floor(polygon.min(axis=0)), 0, shape[::-1]).astype(int)
        right, bottom = np.clip(np.ceil(polygon.max(axis=0)), 0, shape[::-1]).astype(int)
        mask[top:bottom, left:right] |= _inside(polygon - (left, top), bottom - top, right - left)
    return mask


def read_asap(path: Path) -> dict[str, list[np.ndarray]]:
    """The polygons of each class in the XML that QuPath's extension submits."""
    polygons: dict[str, list[np.ndarray]] = {}
    try:
        for annotation in ElementTree.parse(path).iter("Annotation"):
            points = [(p.attrib["X"], p.attrib["Y"]) for p in annotation.iter("Coordinate")]
            polygon = np.array(points, float)
            outline = _outline(annotation.get("Type", "Polygon"), polygon)
            polygons.setdefault(annotation.attrib["Name"], []).append(outline)
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(f"The label is not ASAP XML with polygons: {error}.") from None
    return polygons


def _outline(kind: str, points: np.ndarray) -> np.ndarray:
    """The area that one of QuPath's shapes stands for, of which it sends only the handles."""
    if kind not in ("Polygon", "Rectangle", "Ellipse", "Geometry"):
        raise ValueError(f"a {kind} has no area; draw a polygon, or use the brush")
    if len(points) < 3 or not np.isfinite(points).all():
        raise ValueError("an annotation is not a polygon")
    if kind == "Ellipse":
        low, high = points.min(axis=0), points.max(axis=0)
        angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
        return (low + high + (high - low) * np.stack([np.cos(angles), np.sin(angles)], 1)) / 2
    return _joined_rings(points) if kind == "Geometry" else points


def _joined_rings(points: np.ndarray) -> np.ndarray:
    """The brush's pieces and holes come end to end, each closed. Cuts of no width join them."""
    joined, start = [], 0
    while start < len(points):
        closings = np.flatnonzero((points[start + 3 :] == points[start]).all(axis=1))
        if not closings.size:
            raise ValueError("the outline of a Geometry is not closed")
        end = start + 4 + closings[0]
        while end < len(points) and (points[end] == points[start]).all():  # rounded to whole pixels
            end += 1
        joined += [points[start:end], points[:1]]
        start = end
    return np.concatenate(joined)


def _without_repeats(ring: np.ndarray) -> np.ndarray:
    return ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)]


def _with_hole(polygon: np.ndarray, hole: np.ndarray) -> np.ndarray:
    nearest = np.abs(polygon - hole[0]).sum(axis=1).argmin()
    return np.concatenate([polygon[: nearest + 1], hole, hole[:1], polygon[nearest:]])


def _inside(polygon: np.ndarray, height: int, width: int) -> np.ndarray:
    """The even-odd rule: along each row of centres, every edge that is crossed flips the answer."""
    ends = np.stack([polygon, np.roll(polygon, -1, axis=0)], axis=1)
    # Downwards, so that both sides of a cut are rounded alike.
    ends = np.take_along_axis(ends, ends[..., 1:].argsort(axis=1), axis=1)
    first, last = np.clip(np.ceil(ends[..., 1] - 0.5), 0, height).astype(int).T
    counts = last - first
    (x0, y0), (x1, y1) = ends.repeat(counts, axis=0).transpose(1, 2, 0)
    rows = np.arange(counts.sum()) + (last - counts.cumsum()).repeat(counts)
    crossings = x0 + (rows + 0.5 - y0) * (x1 - x0) / (y1 - y0)
    flips = np.zeros((height, width + 1), bool)
    columns = np.clip(np.ceil(crossings - 0.5), 0, width).astype(int)
    np.logical_xor.at(flips, (rows, columns), True)
    return np.logical_xor.accumulate(flips, axis=1)[:, :width]
