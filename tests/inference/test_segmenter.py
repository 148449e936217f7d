"""The shipped weights on the built-in photograph, as people really store and frame it."""

import dataclasses
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from layouts import save_dicom
from PIL import Image

from retina_monai import Segmenter
from retina_monai.artefacts import CameraArtefacts, Detections
from retina_monai.bundling.configs import write_configs
from retina_monai.cli import main
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.errors import InputError
from retina_monai.imaging.read import read_photograph
from retina_monai.model_spec import ModelSpec
from retina_monai.shipped import bundle_folder

EXUDATES = [(850, 700), (868, 712), (880, 690), (905, 720)]


@pytest.fixture(scope="module")
def segmenter():
    return Segmenter()


@pytest.fixture(scope="module")
def pixels():
    """Cut off at top and bottom, so neither square nor symmetric, with some painted lesions."""
    eye = read_photograph(builtin_photograph()).pixels[120:-140].copy()
    paint = np.ones(eye.shape, np.float32)
    cv2.ellipse(paint, (900, 400), (16, 11), 30, 0, 360, (0.85, 0.5, 0.55), -1)
    for x, y in EXUDATES:
        cv2.circle(paint, (x, y), 5, (1.15, 1.9, 1.3), -1)
    return np.clip(eye * cv2.GaussianBlur(paint, (0, 0), 1.5), 0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def clean(segmenter, pixels):
    return segmenter.segment(pixels)


def dice(first, second):
    return 2 * ((first == second) & (first > 0)).sum() / ((first > 0).sum() + (second > 0).sum())


def test_it_finds_what_is_there(clean, pixels):
    assert (clean.status, clean.message) == ("ok", "")
    assert clean.vessels.shape == clean.lesions.shape == pixels.shape[:2]
    assert 5 < clean.measurements["vessel_density_percent"] < 15
    assert (clean.lesions[400, 900], clean.lesions[700, 850]) == (2, 1)
    assert clean.landmarks.side == "L"
    assert clean.landmarks.disc == pytest.approx((225, 525), abs=40)
    assert clean.landmarks.fovea == pytest.approx((705, 580), abs=40)
    assert [name for name, _ in clean.probabilities()] == [
        "ex",
        "he",
        "ma",
        "se",
        "vessels",
        "artery",
        "vein",
    ]


def test_a_network_that_answers_nan_gives_no_all_clear(segmenter, pixels, monkeypatch):
    model = segmenter.models["lesions"]
    monkeypatch.setattr(model, "probabilities", lambda seen: np.full((4, *seen.shape[:2]), np.nan))
    with pytest.raises(InputError, match="NaN"):
        segmenter.segment(pixels)


@pytest.mark.parametrize(("tag", "status"), [("L", "ok"), ("R", "warning")])
def test_nasal_is_towards_the_disc_whichever_eye_the_file_names(
    segmenter, pixels, clean, tmp_path, tag, status
):
    result = segmenter.segment(save_dicom(tmp_path / "eye.dcm", pixels, ImageLaterality=tag))
    assert result.status == status
    assert result.measurements == clean.measurements | {"side": tag}


@pytest.mark.parametrize("turns", range(4))
def test_no_vessel_runs_along_an_edge_that_the_frame_has_cut(pixels, turns):
    dimming = np.linspace(0.5, 1, 200).tolist() + [1] * (len(pixels) - 200)
    shaded = (pixels * np.array(dimming)[:, None, None]).astype(np.uint8)
    vessels = Segmenter("vessels").segment(np.rot90(shaded, turns).copy()).vessels
    assert np.rot90(vessels, -turns)[:15, 400:1000].mean(axis=1).max() < 0.2


def test_a_turned_file_and_bars_change_no_pixel(segmenter, pixels, clean, tmp_path):
    barred = np.pad(pixels, ((40, 11), (500, 333), (0, 0)))
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(barred)).save(tmp_path / "眼.JPG", "PNG", exif=exif, compress_level=1)
    result = segmenter.segment(tmp_path / "眼.JPG")
    np.testing.assert_array_equal(result.vessels[40:-11, 500:-333], clean.vessels)
    np.testing.assert_array_equal(result.lesions[40:-11, 500:-333], clean.lesions)


def surrounded(level):
    return lambda pixels, field: np.where(field.mask()[..., None], pixels, np.uint8(level))


def captioned(pixels, _):
    font = cv2.FONT_HERSHEY_SIMPLEX
    return cv2.putText(pixels.copy(), "OS 45", (8, 40), font, 1.2, (255, 255, 255), 3)


def darkened(pixels, _):
    return np.rint(pixels * 0.4).astype(np.uint8)


def compressed(pixels, _):
    return cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1])[1], cv2.IMREAD_COLOR)[..., ::-1]


@pytest.mark.parametrize(
    "alter", [surrounded(128), surrounded(255), captioned, darkened, compressed]
)
def test_a_lossy_copy_gives_the_same_result(segmenter, pixels, clean, alter):
    result = segmenter.segment(alter(pixels, clean.field))
    assert result.status == "ok"
    assert dice(result.vessels, clean.vessels) >= 0.95
    assert dice(result.lesions, clean.lesions) >= 0.85


def test_a_mirror_swaps_the_side_and_keeps_nasal_and_temporal(segmenter, pixels, clean):
    mirrored = segmenter.segment(pixels[:, ::-1])
    assert mirrored.measurements["side"] == "R"

    def quadrants_at(result, x, y):
        near = [row for row in result.lesion_table if np.hypot(row["x"] - x, row["y"] - y) < 5]
        return [row["quadrant"] for row in near]

    for x, y in EXUDATES:
        assert quadrants_at(clean, x, y) == ["temporal"]
        assert quadrants_at(mirrored, pixels.shape[1] - 1 - x, y) == ["temporal"]


