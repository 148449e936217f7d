"""Write masks, probabilities and images, atomically.

Only pixels are written: no EXIF, DICOM or other metadata can pass through here.
"""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from retina_monai.atomic import atomic, write_bytes

Colour = tuple[int, int, int]


def write_mask(path: str | Path, mask: np.ndarray) -> None:
    """Write a 1-bit PNG that is white wherever ``mask`` is not zero."""
    options = [cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]
    write_bytes(path, _encode(".png", mask.astype(bool, copy=False).view(np.uint8), options))


def write_label_map(path: str | Path, labels: np.ndarray, colours: Sequence[Colour]) -> None:
    """Write a palette PNG: 0 is black and label ``i`` is ``colours[i - 1]``.

    The map of a single class is written as a mask, which every program reads alike.
    """
    if len(colours) == 1:
        return write_mask(path, labels)
    if labels.max() > len(colours):
        raise ValueError(f"cannot write labels up to {labels.max()} with {len(colours)} colours")
    return _write_png(path, _with_palette(labels, colours))


def write_layer(path: str | Path, labels: np.ndarray, colours: Sequence[Colour]) -> None:
    """Write a palette PNG in which 0 is transparent, to lay over a photograph."""
    image = _with_palette(labels, colours)
    image.info["transparency"] = 0
    _write_png(path, image)


def write_probability(path: str | Path, probability: np.ndarray) -> None:
    """Write values from 0 to 1 as a 16-bit grey PNG, where 65535 is 1."""
    levels = cv2.multiply(probability, (65535.0,), dtype=cv2.CV_16U)  # rounds and saturates
    write_bytes(path, _encode(".png", levels))


def write_jpeg(path: str | Path, pixels: np.ndarray, quality: int = 88) -> None:
    """Write RGB pixels as a JPEG with colour at full resolution, which tiny red lesions need."""
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    options += [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
    write_bytes(path, _encode(".jpg", cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR), options))


def write_nifti(path: str | Path, labels: np.ndarray, pixel_size_um: float | None = None) -> None:
    """Write a mask or label map as ``.nii.gz``, indexed (x, y) as ITK and 3D Slicer expect."""
    import nibabel

    spacing = 1.0 if pixel_size_um is None else pixel_size_um / 1000
    # ITK puts a 2D picture in LPS space and NIfTI is RAS, so the mask lies on its photograph.
    affine = np.diag([-spacing, -spacing, 1.0, 1.0])
    image = nibabel.Nifti1Image(labels.astype(np.uint8, copy=False).T, affine)
    image.header.set_xyzt_units("unknown" if pixel_size_um is None else "mm")
    write_bytes(path, gzip.compress(image.to_bytes(), compresslevel=1, mtime=0))


def _encode(extension: str, array: np.ndarray, options: Sequence[int] = ()) -> bytes:
    # Not cv2.imwrite, which hides a full disk and fails on some file names.
    succeeded, encoded = cv2.imencode(extension, array, options)
    if not succeeded:
        raise ValueError(f"an array of shape {array.shape} cannot be written as {extension}")
    return encoded.tobytes()


def _with_palette(labels: np.ndarray, colours: Sequence[Colour]) -> Image.Image:
    image = Image.fromarray(labels.astype(np.uint8, copy=False))
    image.putpalette(np.array([(0, 0, 0), *colours], np.uint8).tobytes())
    return image


def _write_png(path: str | Path, image: Image.Image) -> None:
    with atomic(path) as temporary:
        image.save(temporary, "PNG", compress_type=zlib.Z_RLE)  # Masks are long runs.
