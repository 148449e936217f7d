"""Random resizing, rotation, mirroring and cropping as one warp."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, Randomizable

from retina_monai.imaging.enhance import NEUTRAL


class RandWarpedCropd(Randomizable, MapTransform):
    """Cut a square from images and their label, resampling only its pixels and only once.

    Half of the crops are mirrored. With rotation all round, that covers the vertical flip too.

    Args:
        keys: the images.
        label_key: their label.
        size: side of the square.
        zoom: range of the magnification, drawn evenly on a log scale.
        degrees: range of the rotation.
        focus: fraction of the crops that contain a point of a class, each class present being
            equally likely. Lesions cover about 2% of a photograph.
        spread: the other crops' centres are drawn from this fraction of the image's height and
            width; 0 keeps them in the middle.
        aperture: probability of blanking the corners, as a camera aimed at this point would.
            Otherwise a network can find the fovea from the rim alone.
    """

    def __init__(
        self,
        keys: KeysCollection = "image",
        label_key: str = "label",
        *,
        size: int,
        zoom: Sequence[float] = (1.0, 1.0),
        degrees: Sequence[float] = (0.0, 360.0),
        focus: float = 0.0,
        spread: float = 0.85,
        aperture: float = 0.0,
    ) -> None:
        super().__init__(keys)
        self.label_key = label_key
        self.size = size
        self.zoom = zoom
        self.degrees = (degrees[0], degrees[1])
        self.focus = focus
        self.spread = spread
        self.aperture = aperture

    def randomize(self, data: Mapping[Hashable, Any]) -> None:
        anchors = data["anchors"]
        if anchors and self.R.random() < self.focus:
            points = anchors[self.R.randint(len(anchors))]
            centre = points[self.R.randint(len(points))] + self.R.uniform(-0.3, 0.3, 2) * self.size
        else:
            extent = np.array(data[self.keys[0]].shape[1::-1]) - 1
            centre = extent * (0.5 + self.spread * self.R.uniform(-0.5, 0.5, 2))
        zoom = np.exp(self.R.uniform(*np.log(self.zoom)))
        turn = cv2.getRotationMatrix2D((0, 0), self.R.uniform(*self.degrees), zoom)[:, :2]
        if self.R.random() < 0.5:
            turn[0] *= -1
        self._matrix = np.column_stack([turn, (self.size - 1) / 2 - turn @ centre])

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        self.randomize(data)
        size = (self.size, self.size)
        # Bilinear warping would blur every crop, and photographs are not warped when segmented.
        cubic: dict[str, Any] = {"flags": cv2.INTER_CUBIC, "borderValue": [NEUTRAL] * 3}
        images = {key: cv2.warpAffine(data[key], self._matrix, size, **cubic) for key in self.keys}
        label = np.stack([cv2.warpAffine(of, self._matrix, size) for of in data[self.label_key]])
        if self.aperture and self.R.random() < self.aperture:
            offsets = np.arange(self.size) - (self.size - 1) / 2
            corners = np.hypot(offsets, offsets[:, None]) > self.size / 2
            label[:, corners] = 0
            for image in images.values():
                image[corners] = NEUTRAL
        return {**data, **images, self.label_key: label}
