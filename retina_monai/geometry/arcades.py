"""What the vessels say of the optic disc: that they leave it, and towards which side they arch."""

import numpy as np

from retina_monai.geometry.landmarks import Landmarks
from retina_monai.imaging.field import Field

#: Around a true disc there is at least this share of the vessel density of the whole field.
_LEAST_DENSITY = 0.6
_RAYS, _STEPS = 360, 48


def beside_vessels(landmarks: Landmarks, vessels: np.ndarray, field: Field) -> Landmarks:
    """Without a disc that no vessels leave, such as a glare."""
    unit = landmarks.disc_diameter or 0.15 * field.diameter
    near = _polar(vessels, field, np.array(landmarks.disc), unit * np.linspace(0.2, 0.9, _STEPS))
    radii = field.diameter / 2 * np.sqrt(np.linspace(0, 1, _STEPS))
    if np.nanmean(near) < _LEAST_DENSITY * np.nanmean(
        _polar(vessels, field, np.array(field.centre), radii)
    ):
        return Landmarks(fovea=landmarks.fovea)
    return landmarks


def _polar(mask: np.ndarray, field: Field, centre: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """(rays, radii) of a mask, clockwise from the right; NaN outside the field."""
    angles = np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)[:, None, None]
    offsets = np.concatenate([np.cos(angles), np.sin(angles)], axis=2) * radii[:, None]
    points = centre + offsets / field.stretch
    left, top, right, bottom = field.box
    xs, ys = np.moveaxis(np.rint(points).astype(np.intp), 2, 0)
    inside = (xs >= left) & (xs < right) & (ys >= top) & (ys < bottom)
    inside &= np.linalg.norm((points - field.centre) * field.stretch, axis=2) <= field.diameter / 2
    return np.where(inside, mask[ys.clip(top, bottom - 1), xs.clip(left, right - 1)], np.nan)
