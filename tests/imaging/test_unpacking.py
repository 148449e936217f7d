"""Small files that would unpack to gigabytes are refused, and large honest ones are read."""

import bz2
import gzip
import io
import struct
import subprocess
import sys
import zlib

import nibabel
import nrrd
import numpy as np
import pydicom
import pytest
import tifffile
from layouts import eye, save_dicom
from PIL import Image

from retina_monai.datasets.mask_files import read_mask
from retina_monai.errors import InputError
from retina_monai.imaging.read import read_photograph

PIXELS = eye(0)[0]
ZEROS, REPEATS = bytes(10_000_000), 200
NRRD = "NRRD0004\ntype: {}\nendian: little\ndimension: 3\nsizes: 3 {} {}\nencoding: {}\n{}\n"

UNDER_A_MEMORY_CAP = """
import resource, sys
import nibabel, nrrd
from imagecodecs import jpeg8_decode
import retina_monai.imaging.dicom
from retina_monai.errors import InputError
from retina_monai.imaging.read import read_photograph

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 300_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_photograph(path)
        print("read")
    except InputError as error:
        print(error)
"""


def deflated_before_zeros(content, wbits=31):
    """2 GB, in an instant: after a full flush, the same input packs to the same bytes."""
    packer = zlib.compressobj(wbits=wbits)
    start, zeros = (packer.compress(x) + packer.flush(zlib.Z_FULL_FLUSH) for x in (content, ZEROS))
    return start + zeros * REPEATS + packer.flush()


def encoded(kind):
    buffer = io.BytesIO()
    Image.fromarray(PIXELS).save(buffer, kind)
    return buffer.getvalue()


def nrrd_header(encoding, number="uint8", size=(176, 144), more=""):
    return NRRD.format(number, *size, encoding, more).encode()


def deflated_dicom(path, pixels):
    dataset = pydicom.dcmread(save_dicom(path, pixels))
    dataset.file_meta.TransferSyntaxUID = pydicom.uid.DeflatedExplicitVRLittleEndian
    dataset.save_as(path)
    return path


def bombs(scratch):
    """Each file's content, and why it is refused."""
    unpacks, beyond = "unpacks to far more", "beyond the limit"
    yield deflated_before_zeros(encoded("JPEG")), unpacks
    yield deflated_before_zeros(encoded("WEBP")), unpacks
    yield deflated_before_zeros(b"II*\0" + struct.pack("<I", 1_900_000_000)), unpacks

    padding = b"\xfc\xff\xfc\xffOB\0\0" + struct.pack("<I", len(ZEROS) * REPEATS)
    deflated = deflated_dicom(scratch, PIXELS).read_bytes()
    body = 144 + int.from_bytes(deflated[140:144], "little")
    elements = zlib.decompressobj(-15).decompress(deflated[body:])
    yield deflated[:body] + deflated_before_zeros(elements + padding, -15), unpacks
    private = b"\x09\0\x01\x10" + padding[4:]
    yield deflated[:body] + deflated_before_zeros(private, -15), unpacks
    yield deflated_before_zeros(save_dicom(scratch, PIXELS).read_bytes() + padding), unpacks
    runs = struct.pack("<16I", 3, 64, 66, 68, *[0] * 12) + b"\x81\0" * 4_000_000
    yield save_dicom(scratch, PIXELS, "RGB", runs, pydicom.uid.RLELossless).read_bytes(), "damaged"
    size = struct.pack(">HH", *PIXELS.shape[:2])
    large = encoded("JPEG").replace(size, struct.pack(">HH", 14_000, 14_000), 1)
    yield save_dicom(scratch, PIXELS, "RGB", large).read_bytes(), "damaged"

    yield nrrd_header("gzip") + deflated_before_zeros(b""), unpacks
    yield deflated_before_zeros(nrrd_header("raw")), unpacks
    yield nrrd_header("gzip", "double", (14_000, 14_000)) + deflated_before_zeros(b""), beyond
    yield nrrd_header("raw", more="line skip: 9999999999999\n"), "must follow its header"

    header = nibabel.Nifti1Image(PIXELS, np.eye(4)).header
    header["vox_offset"] = 1_900_000_000
    yield deflated_before_zeros(header.binaryblock), unpacks
    header["vox_offset"] = 352
    header.set_data_shape((14_000, 14_000, 3))
    header.set_data_dtype(np.float64)
    yield deflated_before_zeros(header.binaryblock), beyond

    tifffile.imwrite(scratch, PIXELS, tile=(256, 256), compression="zlib")
    with tifffile.TiffFile(scratch, mode="r+b") as tiff:
        for tag in ("TileWidth", "TileLength"):
            tiff.pages.first.tags[tag].overwrite(13_824)
    yield scratch.read_bytes(), "tiles are far larger"


@pytest.mark.skipif(sys.platform != "linux", reason="the cap needs Linux")
def test_bombs_are_refused_under_a_memory_cap(tmp_path):
    causes = {}
    for number, (content, cause) in enumerate(bombs(tmp_path / "scratch")):
        (path := tmp_path / str(number)).write_bytes(content)
        causes[path] = cause
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_MEMORY_CAP, *causes], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    answers = zip(done.stdout.splitlines(), causes.values(), strict=True)
    assert [answer for answer, cause in answers if cause not in answer] == []


def test_bzip2_is_limited_too(tmp_path):
    (tmp_path / "a").write_bytes(nrrd_header("bzip2") + bz2.compress(ZEROS * 2))
    with pytest.raises(InputError, match="unpacks to far more"):
        read_mask(tmp_path / "a")


def test_a_large_image_that_packs_well_is_read(tmp_path):
    pixels = np.zeros((2600, 2800, 3), np.uint8)
    pixels[-9:, -5:] = 200, 90, 30
    nibabel.Nifti1Image(pixels.swapaxes(0, 1), np.eye(4)).to_filename(tmp_path / "a.nii.gz")
    nrrd.write(str(tmp_path / "a.nrrd"), pixels.T)
    deflated_dicom(tmp_path / "deflated.dcm", pixels)
    save_dicom(tmp_path / "a.dcm", pixels)
    Image.fromarray(pixels).save(tmp_path / "a.ppm")
    for path in (tmp_path / "a.dcm", tmp_path / "a.ppm"):
        path.write_bytes(gzip.compress(path.read_bytes()))
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 100_000
        assert np.array_equal(read_photograph(path).pixels, pixels), path.name


@pytest.mark.parametrize("encoding", ["raw", "ascii", "gzip", "bzip2"])
def test_nrrd_encodings_are_read_whole_or_refused(tmp_path, encoding):
    path = tmp_path / "a.nrrd"
    nrrd.write(str(path), PIXELS.T, {"encoding": encoding})
    whole = path.read_bytes()
    for content in (whole, gzip.compress(whole)):
        path.write_bytes(content)
        assert np.array_equal(read_photograph(path).pixels, PIXELS)
    for content in (whole[:-500], whole.replace(b"3 176 144", b"3 170 144")):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            read_photograph(path)


def test_an_nrrd_header_cannot_name_another_file(tmp_path):
    (tmp_path / "other").write_bytes(PIXELS.tobytes())
    (tmp_path / "a").write_bytes(nrrd_header("raw", more=f"data file: {tmp_path / 'other'}\n"))
    with pytest.raises(InputError, match="must follow its header"):
        read_photograph(tmp_path / "a")
