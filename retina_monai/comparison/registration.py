"""Lay two photographs of one eye over each other by their vessels.

SIFT features give a first turn, shift and scale. The centre lines then pull that into a quadratic
map, which is what a flat picture of a curved retina needs (Can et al., IEEE TPAMI 24(3):347, 2002).
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from retina_monai.errors import InputError
from retina_monai.geometry.vessel_tree import GRID_DIAMETER, VesselTree
from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid

#: Of the smaller of the two fields.
LEAST_OVERLAP = 0.2
# Lengths are in pixels of the vessels' grid.
_FEATURE_SCALE, _FEATURES, _RATIO = 0.5, 2000, 0.9
_LEAST_MATCHES, _MATCH_SLACK = 5, 12.0
_REACHES = (14, 12, 10, 8, 6, 6, 4, 4, 3, 3)
#: The share of the centre lines that must come this near: about 0.8 in one eye, and 0.1 in two.
_LEAST_AGREEMENT, _NEAR = 0.4, 2.5
_STIFFNESS = 0.05


class NotComparableError(InputError):
    """The two photographs are of different eyes, or share too little of one."""


class Vessels:
    """One photograph's vessel mask, ready to be matched."""

    def __init__(self, mask: np.ndarray, field: Field) -> None:
        self.grid = Grid(field, GRID_DIAMETER)
        self._tree = VesselTree(mask, self.grid)
        lines = self._tree.lines
        along = lines.along(3) - lines.along(-3)
        self.points = lines.points
        self.normals = along[:, ::-1] * (-1, 1) / (np.hypot(*along.T)[:, None] + 1e-9)

    @cached_property
    def features(self) -> tuple[np.ndarray, np.ndarray | None]:
        small = cv2.resize(
            self._tree.coverage,
            None,
            fx=_FEATURE_SCALE,
            fy=_FEATURE_SCALE,
            interpolation=cv2.INTER_AREA,
        )
        detector = cv2.SIFT.create(_FEATURES, contrastThreshold=0.02, edgeThreshold=20)
        keypoints, descriptors = detector.detectAndCompute(small, None)
        return (
            np.reshape([key.pt for key in keypoints], (-1, 2)) + 0.5
        ) / _FEATURE_SCALE - 0.5, descriptors

    def sees(self, points: np.ndarray) -> np.ndarray:
        xs, ys = np.rint(points).astype(np.intp).T
        height, width = self.grid.shape
        framed = (xs >= 0) & (ys >= 0) & (xs < width) & (ys < height)
        return framed & self.grid.inside[ys.clip(0, height - 1), xs.clip(0, width - 1)]

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The index of the centre lines' point that is nearest to each."""
        xs, ys = np.rint(points).astype(np.intp).clip(0, np.array(self.grid.shape[::-1]) - 1).T
        return self._nearest[ys, xs]

    @cached_property
    def _nearest(self) -> np.ndarray:
        xs, ys = np.rint(self.points).astype(np.intp).T
        empty = np.ones(self.grid.shape, np.uint8)
        empty[ys, xs] = 0
        _, labels = cv2.distanceTransformWithLabels(
            empty, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
        )
        indices = np.zeros(int(labels.max()) + 1, np.intp)
        indices[labels[ys, xs]] = np.arange(len(xs))
        return indices.take(labels.astype(np.intp))


@dataclass(frozen=True, eq=False)
class Warp:
    """Takes points (..., 2) of one photograph to the other."""

    source: Grid
    target: Grid
    coefficients: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self.target.points_to_photograph(
            _terms(self.source.points_to_grid(points)) @ self.coefficients
        )


@dataclass(frozen=True, eq=False)
class Registration:
    """Attributes:
    overlap: the share of the later field that the earlier shows too.
    residual_px: the median distance between their centre lines, in the later's pixels.
    scale: the later's pixels for each of the earlier's.
    """

    to_later: Warp
    to_earlier: Warp
    overlap: float
    residual_px: float
    scale: float


