import gzip
import io
import struct
import zlib

import cv2
import nibabel
import numpy as np
import pytest
import tifffile
from layouts import SHAPE, eye, save, save_dicom
from PIL import Image, ImageOps

from retina_monai.errors import InputError
from retina_monai.imaging.discover import is_photograph_file
from retina_monai.imaging.read import (
    as_photograph,
    photograph_from_array,
    photograph_size,
    read_photograph,
)

PIXELS = eye(0)[0]


def encoded(kind, picture=PIXELS, mode="RGB", **options):
    buffer = io.BytesIO()
    Image.fromarray(picture).convert(mode).save(buffer, kind, **options)
    return buffer.getvalue()


def assert_reads_as(path, expected=PIXELS, tolerance=0):
    pixels = read_photograph(path).pixels
    assert (pixels.dtype, pixels.shape) == (np.uint8, expected.shape)
    assert pixels.flags.c_contiguous and pixels.flags.writeable
    assert np.abs(pixels.astype(int) - expected).mean() <= tolerance
    assert photograph_size(path) == expected.shape[:2]
    assert is_photograph_file(path)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize(
    ("kind", "mode", "options", "tolerance"),
    [
        ("PNG", "RGB", {}, 0),
        ("PNG", "RGBA", {}, 0),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}, 0),
        ("TIFF", "RGBA", {}, 0),
        ("TIFF", "CMYK", {}, 0),
        ("BMP", "RGB", {}, 0),
        ("PPM", "RGB", {}, 0),
        ("WEBP", "RGB", {"lossless": True}, 0),
        ("JPEG2000", "RGB", {}, 0),
        ("GIF", "RGB", {}, 2),
        ("JPEG", "RGB", {"quality": 95, "subsampling": 0}, 2),
        ("JPEG", "RGB", {"quality": 95, "subsampling": 0, "progressive": True}, 2),
        ("JPEG", "RGB", {"quality": 95, "keep_rgb": True}, 2),
        ("JPEG", "CMYK", {"quality": 95}, 2),
    ],
)
def test_formats_whatever_their_names(tmp_path, kind, mode, options, tolerance):
    content = encoded(kind, mode=mode, **options)
    for name in ("眼底 é.JPG", "a.png", "a.dat", "a"):
        (tmp_path / name).write_bytes(content)
        assert_reads_as(tmp_path / name, tolerance=tolerance)
    (tmp_path / "cut").write_bytes(content[: len(content) * 2 // 3])
    with pytest.raises(InputError, match=r"cut'.*damaged"):
        read_photograph(tmp_path / "cut")


@pytest.mark.parametrize("extension", [".png", ".tif", ".ppm"])
@pytest.mark.parametrize("factor", [257, 256, 4095 / 255, 16, 4, 1])
def test_sixteen_bits_give_the_original(tmp_path, extension, factor):
    deep = np.rint(PIXELS * float(factor)).astype(np.uint16)
    path = tmp_path / f"a{extension}"
    path.write_bytes(cv2.imencode(extension, deep[..., ::-1])[1].tobytes())
    assert_reads_as(path)


def test_sixteen_bits_with_alpha_or_grey(tmp_path):
    deep = PIXELS.astype(np.uint16) * 16
    opaque = np.dstack([deep[..., ::-1], np.full(SHAPE, 65535, np.uint16)])
    (tmp_path / "a.png").write_bytes(cv2.imencode(".png", opaque)[1].tobytes())
    assert_reads_as(tmp_path / "a.png")
    assert_reads_as(save(tmp_path / "b.png", deep[..., 0]), PIXELS[..., [0, 0, 0]])


def test_sixteen_bits_stored_channel_by_channel(tmp_path):
    planes = PIXELS.transpose(2, 0, 1).astype(np.uint16) * 16
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    assert_reads_as(tmp_path / "a.tif")


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_broken_exif_is_ignored(tmp_path, kind):
    (tmp_path / "a").write_bytes(encoded(kind, exif=b"Exif\0\0not a TIFF block", dpi=(72, 72)))
    assert_reads_as(tmp_path / "a", np.array(Image.open(io.BytesIO(encoded(kind)))))


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_orientation(tmp_path, kind, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    (tmp_path / "a").write_bytes(encoded(kind, exif=exif))
    stored = Image.open(io.BytesIO(encoded(kind))).convert("RGB")
    stored.getexif()[0x0112] = orientation
    assert_reads_as(tmp_path / "a", np.array(ImageOps.exif_transpose(stored)))
    image = Image.open(tmp_path / "a")
    for _ in range(2):
        assert np.array_equal(as_photograph(image).pixels, ImageOps.exif_transpose(stored))


@pytest.mark.parametrize("shape", ["rgb24", (176, 144, 3), (176, 144, 1, 3), (176, 144, 1, 1, 3)])
@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz"])
def test_nifti(tmp_path, shape, name):
    array = np.ascontiguousarray(PIXELS.swapaxes(0, 1))
    array = array.view([(c, "u1") for c in "RGB"]) if shape == "rgb24" else array.reshape(shape)
    nibabel.Nifti1Image(array, np.eye(4)).to_filename(tmp_path / name)
    assert_reads_as(tmp_path / name)


def test_volume_is_refused(tmp_path):
    nibabel.Nifti1Image(np.zeros((9, 9, 9), np.uint8), np.eye(4)).to_filename(tmp_path / "a.nii")
    with pytest.raises(InputError, match=r"\(9, 9, 9\) is not one 2D image"):
        read_photograph(tmp_path / "a.nii")


@pytest.mark.parametrize(
    ("colour", "jpeg", "tolerance"),
    [
        ("RGB", None, 0),
        ("YBR_FULL", None, 1),
        ("YBR_FULL_422", encoded("JPEG", quality=98, subsampling=1), 2),
        ("YBR_FULL", encoded("JPEG", quality=98, subsampling=0), 2),
        ("RGB", encoded("JPEG", quality=98, keep_rgb=True), 2),
    ],
    ids=["rgb", "ybr", "jpeg-422", "jpeg-ybr", "jpeg-rgb"],
)
def test_dicom(tmp_path, colour, jpeg, tolerance):
    tags = {"ImageLaterality": "L", "PixelSpacing": [0.0065, 0.0065]}
    path = save_dicom(tmp_path / "1.2.840.17", PIXELS, colour, jpeg, **tags)
    assert_reads_as(path, tolerance=tolerance)
    photograph = read_photograph(path)
    assert (photograph.laterality, photograph.pixel_size_um) == ("L", 6.5)


@pytest.mark.parametrize("spacing", [None, [1, 1], [0, 0], [0.005, 0.007], 0.005])
def test_dicom_spacing_that_cannot_be_used(tmp_path, spacing):
    photograph = read_photograph(
        save_dicom(tmp_path / "a", PIXELS, PixelSpacing=spacing, Laterality="R")
    )
    assert (photograph.laterality, photograph.pixel_size_um) == ("R", None)


def test_dicom_errors_name_no_patient(tmp_path):
    whole = save_dicom(tmp_path / "a", PIXELS).read_bytes()
    (tmp_path / "a").write_bytes(whole[:-5000])
    save_dicom(tmp_path / "b", PIXELS, PhotometricInterpretation="ROE")
    save_dicom(tmp_path / "c", PIXELS, "YBR_FULL_422", encoded("JPEG")[:2000] + b"\xff\xd9")
    save_dicom(tmp_path / "d", PIXELS, NumberOfFrames=49)
    for name, cause in zip("abcd", ["damaged"] * 3 + ["49 frames"], strict=True):
        with pytest.raises(InputError, match=cause) as error:
            read_photograph(tmp_path / name)
        assert "roe" not in str(error.value).lower()


def test_jpeg_with_lost_data_is_refused_but_padding_is_not(tmp_path):
    whole, path = encoded("JPEG", quality=95), tmp_path / "a.jpg"
    path.write_bytes(whole)
    expected = read_photograph(path).pixels
    for harmless in (
        whole + b"trailer",
        whole[:-2] + bytes(300) + whole[-2:],
        whole.replace(b"\xff\xdb", b"twenty bytes of junk\xff\xdb", 1),
    ):
        path.write_bytes(harmless)
        assert_reads_as(path, expected)
    half = len(whole) // 2
    for damaged in (
        whole[:half] + whole[-2:],
        whole[:half] + whole[half + 1000 :],
        whole[:half] + bytes(len(whole) - half),
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_photograph(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 60_000])
def test_limit_is_applied_to_the_header(tmp_path, side):
    png = bytearray(encoded("PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.png").write_bytes(png)
    save_dicom(tmp_path / "a.dcm", PIXELS, Rows=side, Columns=side)
    for name in ("a.png", "a.dcm"):
        with pytest.raises(InputError, match="limit of 200 megapixels"):
            read_photograph(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "is empty"), (b"<html>", "not a JPEG")]
)
def test_cause_is_named(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.jpg").write_bytes(content)
    assert is_photograph_file(tmp_path / "a.jpg")
    with pytest.raises(InputError, match=cause):
        read_photograph(tmp_path / "a.jpg")


@pytest.mark.parametrize("name", ["Thumbs.db", "._x.jpg", "notes.txt", "README", "DICOMDIR"])
def test_clutter_is_passed_over(tmp_path, name):
    (tmp_path / name).write_text("BMI and P1 of the patients")
    assert not is_photograph_file(tmp_path / name)


@pytest.mark.parametrize(
    "array",
    [
        np.asfortranarray(PIXELS),
        PIXELS / 255,
        PIXELS.astype(np.float32),
        PIXELS.astype(np.int64),
        PIXELS * np.uint16(257),
        np.dstack([PIXELS, np.full(SHAPE, 255, np.uint8)]),
    ],
)
def test_arrays(array):
    assert np.array_equal(photograph_from_array(array).pixels, PIXELS)


@pytest.mark.parametrize(
    "array", [PIXELS.transpose(2, 0, 1), PIXELS[None], PIXELS[:0], PIXELS - 9.0, PIXELS * np.nan]
)
def test_bad_arrays(array):
    with pytest.raises(InputError, match="Cannot use the array"):
        photograph_from_array(array)


@pytest.mark.parametrize("kind", [("PPM", {}), ("BMP", {}), ("TIFF", {"compression": "tiff_lzw"})])
def test_a_gzipped_picture_is_the_picture(tmp_path, kind):
    (tmp_path / "a.gz").write_bytes(gzip.compress(encoded(kind[0], **kind[1])))
    np.testing.assert_array_equal(read_photograph(tmp_path / "a.gz").pixels, PIXELS)


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "CMYK", "YCbCr", "HSV", "P"])
def test_pil_images_of_any_mode(mode):
    image = Image.fromarray(PIXELS).convert(mode, palette=Image.Palette.ADAPTIVE)
    assert np.abs(as_photograph(image).pixels.astype(int) - PIXELS).mean() < 2


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (Image.open(io.BytesIO(encoded("PNG")[:3000])), "PIL image: .*truncated"),
        (encoded("PNG"), "Expected a path, a PIL image or a NumPy array, got bytes"),
        (["a.jpg"], "got list"),
        (None, "got NoneType"),
    ],
    ids=["cut", "bytes", "list", "none"],
)
def test_a_source_that_cannot_be_used_is_named(source, cause):
    with pytest.raises(InputError, match=cause):
        as_photograph(source)
