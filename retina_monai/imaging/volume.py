"""NIfTI and NRRD files that hold one 2D image, indexed (x, y) as ITK and 3D Slicer write them."""

from collections.abc import Sequence
from io import IOBase
from typing import BinaryIO, cast

import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.formats import Format, checked_size


def volume_size(file: BinaryIO, kind: Format) -> tuple[int, int]:
    """Height and width, from the header."""
    if kind == "nifti":
        import nibabel

        shape = nibabel.Nifti1Image.from_stream(cast(IOBase, file)).shape
    else:
        import nrrd

        shape = tuple(nrrd.read_header(file)["sizes"].tolist())
    y, x, *_ = _axes(shape)
    return checked_size(shape[y], shape[x])


def read_volume(file: BinaryIO, kind: Format) -> np.ndarray:
    """The image as (height, width[, channel]), in the file's own number type."""
    volume_size(file, kind)
    file.seek(0)
    if kind == "nifti":
        import nibabel

        array = np.asarray(nibabel.Nifti1Image.from_stream(cast(IOBase, file)).dataobj)
    else:
        import nrrd

        array = nrrd.read_data(nrrd.read_header(file), file)
    if array.dtype.names:  # NIfTI's own RGB type
        array = np.stack([array[name] for name in array.dtype.names], axis=-1)
    axes = _axes(array.shape)
    return np.moveaxis(array, axes, range(len(axes))).squeeze()


def _axes(shape: Sequence[int]) -> list[int]:
    """The axes that are y, x and, if there is one, colour."""
    plane = [axis for axis, length in enumerate(shape) if length > 4]
    colour = [axis for axis, length in enumerate(shape) if length in (3, 4)]
    if len(plane) != 2 or len(colour) > 1 or 2 in shape:
        raise InputError(f"a volume of shape {tuple(shape)} is not one 2D image")
    return [*reversed(plane), *colour]