def register(earlier: Vessels, later: Vessels) -> Registration:
    """Raises `NotComparableError` unless the vessels agree over enough of the fields."""
    forth = _refined(_first_guess(earlier, later), earlier, later)
    places, others = (
        np.argwhere(v.grid.inside[::16, ::16])[:, ::-1] * 16.0 for v in (earlier, later)
    )
    moved = _terms(places) @ forth
    shared = later.sees(moved)
    back = np.linalg.lstsq(_terms(moved[shared]), places[shared])[0]
    overlap = float(earlier.sees(_terms(others) @ back).mean()) if shared.any() else 0.0

    distances = [_distances(*way) for way in ((forth, earlier, later), (back, later, earlier))]
    # The photograph that shows fewer vessels should find all of its own in the other.
    agreeing = max(distances, key=lambda each: (each < _NEAR).sum() / (len(each) + 200))
    if (agreeing < _NEAR).sum() < _LEAST_AGREEMENT * (len(agreeing) + 200):
        raise NotComparableError(
            "the vessels do not match: different eyes, or too little in common"
        )
    if max(overlap, shared.mean()) < LEAST_OVERLAP:
        raise NotComparableError(f"the photographs share only {overlap:.0%} of their fields")
    magnification = (
        np.sqrt(np.linalg.det(np.cov(moved[shared].T)) / np.linalg.det(np.cov(places[shared].T)))
        ** 0.5
    )
    return Registration(
        Warp(earlier.grid, later.grid, forth),
        Warp(later.grid, earlier.grid, back),
        overlap,
        float(np.median(agreeing)) / later.grid.scale,
        float(magnification * earlier.grid.scale / later.grid.scale),
    )


def _terms(points: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(points / (GRID_DIAMETER / 2) - 1, -1, 0)
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=-1)


def _first_guess(earlier: Vessels, later: Vessels) -> np.ndarray:
    (sources, described), (targets, others) = earlier.features, later.features
    if (
        described is None
        or others is None
        or min(len(earlier.points), len(later.points), len(sources), len(targets)) < 20
    ):
        raise NotComparableError("too few vessels are visible")
    pairs = cv2.BFMatcher().knnMatch(described, others, k=2)
    # One match for each target, or shrinking everything onto one place would win.
    best = {
        m.trainIdx: m.queryIdx
        for m, second in sorted(pairs, key=lambda p: -p[0].distance)
        if m.distance < _RATIO * second.distance
    }
    if len(best) >= _LEAST_MATCHES:
        matrix, inliers = cv2.estimateAffinePartial2D(
            sources[list(best.values())],
            targets[list(best)],
            ransacReprojThreshold=_MATCH_SLACK,
            maxIters=20_000,
            confidence=0.999,
        )
        if inliers.sum() >= _LEAST_MATCHES and 0.4 < np.hypot(*matrix[0, :2]) < 2.5:
            return np.linalg.lstsq(_terms(sources), sources @ matrix[:, :2].T + matrix[:, 2])[0]
    raise NotComparableError("the vessels do not match: different eyes, or too little in common")


def _refined(coefficients: np.ndarray, source: Vessels, target: Vessels) -> np.ndarray:
    """Iterated closest points. A point may slide along its vessel, but is pulled across it."""
    terms = _terms(source.points[::3])
    stiffness = np.diag(np.tile([1e-6] * 3 + [_STIFFNESS] * 3, 2))
    for reach in _REACHES:
        moved = terms @ coefficients
        nearest = target.nearest(moved)
        normals, gaps = target.normals[nearest], target.points[nearest] - moved
        turned = source.normals[::3] @ coefficients[1:3]
        is_parallel = np.abs((turned * normals).sum(axis=1)) > 0.85 * np.hypot(*turned.T)
        weights = (
            (1 - np.minimum(np.hypot(*gaps.T) / reach, 1) ** 2) ** 2
            * is_parallel
            * target.sees(moved)
        )
        design = (normals[:, :, None] * terms[:, None]).reshape(len(terms), -1)
        weighted = design.T * weights
        pull = weighted @ (gaps * normals).sum(axis=1) - stiffness @ coefficients.T.ravel()
        coefficients = (
            coefficients + np.linalg.solve(weighted @ design + stiffness, pull).reshape(2, -1).T
        )
    return coefficients


def _distances(coefficients: np.ndarray, source: Vessels, target: Vessels) -> np.ndarray:
    moved = _terms(source.points) @ coefficients
    moved = moved[target.sees(moved)]
    return np.hypot(*(target.points[target.nearest(moved)] - moved).T)
