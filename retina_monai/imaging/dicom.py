"""Ophthalmic Photography DICOM. No error quotes anything about the patient."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import BinaryIO, Literal

import numpy as np
import pydicom
from pydicom import uid
from pydicom.filereader import read_dataset, read_preamble
from pydicom.pixels import apply_color_lut, get_decoder, pixel_array

from retina_monai.errors import InputError
from retina_monai.imaging.dicom_jpeg import JPEG_SYNTAXES, open_frame, read_jpeg_frame
from retina_monai.imaging.formats import checked_size
from retina_monai.imaging.unpacking import UNPACKS_TOO_FAR, expect_pixels, spare_bytes, unpack

# A fundus camera's pixel covers 2 to 30 µm. Exporters that do not know write 0 or 1 mm.
_PLAUSIBLE_PIXEL_UM = (0.5, 200.0)
_META_GROUP, _PIXEL_GROUP = 0x0002, 0x7FE0
_PIXEL_DATA_TAG = b"\xe0\x7f\x10\0"
#: By whether value representations are implicit, and whether numbers are little-endian.
_PLAIN_SYNTAXES = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def dicom_size(file: BinaryIO) -> tuple[int, int]:
    """Height and width, from the header."""
    with _discreet_errors():
        header = _header(file)
        return int(header.Rows), int(header.Columns)


def dicom_header(file: BinaryIO) -> pydicom.Dataset:
    """All that precedes the pixels, the patient's identity included."""
    with _discreet_errors():
        return _header(file)


def read_dicom(file: BinaryIO) -> tuple[np.ndarray, Literal["L", "R"] | None, float | None]:
    """Grey or RGB pixels, the eye, and the size of a pixel in µm."""
    with _discreet_errors():
        header = _header(file)
        bits = header.Rows * header.Columns * header.SamplesPerPixel * header.BitsAllocated
        expect_pixels(file, bits // 8)
        dataset = _parse(file, bits // 8)
        pixels = _decode(dataset, bits // 8)
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            pixels = apply_color_lut(pixels, dataset)
        return pixels, _laterality(dataset), _pixel_size_um(dataset)


def _header(file: BinaryIO) -> pydicom.Dataset:
    header = _parse(file)
    if "Rows" not in header:
        raise InputError("this DICOM file holds no image")
    if (frames := int(header.get("NumberOfFrames") or 1)) > 1:
        raise InputError(f"this DICOM file holds {frames} frames, not one photograph")
    checked_size(int(header.Rows), int(header.Columns))
    return header


def _parse(file: BinaryIO, pixel_bytes: int | None = None) -> pydicom.Dataset:
    """The whole file, given how many bytes its pixels take, or else what precedes them."""
    file.seek(0)
    start = 4 if file.read(6) == b"DICM\x02\0" else 0
    file.seek(start)
    if not start:
        read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != _META_GROUP)
    syntax = meta.get("TransferSyntaxUID")
    if syntax == uid.DeflatedExplicitVRLittleEndian:  # dcmread would unpack any amount
        file = BytesIO(_inflate(file.read(), pixel_bytes))
    body = file.tell()
    little_endian = syntax != uid.ExplicitVRBigEndian if syntax else file.read(2) != b"\0\x08"
    file.seek(body + 4)
    implicit = not file.read(2).isalpha()
    file.seek(body)
    dataset = read_dataset(
        file,
        implicit,
        little_endian,
        stop_when=lambda tag, *_: pixel_bytes is None and tag.group >= _PIXEL_GROUP,
    )
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax or _PLAIN_SYNTAXES[implicit, little_endian]
    return dataset


def _inflate(packed: bytes, pixel_bytes: int | None) -> bytes:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    if pixel_bytes is None:
        start = inflater.decompress(packed, spare_bytes(len(packed)))
        if inflater.unconsumed_tail and _PIXEL_DATA_TAG not in start:
            raise InputError(UNPACKS_TOO_FAR)
        return start
    return unpack(inflater, packed, pixel_bytes)


def _decode(dataset: pydicom.Dataset, pixel_bytes: int) -> np.ndarray:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax in JPEG_SYNTAXES:
        return read_jpeg_frame(dataset)
    if not get_decoder(syntax).is_available:
        raise NotImplementedError
    if syntax in uid.JPEG2000TransferSyntaxes:
        open_frame(dataset)
        dataset.PlanarConfiguration = 0
    # pydicom unpacks all the runs that it is given, and no encoder needs two bytes for one.
    if syntax == uid.RLELossless and len(dataset.PixelData) > 2 * pixel_bytes + 1000:
        raise ValueError("there are more runs than pixels")
    if not syntax.is_compressed and dataset["PixelData"].is_undefined_length:
        raise InputError("this DICOM file does not say how its pixels are compressed")
    return pixel_array(dataset, index=0 if syntax.is_compressed else None)  # converts YBR to RGB


@contextmanager
def _discreet_errors() -> Iterator[None]:
    """pydicom's errors quote the file's text, which may be a name."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except NotImplementedError:
        raise InputError("this DICOM file's compression is not supported") from None
    except Exception:
        raise InputError("this DICOM file is damaged or cut short") from None


def _laterality(dataset: pydicom.Dataset) -> Literal["L", "R"] | None:
    side = dataset.get("ImageLaterality") or dataset.get("Laterality")
    return "L" if side == "L" else "R" if side == "R" else None


def _pixel_size_um(dataset: pydicom.Dataset) -> float | None:
    """None unless the pixels are square and of a size that a camera can have."""
    try:
        height, width = (1000 * float(mm) for mm in dataset.get("PixelSpacing", ()))
    except TypeError, ValueError:
        return None
    least, most = _PLAUSIBLE_PIXEL_UM
    if least <= height <= most and abs(height - width) <= 0.01 * height:
        return round((height + width) / 2, 6)
    return None
