"""Photographs from files and arrays, as upright 8-bit RGB."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image

from retina_monai.errors import InputError
from retina_monai.imaging.formats import checked_size, open_image_file
from retina_monai.imaging.picture import picture_pixels, picture_size, read_picture
from retina_monai.imaging.volume import read_volume, volume_size

type PhotographSource = str | PathLike[str] | Image.Image | np.ndarray


@dataclass(frozen=True, eq=False)
class Photograph:
    """Upright RGB uint8 ``pixels``, with what the file says of the eye and of the scale."""

    pixels: np.ndarray
    laterality: Literal["L", "R"] | None = None
    pixel_size_um: float | None = None


def as_photograph(source: PhotographSource) -> Photograph:
    """Read a file, or take a PIL image or an array."""
    match source:
        case str() | PathLike():
            return read_photograph(Path(source))
        case Image.Image():
            return photograph_from_image(source)
        case np.ndarray():
            return photograph_from_array(source)
    raise InputError(f"Expected a path, a PIL image or a NumPy array, got {type(source).__name__}.")


def read_photograph(path: str | Path) -> Photograph:
    """Read any supported format, whatever its extension.

    Raises:
        InputError: if the file is missing, damaged, too large or not an image.
    """
    with open_image_file(path) as (file, kind):
        if kind == "dicom":
            from retina_monai.imaging.dicom import read_dicom  # pydicom is slow to import

            pixels, laterality, pixel_size_um = read_dicom(file)
            return Photograph(_rgb(pixels), laterality, pixel_size_um)
        pixels = read_picture(file) if kind == "picture" else read_volume(file, kind)
        return Photograph(_rgb(pixels))


def photograph_from_array(array: np.ndarray) -> Photograph:
    """Take grey, RGB or RGBA pixels: whole numbers of up to 16 bits, or floats from 0 to 1."""
    try:
        return Photograph(_rgb(np.asarray(array)))
    except InputError as error:
        raise InputError(f"Cannot use the array: {error}.") from None


def photograph_from_image(image: Image.Image) -> Photograph:
    """Take a PIL image of any mode, turned as its EXIF orientation says. It is left unchanged."""
    try:
        checked_size(image.height, image.width)
        return Photograph(_rgb(picture_pixels(image)))
    except (InputError, OSError, ValueError) as error:  # Pillow decodes its file only now
        raise InputError(f"Cannot use the PIL image: {error}.") from None


def photograph_size(path: str | Path) -> tuple[int, int]:
    """The upright height and width of a photograph or mask, from its header alone."""
    with open_image_file(path) as (file, kind):
        if kind == "dicom":
            from retina_monai.imaging.dicom import dicom_size

            return dicom_size(file)
        return picture_size(file) if kind == "picture" else volume_size(file, kind)


def _rgb(array: np.ndarray) -> np.ndarray:
    pixels = array[..., None] if array.ndim == 2 else array
    if pixels.ndim != 3 or pixels.shape[2] not in (1, 3, 4):
        raise InputError(f"expected the shape (height, width, 3), got {array.shape}")
    checked_size(*pixels.shape[:2])
    pixels = np.ascontiguousarray(_eight_bits(pixels[..., :3]))
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.shape[2] == 1 else pixels


def _eight_bits(pixels: np.ndarray) -> np.ndarray:
    """Keep the top eight of the bits in use: a 16-bit file often holds a 12-bit sensor's values."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind not in "iuf":
        raise InputError(f"expected numbers, got values of type {pixels.dtype}")
    low, high = pixels.min(), pixels.max()
    if not (low >= 0 and high <= 65535):
        raise InputError(f"expected values from 0 to 1, 255 or 65535, got {low} to {high}")
    if pixels.dtype.kind == "f":
        # Resampling can leave values that were meant to end at 1 a little above it.
        pixels = np.rint(np.minimum(pixels, 1) * 255 if high < 2 else pixels)
    depth = next(bits for bits in (8, 10, 12, 14, 16) if round(float(high)) < 2**bits)
    return (pixels.astype(np.uint16, copy=False) >> (depth - 8)).astype(np.uint8)