@pytest.mark.parametrize("width", [500, 6000])
def test_small_and_large_photographs(segmenter, pixels, clean, width):
    scale = width / pixels.shape[1]
    resampling = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    result = segmenter.segment(cv2.resize(pixels, None, None, scale, scale, resampling))
    assert result.vessels.shape[1] == width
    assert result.landmarks.disc == pytest.approx(
        np.multiply(clean.landmarks.disc, scale), rel=0.03
    )
    assert result.measurements["he_count"] >= 1
    assert (result.measurements["ma_count"] is None) == (width == 500)
    assert result.status == ("warning" if width == 500 else "ok")


def test_threads_get_what_one_gets(segmenter, pixels, clean):
    with ThreadPoolExecutor(3) as pool:
        first, _, last = pool.map(segmenter.segment, [pixels, pixels[::-1], pixels])
    for result in (first, last):
        np.testing.assert_array_equal(result.vessels, clean.vessels)
        assert result.measurements == clean.measurements


def test_torch_agrees_with_the_fast_path(pixels, clean):
    reference = Segmenter(runtime="torch").segment(pixels)
    assert dice(reference.vessels, clean.vessels) >= 0.98
    assert dice(reference.lesions, clean.lesions) >= 0.95
    assert reference.landmarks.fovea == pytest.approx(clean.landmarks.fovea, abs=2)


def test_a_blank_frame_has_no_numbers(segmenter):
    result = segmenter.segment(np.zeros((600, 800, 3), np.uint8))
    assert result.status == "unsuitable"
    assert result.lesions is None
    assert result.measurements == dict.fromkeys(result.measurements) | {"quality": 0}


def test_a_pil_image_is_its_pixels(segmenter, pixels, clean):
    assert segmenter.segment(Image.fromarray(pixels)).measurements == clean.measurements


@pytest.mark.parametrize("from_file", [True, False])
@pytest.mark.parametrize(
    ("model", "size_um", "objection"),
    [
        ("landmarks", 9, None),
        ("landmarks", 40, "optic disc"),
        ("landmarks", 2, "optic disc"),
        ("vessels", 40, "optic disc"),
    ],
)
def test_a_scale_that_no_eye_fits_is_not_used(
    pixels, tmp_path, from_file, model, size_um, objection
):
    if from_file:
        path = save_dicom(tmp_path / "eye.dcm", pixels, PixelSpacing=[size_um / 1000] * 2)
        result = Segmenter(model).segment(path)
    else:
        result = Segmenter(model, pixel_size_um=size_um).segment(pixels)
    in_um = {value for column, value in result.measurements.items() if column.endswith("_um")}
    if objection:
        assert (result.status, in_um, result.photograph.pixel_size_um) == ("warning", {None}, None)
        assert f"is not used: it makes the {objection}" in result.message
    else:
        assert result.status == "ok"
        assert 1400 < result.measurements["disc_diameter_um"] < 2200


def test_a_scale_in_millimetres_is_refused(pixels):
    with pytest.raises(InputError, match="micrometres"):
        Segmenter("landmarks", pixel_size_um=0.009).segment(pixels)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"models": ["veins"]}, "'veins'"),
        ({"bundles": "nowhere"}, "'nowhere' is not a run or a bundle"),
        ({"models": "lesions", "bundles": "pcat"}, "finds vessels, which is not among"),
        ({"bundles": ["landmarks", "landmarks"]}, "both find landmarks"),
    ],
)
def test_a_wrong_model_is_an_error_not_a_fallback(arguments, expected):
    with pytest.raises(InputError, match=expected):
        Segmenter(**arguments)


@pytest.mark.parametrize("runtime", ["openvino", "torch"])
def test_damaged_weights_are_named(tmp_path, runtime):
    folder = shutil.copytree(bundle_folder("landmarks"), tmp_path / "bundle")
    for weights in (folder / "models").glob("model.*"):
        weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(InputError, match=r"model\.(pt|onnx)"):
        Segmenter("landmarks", folder, runtime=runtime)


def test_a_later_format_is_refused(tmp_path):
    (tmp_path / "configs").mkdir()
    (tmp_path / "configs/inference.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="later release"):
        Segmenter(bundles=tmp_path)


def test_a_run_in_a_folder_named_like_a_shipped_model_is_the_one_used(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bundle_folder("landmarks"), "landmarks")
    run = tmp_path / "landmarks"
    write_configs(run, dataclasses.replace(ModelSpec.read(run), name="their own"))
    options = ["--models=landmarks", "--bundle=landmarks", "--out=out"]
    assert main(["segment", str(builtin_photograph()), *options]) == 0
    described = json.loads((tmp_path / "out/run.json").read_bytes())["models"]["landmarks"]
    assert described["name"] == "their own"


def test_saved_camera_artefacts_are_set_aside(pixels, tmp_path):
    raw = Segmenter("lesions").segment(pixels)
    first, *others = raw.lesion_table
    twice = [Detections.of(raw.reported.findings.regions, None, raw.field)] * 2
    CameraArtefacts.summarise(twice, [np.arange(len(others) + 1) == 0] * 2).write(tmp_path / "c")
    result = Segmenter("lesions", camera_artefacts=tmp_path / "c").segment(pixels)
    assert result.lesion_table == others
    assert [(row["x"], row["confidence"]) for row in result.set_aside] == [
        (first["x"], first["confidence"])
    ]
    assert np.count_nonzero(result.lesions != raw.lesions) == first["area_px2"]
