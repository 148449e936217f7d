"""What the vessels say of the optic disc: that they leave it, and towards which side they arch."""

from dataclasses import replace

import cv2
import numpy as np

from retina_monai.geometry.landmarks import USUAL_DISC, Landmarks
from retina_monai.imaging.field import Field, fill_outline

#: Vessels are twice as dense around a true disc as in the whole field, and at least this.
_LEAST_DENSITY = 0.8
#: Arcades bend by about 0.3 towards the fovea. Less than this says nothing.
_LEAST_BEND = 0.1
#: The window around the disc: its pixels for a disc diameter, and its radius in those.
_UNIT, _REACH = 120, 1.5


def beside_vessels(landmarks: Landmarks, vessels: np.ndarray, field: Field) -> Landmarks:
    """The landmarks that agree with the vessels, and the side from those if nothing else tells it.

    No vessels leave a glare that was taken for the disc, and the arcades arch around the fovea.
    """
    if landmarks.disc is None:
        return landmarks
    diameter = landmarks.disc_diameter or USUAL_DISC * field.diameter
    scales = _UNIT / diameter * field.stretch
    side = round(2 * _REACH * _UNIT)
    matrix = np.column_stack([np.diag(scales), (side - 1) / 2 - scales * landmarks.disc])
    near = cv2.warpAffine(vessels.view(np.uint8), matrix, (side, side))
    inside = fill_outline(field.outline * scales + matrix[:, 2], (side, side))
    y, x = (np.indices((side, side), np.float32) - (side - 1) / 2) / _UNIT
    radii = np.hypot(x, y)

    if (
        near[inside & (radii < 0.9)].mean()
        < _LEAST_DENSITY * np.count_nonzero(vessels) / field.area
    ):
        return Landmarks(fovea=landmarks.fovea)
    # As much on either side, so that the edge of the field favours neither.
    bend = _bend(near, inside & inside[:, ::-1] & (radii > 0.6) & (radii < _REACH), x, y)
    told = None if abs(bend) < _LEAST_BEND else "L" if bend > 0 else "R"
    if told is None or landmarks.side == told or (landmarks.fovea and landmarks.side is None):
        return landmarks
    if landmarks.fovea is None:
        return replace(landmarks, side=told)
    return replace(landmarks, fovea=None, side=None) if abs(bend) > 2 * _LEAST_BEND else landmarks


def _bend(vessels: np.ndarray, zone: np.ndarray, x: np.ndarray, y: np.ndarray) -> float:
    """How far the vessels turn from the disc's radii towards the right, from -1 to 1.

    It is the mean sine of twice the angle between the two, in which wide vessels weigh more.
    """
    smooth = cv2.GaussianBlur(vessels.astype(np.float32), (0, 0), 2)
    dx, dy = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    cosine, sine = (cv2.GaussianBlur(term, (0, 0), 5) for term in (dx * dx - dy * dy, 2 * dx * dy))
    turn = np.sin(np.arctan2(sine, cosine) - 2 * np.arctan2(y, x)) * np.sign(y)
    weights = cv2.distanceTransform(vessels, cv2.DIST_L2, 5) * zone
    return float((weights * turn).sum() / (weights.sum() + _UNIT))
