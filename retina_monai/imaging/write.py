"""Write masks, probabilities and pictures so that a file is either whole or absent.

Only pixels are written: no EXIF, DICOM or other metadata can pass through here.
"""

import gzip
import struct
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

Colour = tuple[int, int, int]

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_GREY, _PNG_PALETTE = 0, 3


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that takes the place of ``path`` if the block ends without an error.

    The temporary name ends as ``path`` does, for writers that choose a format by extension.
    Missing folders are made.

    Example:
        >>> with atomic("model.pt") as temporary:  # doctest: +SKIP
        ...     torch.save(weights, temporary)
    """
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".part-{uuid.uuid4().hex[:12]}{''.join(path.suffixes[-2:])}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_bytes(path: str | Path, content: bytes) -> None:
    """Write ``content`` atomically."""
    with atomic(path) as temporary:
        temporary.write_bytes(content)


def write_mask(path: str | Path, mask: np.ndarray) -> None:
    """Write a 1-bit PNG that is white wherever ``mask`` is not zero."""
    write_bytes(path, _png(np.packbits(mask, axis=1), mask.shape[1], bits=1))


def write_label_map(path: str | Path, labels: np.ndarray, colours: Sequence[Colour]) -> None:
    """Write a palette PNG of up to 15 labels: 0 is black and label ``i`` is ``colours[i - 1]``."""
    if not labels.max() <= len(colours) <= 15:
        raise ValueError(f"cannot write labels up to {labels.max()} with {len(colours)} colours")
    width = labels.shape[1]
    even = np.pad(labels, ((0, 0), (0, 1))) if width % 2 else labels
    pairs = np.ascontiguousarray(even, np.uint8).view("<u2")
    # Two pixels a byte: the product's high byte is 16 * left + right.
    packed = (pairs * np.uint16(0x1001) >> 8).astype(np.uint8)
    palette = np.array([(0, 0, 0), *colours], np.uint8).tobytes()
    write_bytes(path, _png(packed, width, bits=4, palette=palette))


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


def _png(packed_rows: np.ndarray, width: int, bits: int, palette: bytes = b"") -> bytes:
    """Wrap rows of packed pixels as a PNG.

    OpenCV writes no palettes, and Pillow takes three times as long as this on a large mask.
    """
    colour_type = _PNG_PALETTE if palette else _PNG_GREY
    scanlines = np.pad(packed_rows, ((0, 0), (1, 0)))  # each starts with its filter: 0, none
    compressor = zlib.compressobj(level=1, strategy=zlib.Z_RLE)
    chunks = [
        (b"IHDR", struct.pack(">IIBBxxx", width, len(packed_rows), bits, colour_type)),
        *([(b"PLTE", palette)] if palette else []),
        (b"IDAT", compressor.compress(scanlines.tobytes()) + compressor.flush()),
        (b"IEND", b""),
    ]
    return _PNG_SIGNATURE + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )
