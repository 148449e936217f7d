"""Everyday image formats. Pillow reads the headers; the decoder is the one that does it best."""

import math
import re
import struct
import warnings
from io import BytesIO
from typing import BinaryIO

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from PIL.TiffImagePlugin import TILELENGTH, TILEWIDTH, TiffImageFile

from retina_monai.errors import InputError
from retina_monai.imaging.formats import MAX_PIXELS, checked_size
from retina_monai.imaging.unpacking import MAX_PIXEL_BYTES, expect_pixels

_FORMATS = ("JPEG", "PNG", "TIFF", "BMP", "PPM", "GIF", "WEBP", "JPEG2000")
# 16-bit RGBA.
_MOST_BYTES_PER_PIXEL = 8
# A TIFF's tile is decoded whole, even where it is far larger than its image.
_LARGEST_USUAL_TILE = 4096

# libjpeg's complaints that mean lost pixels, and the one that may.
_JPEG_DAMAGE = re.compile(r"premature end|bad \w+ code|instead of RST", re.IGNORECASE)
_JPEG_SPARE_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")

# Pillow's own guard would warn from 89 megapixels and refuse from 179.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def open_picture(file: BinaryIO) -> Image.Image:
    """Read the header only."""
    try:
        image = Image.open(file, formats=_FORMATS)
    except Image.DecompressionBombError:
        raise InputError(f"it is beyond the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise InputError(
            "it is damaged, or not a JPEG, PNG, TIFF, BMP, PPM, GIF, WebP, NIfTI or DICOM file"
        ) from None
    height, width = checked_size(image.height, image.width)
    if isinstance(image, TiffImageFile):
        tile = math.prod(image.tag_v2.get(tag, 1) for tag in (TILEWIDTH, TILELENGTH))
        if tile > max(2 * height * width, _LARGEST_USUAL_TILE**2):
            raise InputError("its tiles are far larger than its image")
    expect_pixels(file, min(height * width * _MOST_BYTES_PER_PIXEL, MAX_PIXEL_BYTES))
    return image


def picture_size(file: BinaryIO) -> tuple[int, int]:
    """Upright height and width."""
    image = open_picture(file)
    # Pillow has already turned a TIFF's size.
    turned = image.format != "TIFF" and _orientation(image) >= 5
    return (image.width, image.height) if turned else (image.height, image.width)


def read_picture(file: BinaryIO) -> np.ndarray:
    """Upright grey or RGB pixels, at the file's own depth. Of several frames, the first."""
    image = open_picture(file)
    if image.format in ("JPEG", "MPO") and image.mode == "RGB":
        return _upright(decode_jpeg(image, _content(file)), _orientation(image))
    if _is_deep_colour(image):
        return _decode_deep_colour(image, _content(file))
    return picture_pixels(image)


def picture_pixels(image: Image.Image) -> np.ndarray:
    """Upright grey or RGB pixels, as Pillow decodes them."""
    pixels = np.array(image if image.mode[0] in "IF" else image.convert("RGB"))
    # OpenCV turns only arrays in this machine's byte order.
    return _upright(pixels.astype(pixels.dtype.newbyteorder("="), copy=False), _orientation(image))


def upright_picture(image: Image.Image) -> Image.Image:
    """Decode, and turn as the EXIF orientation says."""
    image.load()
    if _orientation(image) > 1:
        ImageOps.exif_transpose(image, in_place=True)
    return image


def _orientation(image: Image.Image) -> int:
    try:
        # Not image.getexif(): a PNG's decodes the whole file in search of a late EXIF block.
        orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    except SyntaxError, struct.error:  # broken EXIF, which viewers ignore too
        return 1
    return orientation if orientation in range(1, 9) else 1


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation >= 5:
        pixels = cv2.transpose(pixels)
    flip = (None, 1, -1, 0)[(orientation - 1) % 4]
    return pixels if flip is None else cv2.flip(pixels, flip)


def _content(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read()


def decode_jpeg(image: Image.Image, content: bytes) -> np.ndarray:
    """OpenCV and Pillow paint what a damaged JPEG has lost in grey; simplejpeg says so."""
    try:
        return simplejpeg.decode_jpeg(content, strict=True)
    except ValueError as complaint:
        if _means_damage(str(complaint), image, content):
            raise
    return np.array(image.convert("RGB"))


def _means_damage(complaint: str, image: Image.Image, content: bytes) -> bool:
    """Cameras write odd headers and padding. Other spare bytes show a decoder out of step."""
    spare = _JPEG_SPARE_BYTES.search(complaint)
    if not spare:
        return bool(_JPEG_DAMAGE.search(complaint))
    count, marker = int(spare[1]), int(spare[2], 16)
    follows_pixels = 0xD0 <= marker <= 0xD9 or "progressive" in image.info
    padded = count <= 8 or bytes(count) + bytes([0xFF, marker]) in content
    return follows_pixels and not padded


def _is_deep_colour(image: Image.Image) -> bool:
    """Whether the file has more than the eight bits a channel that Pillow would keep."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "TIFF":
        return bool(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8)) > 8)
    if image.format not in ("PNG", "PPM"):
        return False
    # Only the decoder's arguments tell: a raw mode such as "RGB;16B", or PPM's largest value.
    codec, _, _, arguments = image.tile[0]  # type: ignore[attr-defined]
    return bool(arguments[-1] > 255) if codec.startswith("ppm") else ";16" in arguments


def _decode_deep_colour(image: Image.Image, content: bytes) -> np.ndarray:
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.PlanarConfiguration) == 2:
        import tifffile  # OpenCV scrambles channels that are stored one after another

        planes = tifffile.imread(BytesIO(content), key=0)
        return _upright(np.dstack(list(planes)), _orientation(image))
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise ValueError("its pixels cannot be decoded")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
