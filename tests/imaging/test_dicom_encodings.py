"""One photograph, as exporters really encode and label it."""

import io

import imagecodecs
import numpy as np
import pydicom
import pytest
from layouts import eye, save_dicom
from PIL import Image
from pydicom import uid
from pydicom.pixels import convert_color_space

from retina_monai.errors import InputError
from retina_monai.imaging.discover import is_photograph_file
from retina_monai.imaging.read import photograph_size, read_photograph

PIXELS = eye(0)[0]
JFIF, ADOBE = b"\xff\xe0", b"\xff\xee"


def pillow_stream(kind="JPEG", pixels=PIXELS, mode="RGB", **options):
    buffer = io.BytesIO()
    Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).save(
        buffer, kind, quality=98, **options
    )
    return buffer.getvalue()


def with_first_segment(stream, segment):
    assert stream[2:4] in (JFIF, ADOBE)
    return stream[:2] + segment + stream[4 + int.from_bytes(stream[4:6]) :]


def adobe(transform):
    return ADOBE + b"\0\x0eAdobe\0\x64\0\0\0\0" + bytes([transform])


def lossless_jpeg(pixels, **options):
    colours = {"colorspace": "RGB", "outcolorspace": "RGB"}
    return bytes(imagecodecs.jpeg8_encode(pixels, lossless=True, **colours, **options))


def error_of(path):
    assert is_photograph_file(path) and photograph_size(path) == PIXELS.shape[:2]
    return np.abs(read_photograph(path).pixels.astype(int) - PIXELS).mean()


@pytest.mark.parametrize("planar", [0, 1])
@pytest.mark.parametrize("label", ["RGB", "YBR_FULL", "YBR_FULL_422"])
@pytest.mark.parametrize("subsampling", [0, 1])
@pytest.mark.parametrize("marker", [None, b"", adobe(1)], ids=["jfif", "bare", "adobe"])
def test_an_ordinary_jpeg_whatever_its_tags(tmp_path, marker, subsampling, label, planar):
    stream = pillow_stream(subsampling=subsampling)
    stream = stream if marker is None else with_first_segment(stream, marker)
    path = save_dicom(tmp_path / "a", PIXELS, label, stream, PlanarConfiguration=planar)
    assert error_of(path) < 2


UNCONVERTED = pillow_stream(mode="YCbCr", subsampling=0)


@pytest.mark.parametrize("planar", [0, 1])
@pytest.mark.parametrize(
    ("label", "stream"),
    [
        ("RGB", pillow_stream(keep_rgb=True)),
        ("YBR_FULL", pillow_stream(keep_rgb=True)),
        ("RGB", with_first_segment(pillow_stream(keep_rgb=True), b"")),
        ("RGB", with_first_segment(UNCONVERTED, b"")),
        ("RGB", UNCONVERTED),
    ],
    ids=["adobe", "mislabelled", "named-components", "bare", "jfif"],
)
def test_a_jpeg_of_rgb_samples(tmp_path, label, stream, planar):
    path = save_dicom(tmp_path / "a", PIXELS, label, stream, PlanarConfiguration=planar)
    assert error_of(path) < 2


def test_a_frames_own_exif_does_not_turn_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert error_of(save_dicom(tmp_path / "a", PIXELS, "YBR_FULL", pillow_stream(exif=exif))) < 3


TWELVE_BITS = {"BitsAllocated": 16, "BitsStored": 12, "HighBit": 11}
DEEP = PIXELS.astype(np.uint16) * 16
LOSSLESS = {
    "jpeg-sv1": (uid.JPEGLosslessSV1, lossless_jpeg(PIXELS), {}),
    "jpeg": (uid.JPEGLossless, lossless_jpeg(PIXELS, predictor=6), {}),
    "jpeg-12": (uid.JPEGLosslessSV1, lossless_jpeg(DEEP, bitspersample=12), TWELVE_BITS),
    "ls": (uid.JPEGLSLossless, bytes(imagecodecs.jpegls_encode(PIXELS)), {}),
    "ls-12": (uid.JPEGLSLossless, bytes(imagecodecs.jpegls_encode(DEEP)), TWELVE_BITS),
    "ls-planes": (
        uid.JPEGLSLossless,
        bytes(imagecodecs.jpegls_encode(PIXELS.transpose(2, 0, 1).copy(), planar=True)),
        {},
    ),
    "2000": (uid.JPEG2000Lossless, pillow_stream("JPEG2000", no_jp2=True), {}),
}


@pytest.mark.parametrize("planar", [0, 1])
@pytest.mark.parametrize("name", LOSSLESS)
def test_lossless_frames(tmp_path, name, planar):
    syntax, stream, tags = LOSSLESS[name]
    tags = tags | {"PlanarConfiguration": planar}
    assert error_of(save_dicom(tmp_path / "a", PIXELS, "RGB", stream, syntax, **tags)) == 0


def test_lossless_ybr(tmp_path):
    stream = lossless_jpeg(convert_color_space(PIXELS, "RGB", "YBR_FULL"))
    assert error_of(save_dicom(tmp_path / "a", PIXELS, "YBR_FULL", stream, uid.JPEGLossless)) < 1


@pytest.mark.parametrize("name", LOSSLESS)
def test_a_frame_that_has_lost_data_or_has_another_size_is_refused(tmp_path, name):
    syntax, whole, tags = LOSSLESS[name]
    half = len(whole) // 2
    for pixels, stream in [
        (PIXELS, whole[:half]),
        (PIXELS, whole[:half] + whole[-2:]),
        (PIXELS, whole[:half] + whole[half + 1000 :]),
        (PIXELS[:100].copy(), whole),
        (PIXELS.swapaxes(0, 1).copy(), whole),
    ]:
        with pytest.raises(InputError, match="damaged"):
            read_photograph(save_dicom(tmp_path / "a", pixels, "RGB", stream, syntax, **tags))


@pytest.mark.parametrize("lost", [0, 128, 132])
@pytest.mark.parametrize(
    "syntax",
    [
        uid.ImplicitVRLittleEndian,
        uid.ExplicitVRLittleEndian,
        uid.DeflatedExplicitVRLittleEndian,
        uid.RLELossless,
    ],
)
def test_the_preamble_may_be_missing(tmp_path, syntax, lost):
    path = save_dicom(tmp_path / "a", PIXELS, ImageLaterality="L")
    dataset = pydicom.dcmread(path)
    if syntax.is_compressed:
        dataset.compress(syntax)
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path)
    path.write_bytes(path.read_bytes()[lost:])
    assert (error_of(path), read_photograph(path).laterality) == (0, "L")


@pytest.mark.parametrize(("implicit", "little"), [(True, True), (False, True), (False, False)])
def test_the_file_meta_information_may_be_missing(tmp_path, implicit, little):
    dataset = pydicom.Dataset()
    dataset.update(pydicom.dcmread(save_dicom(tmp_path / "a", PIXELS)))
    dataset.save_as(tmp_path / "b", implicit_vr=implicit, little_endian=little)
    assert error_of(tmp_path / "b") == 0


def test_an_unknown_compression_is_named_as_the_cause(tmp_path):
    path = save_dicom(tmp_path / "a", PIXELS, "RGB", b"film", uid.MPEG2MPML)
    with pytest.raises(InputError, match="compression is not supported"):
        read_photograph(path)
