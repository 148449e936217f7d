"""What a file holds, judged by its first bytes: extensions are too often wrong or missing."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, Literal

from retina_monai.errors import InputError
from retina_monai.imaging.unpacking import gunzipped

type Format = Literal["picture", "dicom", "nifti", "nrrd"]

#: Larger images are refused from their header, before any memory is spent on them.
MAX_PIXELS = 200_000_000

# Without its preamble, DICOM begins with an early element of the group 0002 or 0008.
_BARE_DICOM = re.compile(
    rb"DICM\x02\0|[\x02\x08]\0[\0-\x20]\0(UL|OB|UI|CS|DA|TM|.\0\0\0)|\0\x08\0[\0-\x20](UL|UI|CS)",
    re.DOTALL,
)


@contextmanager
def open_image_file(path: str | Path) -> Iterator[tuple[BinaryIO, Format]]:
    """Open a file, gzipped or not. Whatever goes wrong while it is open is an ``InputError``."""
    try:
        with Path(path).open("rb") as raw:
            start = raw.read(2)
            if not start:
                raise InputError("the file is empty")
            raw.seek(0)
            file = gunzipped(raw) if start == b"\x1f\x8b" else raw
            yield file, _format(file)
    except MemoryError:
        raise
    except Exception as error:  # on damaged files, decoders raise errors of every kind
        raise InputError(f"Cannot read '{path}': {_cause(error)}.") from None


def checked_size(height: int, width: int) -> tuple[int, int]:
    """The size from a header, unless it is one that must not be decoded."""
    if height * width > MAX_PIXELS:
        limit = MAX_PIXELS // 10**6
        raise InputError(f"{width} x {height} pixels is beyond the limit of {limit} megapixels")
    if min(height, width) < 1:
        raise InputError(f"an image of {width} x {height} pixels is empty")
    return height, width


def _format(file: BinaryIO) -> Format:
    head = file.read(348)
    file.seek(0)
    if head[128:132] == b"DICM" or _BARE_DICOM.match(head):
        return "dicom"
    if head[344:] == b"n+1\0":
        return "nifti"
    return "nrrd" if head.startswith(b"NRRD") else "picture"


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, ImportError):
        return f"the package for its format is missing or too old ({error.name})"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    detail = str(error).partition("\n")[0][:100].rstrip(".")
    return f"the file is damaged or cut short ({detail or type(error).__name__})"
