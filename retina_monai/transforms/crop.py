"""Random resizing, rotation, mirroring and cropping as one warp."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from monai.transforms import Randomizable, Transform

from retina_monai.imaging.enhance import NEUTRAL


class RandWarpedCropd(Randomizable, Transform):
    """Cut a square from ``image`` and ``label``, resampling only its pixels and only once.

    Args:
        size: side of the square.
        zoom: range of the magnification, drawn evenly on a log scale.
        degrees: range of the rotation.
        mirror: probability of a horizontal flip. With rotation all round, that covers the
            vertical flip too.
        focus: share of the crops that contain a point of a class, each class present being
            equally likely. Lesions cover about 2% of a photograph.
        spread: the other crops' centres are drawn from this share of the picture's height and
            width; 0 keeps them in the middle.
        aperture: probability of blanking the corners, as a camera aimed at this point would.
            Otherwise a network can find the fovea from the rim alone.
    """

    def __init__(
        self,
        size: int,
        zoom: Sequence[float] = (1.0, 1.0),
        degrees: Sequence[float] = (0.0, 360.0),
        mirror: float = 0.5,
        focus: float = 0.0,
        spread: float = 0.85,
        aperture: float = 0.0,
    ) -> None:
        self.size = size
        self.zoom = zoom
        self.degrees = (degrees[0], degrees[1])
        self.mirror = mirror
        self.focus = focus
        self.spread = spread
        self.aperture = aperture

    def randomize(self, data: Mapping[str, Any]) -> None:
        anchors = data["anchors"]
        if anchors and self.R.random() < self.focus:
            points = anchors[self.R.randint(len(anchors))]
            centre = points[self.R.randint(len(points))] + self.R.uniform(-0.3, 0.3, 2) * self.size
        else:
            extent = np.array(data["image"].shape[1::-1]) - 1
            centre = extent * (0.5 + self.spread * self.R.uniform(-0.5, 0.5, 2))
        zoom = np.exp(self.R.uniform(*np.log(self.zoom)))
        turn = cv2.getRotationMatrix2D((0, 0), self.R.uniform(*self.degrees), zoom)[:, :2]
        if self.R.random() < self.mirror:
            turn[0] *= -1
        self._matrix = np.column_stack([turn, (self.size - 1) / 2 - turn @ centre])

    def __call__(self, data: Mapping[str, Any]) -> dict[str, Any]:
        self.randomize(data)
        size = (self.size, self.size)
        # Bilinear warping would blur every crop, and photographs are not warped when segmented.
        image = cv2.warpAffine(
            data["image"], self._matrix, size, flags=cv2.INTER_CUBIC, borderValue=[NEUTRAL] * 3
        )
        label = np.stack([cv2.warpAffine(plane, self._matrix, size) for plane in data["label"]])
        if self.aperture and self.R.random() < self.aperture:
            offsets = np.arange(self.size) - (self.size - 1) / 2
            corners = np.hypot(offsets, offsets[:, None]) > self.size / 2
            image[corners], label[:, corners] = NEUTRAL, 0
        return {**data, "image": image, "label": label}
