"""The circle or ellipse that a camera's aperture draws, from points (n, 2) on the field's rim."""

import numpy as np

#: A field that is rounder than this was not resized; a shadow at the rim can mislead by as much.
_LEAST_SQUASH = 1.05
#: Of the radius. Three quarters of a true aperture's rim lie this close to its curve.
_CIRCLE_ERROR, _ELLIPSE_ERROR = 0.01, 0.006


def squash_of(arc: np.ndarray) -> float:
    """The width over the height of an upright elliptical rim, or 1 for any other."""
    closest = arc = arc.astype(np.float64)
    for _ in range(4):
        # x^2 + k y^2 = 2ax + 2kby + c is linear in k, a and kb.
        x, y = closest.T
        terms = np.column_stack([-(y**2), 2 * x, 2 * y, np.ones_like(x)])
        k, a, kb, _ = np.linalg.lstsq(terms, x**2)[0]
        if not 1 / 16 < k < 16:
            return 1.0
        offsets = (arc - (a, kb / k)) * (1, np.sqrt(k))
        radius, errors = _misfit(offsets)
        closest = arc[errors <= np.percentile(errors, 75)]
    # An eyelid also flattens a field, but on one side only.
    corners = np.bincount((offsets[errors < _ELLIPSE_ERROR * radius] > 0) @ (1, 2), minlength=4)
    fits = np.percentile(errors, 75) < _ELLIPSE_ERROR * radius and corners.min() > len(arc) / 12
    return float(np.sqrt(k)) if fits and max(k, 1 / k) > _LEAST_SQUASH**2 else 1.0


def without_notch(rim: np.ndarray, is_arc: np.ndarray) -> np.ndarray:
    """Pull the tab that many cameras add to show orientation back onto a circular rim."""
    closest = arc = rim[is_arc]
    for _ in range(4):
        # x^2 + y^2 = 2ax + 2by + c is linear in the centre (a, b).
        terms = np.column_stack([2 * closest, np.ones(len(closest))])
        centre = np.linalg.lstsq(terms, (closest**2).sum(axis=1))[0][:2]
        radius, errors = _misfit(arc - centre)
        closest = arc[errors <= np.percentile(errors, 75)]
    if np.percentile(errors, 75) > _CIRCLE_ERROR * radius:
        return rim
    reach = np.maximum(np.linalg.norm(rim - centre, axis=1, keepdims=True), 1)
    return centre + (rim - centre) * np.minimum(1, (radius + 0.5) / reach)


def _misfit(offsets: np.ndarray) -> tuple[float, np.ndarray]:
    distances = np.linalg.norm(offsets, axis=1)
    radius = float(np.median(distances))
    return radius, np.abs(distances - radius)
