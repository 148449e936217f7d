"""The circle or ellipse that a camera's aperture draws, from points (n, 2) on the field's rim."""

import numpy as np

#: A field that is rounder than this was not resized; a shadow at the rim can mislead by as much.
_LEAST_SQUASH = 1.03
#: Of the radius. Most of a true aperture's rim lies this close to its curve.
_CIRCLE_ERROR, _ELLIPSE_ERROR = 0.01, 0.006
_TRIALS = 200


def squash_of(arc: np.ndarray) -> float:
    """The width over the height of an upright elliptical rim, or 1 for any other.

    Shadows and a notch spoil parts of a rim, so the ellipse is chosen by random sample consensus.
    """
    points = (arc - arc.mean(axis=0))[:: len(arc) // 300 + 1].astype(np.float64)
    x, y = points.T
    # x^2 + k y^2 = 2ax + 2kby + c is linear in k, a, kb and c.
    terms = np.column_stack([-(y**2), 2 * x, 2 * y, np.ones_like(x)])
    samples = np.random.default_rng(0).integers(len(points), size=(_TRIALS, 4))
    curves = (np.linalg.pinv(terms[samples]) @ (x**2)[samples, None])[..., 0]
    curves = curves[(curves[:, 0] > 1 / 16) & (curves[:, 0] < 16)]
    if not len(curves):
        return 1.0
    k, a, kb, c = curves.T[..., None]
    excess = (x**2 - curves @ terms.T) / (2 * (c + a**2 + kb**2 / k))  # of the radius
    on_rim = np.abs(excess) < _ELLIPSE_ERROR
    # A shadow lies inside the aperture, so only a notch may lie outside.
    support = on_rim.mean(axis=1) - (excess > _CIRCLE_ERROR).mean(axis=1)
    best, is_round = support.argmax(), np.abs(np.log(k[:, 0])) < 2 * np.log(_LEAST_SQUASH)
    # An eyelid also flattens a field, but on one side only.
    corners = np.bincount(((x > a[best]) + 2 * (y > kb[best] / k[best]))[on_rim[best]])
    is_surrounded = np.count_nonzero(corners > len(points) / 12) >= 3
    if not is_surrounded or support[best] < max(0.45, 0.15 + support[is_round].max(initial=0)):
        return 1.0
    return float(np.sqrt(np.linalg.lstsq(terms[on_rim[best]], x[on_rim[best]] ** 2)[0][0]))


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
