"""NIfTI and NRRD files that hold one 2D image, indexed (x, y) as ITK and 3D Slicer write them."""

import bz2
import math
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO, IOBase
from typing import Any, BinaryIO, cast

import numpy as np

from retina_monai.errors import InputError
from retina_monai.imaging.formats import Format, checked_size
from retina_monai.imaging.unpacking import Decompressor, expect_pixels, unpack

_NRRD_HEADER_BYTES = 1_000_000
_NRRD_DECOMPRESSORS: dict[str, Callable[[], Decompressor]] = {
    **dict.fromkeys(("gzip", "gz"), partial(zlib.decompressobj, 16 + zlib.MAX_WBITS)),
    **dict.fromkeys(("bzip2", "bz2"), bz2.BZ2Decompressor),
}


def volume_size(file: BinaryIO, kind: Format) -> tuple[int, int]:
    """Height and width, from the header."""
    shape = _nifti_proxy(file).shape if kind == "nifti" else _nrrd_header(file)["sizes"].tolist()
    y, x, *_ = _axes(shape)
    return checked_size(shape[y], shape[x])


def read_volume(file: BinaryIO, kind: Format) -> np.ndarray:
    """The image as (height, width[, channel]), in the file's own number type."""
    volume_size(file, kind)
    file.seek(0)
    array = _read_nifti(file) if kind == "nifti" else _read_nrrd(file)
    if array.dtype.names:  # NIfTI's own RGB type
        array = np.stack([array[name] for name in array.dtype.names], axis=-1)
    axes = _axes(array.shape)
    return np.moveaxis(array, axes, range(len(axes))).squeeze()


def _nifti_proxy(file: BinaryIO) -> Any:
    import nibabel

    return nibabel.Nifti1Image.from_stream(cast(IOBase, file)).dataobj


def _read_nifti(file: BinaryIO) -> np.ndarray:
    proxy = _nifti_proxy(file)
    scaled = (proxy.slope, proxy.inter) != (1, 0)  # to float64
    expect_pixels(file, math.prod(proxy.shape) * (8 if scaled else proxy.dtype.itemsize))
    return np.asarray(proxy)


def _nrrd_header(file: BinaryIO) -> dict[str, Any]:
    import nrrd

    head = BytesIO(file.read(_NRRD_HEADER_BYTES))
    header = nrrd.read_header(head)
    file.seek(head.tell())
    if any(header.get(key) for key in ("data file", "datafile", "line skip", "lineskip")):
        raise InputError("an NRRD file's pixels must follow its header directly")
    return header


def _read_nrrd(file: BinaryIO) -> np.ndarray:
    """pynrrd is given plain data, since it would unpack any amount."""
    import nrrd

    header = _nrrd_header(file)
    one_voxel = {"dimension": 1, "sizes": np.array([1]), "encoding": "raw", "byteskip": 0}
    item_bytes = nrrd.read_data(header | one_voxel, BytesIO(bytes(8))).itemsize
    pixel_bytes = math.prod(header["sizes"].tolist()) * item_bytes
    expect_pixels(file, pixel_bytes)
    content = file.read()
    if decompressor := _NRRD_DECOMPRESSORS.get(header["encoding"]):
        content, header["encoding"] = unpack(decompressor(), content, pixel_bytes), "raw"
    data = BytesIO(content)
    array = nrrd.read_data(header, data)
    if data.read(1):
        raise ValueError("it holds more pixels than its header says")
    return array


def _axes(shape: Sequence[int]) -> list[int]:
    """The axes that are y, x and, if there is one, colour."""
    plane = [axis for axis, length in enumerate(shape) if length > 4]
    colour = [axis for axis, length in enumerate(shape) if length in (3, 4)]
    if len(plane) != 2 or len(colour) > 1 or 2 in shape:
        raise InputError(f"a volume of shape {tuple(shape)} is not one 2D image")
    return [*reversed(plane), *colour]
