"""Ophthalmic Photography DICOM. Nothing about the patient is taken from it, even for errors."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import BinaryIO, Literal

import numpy as np
import pydicom
from pydicom.encaps import get_frame
from pydicom.pixels import apply_color_lut, get_decoder

from retina_monai.errors import InputError
from retina_monai.imaging.formats import checked_size
from retina_monai.imaging.picture import read_picture

# A fundus camera's pixel covers 2 to 30 µm. Exporters that do not know write 0 or 1 mm.
_PLAUSIBLE_PIXEL_UM = (0.5, 200.0)


def dicom_size(file: BinaryIO) -> tuple[int, int]:
    """Height and width, from the header."""
    with _discreet_errors():
        header = pydicom.dcmread(file, stop_before_pixels=True)
        if "Rows" not in header:
            raise InputError("this DICOM file holds no image")
        if (frames := int(header.get("NumberOfFrames") or 1)) > 1:
            raise InputError(f"this DICOM file holds {frames} frames, not one photograph")
        return checked_size(int(header.Rows), int(header.Columns))


def read_dicom(file: BinaryIO) -> tuple[np.ndarray, Literal["L", "R"] | None, float | None]:
    """Grey or RGB pixels, the eye, and the size of a pixel in µm."""
    dicom_size(file)
    file.seek(0)
    with _discreet_errors():
        dataset = pydicom.dcmread(file)
        syntax = dataset.file_meta.TransferSyntaxUID
        if not get_decoder(syntax).is_available:
            raise InputError(f"its compression, {syntax.name}, needs: pip install python-gdcm")
        if syntax == pydicom.uid.JPEGBaseline8Bit:
            # Only as a check: pydicom would paint what a damaged JPEG has lost in grey.
            read_picture(BytesIO(get_frame(dataset.PixelData, 0, number_of_frames=1)))
        pixels = dataset.pixel_array  # converts YBR to RGB
        if dataset.PhotometricInterpretation == "PALETTE COLOR":
            pixels = apply_color_lut(pixels, dataset)
        return pixels, _laterality(dataset), _pixel_size_um(dataset)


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
