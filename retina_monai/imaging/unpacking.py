"""Compressed data, unpacked no further than the image in it needs."""

import gzip
import io
import os
from typing import Any, BinaryIO, Protocol

from retina_monai.errors import InputError

#: As many as the largest photograph has in 16-bit colour.
MAX_PIXEL_BYTES = 1_200_000_000

# Room for what is not pixels. It grows with the file, as a TIFF's header may follow its pixels.
_SPARE_BYTES, _SPARE_PER_PACKED_BYTE = 16_000_000, 8
UNPACKS_TOO_FAR = "it unpacks to far more data than its image needs"


class Decompressor(Protocol):
    """As zlib and bz2 make them."""

    @property
    def eof(self) -> bool: ...
    def decompress(self, data: bytes, /, max_length: int) -> bytes: ...


def spare_bytes(packed_bytes: int) -> int:
    """How much compressed data may hold beside its pixels."""
    return _SPARE_BYTES + _SPARE_PER_PACKED_BYTE * packed_bytes


def unpack(decompressor: Decompressor, packed: bytes, pixel_bytes: int) -> bytes:
    """The whole of a stream whose header promises ``pixel_bytes``."""
    limit = pixel_bytes + spare_bytes(len(packed))
    content = decompressor.decompress(packed, limit + 1)
    if len(content) > limit:
        raise InputError(UNPACKS_TOO_FAR)
    if not decompressor.eof:
        raise EOFError("its compressed data end early")
    return content


def gunzipped(file: BinaryIO) -> BinaryIO:
    """A gzipped file's content. Only its header can be read before ``expect_pixels`` is called."""
    return _Buffered(_Gunzipped(file))


def expect_pixels(file: BinaryIO, pixel_bytes: int) -> None:
    """Accept the amount of pixel data that the file's header promises, or refuse it."""
    if pixel_bytes > MAX_PIXEL_BYTES:
        raise InputError(
            f"{pixel_bytes / 1e9:.1f} GB of pixel data is beyond the limit of "
            f"{MAX_PIXEL_BYTES / 1e9:g} GB"
        )
    if isinstance(file, _Buffered):
        file.raw.pixel_bytes = pixel_bytes


class _Buffered(io.BufferedReader):
    raw: _Gunzipped

    def read(self, size: int | None = -1) -> bytes:
        # A header can ask for any length, and the memory would be taken before a byte is read.
        return super().read(size if size is None else min(size, self.raw.limit + 1))


class _Gunzipped(io.RawIOBase):
    """It has no ``fileno``, from which Pillow would take the compressed length and bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self.pixel_bytes = 0
        self._spare_bytes = spare_bytes(os.fstat(file.fileno()).st_size)
        self._content = gzip.GzipFile(fileobj=file)

    @property
    def limit(self) -> int:
        return self.pixel_bytes + self._spare_bytes

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._content.readinto(memoryview(buffer)[: 1 << 20])
        self._check(self._content.tell())
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        while whence == os.SEEK_END and self.read(1 << 20):
            pass
        position = offset if whence == os.SEEK_SET else self._content.tell() + offset
        self._check(position)
        return self._content.seek(position)

    def _check(self, position: int) -> None:
        if position > self.limit:
            raise InputError(UNPACKS_TOO_FAR)
