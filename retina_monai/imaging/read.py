"""Photographs from files and arrays, as upright 8-bit RGB."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps

from retina_monai.errors import InputError


@dataclass(frozen=True)
class Photograph:
    """Upright RGB uint8 ``pixels``, with what the file says of the eye and the scale."""

    pixels: np.ndarray
    laterality: Literal["L", "R"] | None = None
    pixel_size_um: float | None = None


def read_photograph(path: str | Path) -> Photograph:
    try:
        with Image.open(path) as image:
            if image.format == "JPEG" and image.mode == "RGB":
                pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR_RGB)
                if pixels is not None:
                    return Photograph(pixels)
            return Photograph(np.array(ImageOps.exif_transpose(image).convert("RGB")))
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error}") from error


def photograph_from_array(array: np.ndarray) -> Photograph:
    if array.ndim != 3 or array.shape[2] != 3 or array.dtype != np.uint8:
        raise InputError(f"Expected RGB uint8, got {array.dtype} of shape {array.shape}")
    return Photograph(np.ascontiguousarray(array))


def photograph_size(path: str | Path) -> tuple[int, int]:
    with Image.open(path) as image:
        turned = image.format == "JPEG" and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return image.size if turned else image.size[::-1]
