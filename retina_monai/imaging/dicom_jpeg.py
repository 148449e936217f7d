"""The JPEG family inside DICOM, where tags and stream often disagree about the colours."""

from io import BytesIO

import imagecodecs
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import get_frame
from pydicom.pixels import convert_color_space

from retina_monai.imaging.picture import decode_jpeg, open_picture

_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit)
_LOSSLESS = (uid.JPEGLossless, uid.JPEGLosslessSV1)
_END_OF_IMAGE = b"\xff\xd9"
JPEG_SYNTAXES = (*_LOSSY, *_LOSSLESS, *uid.JPEGLSTransferSyntaxes)


def read_jpeg_frame(dataset: pydicom.Dataset) -> np.ndarray:
    """Grey or RGB pixels. A stream knows its own layout, so ``PlanarConfiguration`` is ignored."""
    syntax, frame = dataset.file_meta.TransferSyntaxUID, _frame(dataset)
    if syntax in _LOSSY and dataset.BitsStored <= 8:
        return _decode_lossy(frame, dataset)
    samples = _stored_samples(frame, dataset)
    if syntax not in uid.JPEGLSTransferSyntaxes and _ends_early(frame, samples, dataset):
        raise ValueError("the frame has lost data")
    if dataset.PhotometricInterpretation.startswith("YBR"):
        return convert_color_space(samples, "YBR_FULL", "RGB")
    return samples


def open_frame(dataset: pydicom.Dataset) -> Image.Image:
    """The header of a JPEG or JPEG 2000 frame, which must have the size that the tags give."""
    image = open_picture(BytesIO(_frame(dataset)))
    if image.size != (dataset.Columns, dataset.Rows):
        raise ValueError("the frame's size is not the file's")
    return image


def _frame(dataset: pydicom.Dataset) -> bytes:
    return get_frame(dataset.PixelData, 0, number_of_frames=1)


def _decode_lossy(frame: bytes, dataset: pydicom.Dataset) -> np.ndarray:
    image = open_frame(dataset)
    pixels = decode_jpeg(image, frame)
    if image.mode != "RGB":
        return pixels[..., 0]
    if dataset.PhotometricInterpretation == "RGB" and not _states_its_colours(image):
        # Exporters write "RGB" both over RGB samples and over a camera's ordinary JPEG.
        samples = _stored_samples(frame, dataset)
        return pixels if _is_ycbcr(samples) else samples
    return pixels


def _states_its_colours(image: Image.Image) -> bool:
    """By Adobe's marker, or by subsampling, which is done to chroma only."""
    sampling = {(across, down) for _, across, down, _ in image.layer}  # type: ignore[attr-defined]
    return "adobe_transform" in image.info or len(sampling) > 1


def _is_ycbcr(samples: np.ndarray) -> bool:
    """A retina is red, so its Cb is at most and its Cr at least neutral; its blue is far darker."""
    _, second, third = samples[::8, ::8].mean(axis=(0, 1))
    return bool(second < 136 and third > 120)


def _ends_early(frame: bytes, samples: np.ndarray, dataset: pydicom.Dataset) -> bool:
    """libjpeg silently makes up what is missing, but only then do added bytes change a pixel."""
    data, end, _ = frame.rpartition(_END_OF_IMAGE)
    return not end or not np.array_equal(samples, _stored_samples(data + b"U" * 64 + end, dataset))


def _stored_samples(frame: bytes, dataset: pydicom.Dataset) -> np.ndarray:
    """Decode with no change of colours. Given ``out``, a decoder refuses any other size."""
    syntax, colour = dataset.file_meta.TransferSyntaxUID, dataset.SamplesPerPixel > 1
    shape = (dataset.Rows, dataset.Columns, 3) if colour else (dataset.Rows, dataset.Columns)
    out = np.empty(shape, np.uint8 if dataset.BitsStored <= 8 else np.uint16)
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(frame, planar=False, out=out)
    space = "RGB" if colour else "GRAYSCALE"
    return imagecodecs.jpeg8_decode(frame, colorspace=space, outcolorspace=space, out=out)
