"""The shipped weights, in this app and in MONAI Label's stock ``monaibundle`` app."""

import io
import json
import shutil
import sys
from pathlib import Path

import nibabel
import nrrd
import numpy as np
import pytest
from label_server import running
from layouts import save_dicom
from offline import Offline
from PIL import Image

from retina_monai import Segmenter
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.imaging.read import read_photograph
from retina_monai.model_spec import ModelSpec
from retina_monai.shipped import bundle_folder

pytestmark = pytest.mark.label

BUNDLES = {"vessels": "pcat", "lesions": "rtnet"}


@pytest.fixture
def studies(tmp_path):
    """A real eye, off centre and with painted exudates. Whiter ones would be taken for glints."""
    pixels = read_photograph(builtin_photograph()).pixels[150:].copy()
    for y, x in np.random.default_rng(0).integers(350, 900, (12, 2)):
        pixels[y : y + 9, x : x + 12] = (245, 150, 80)
    (folder := tmp_path / "studies").mkdir()
    Image.fromarray(pixels).save(folder / "eye.jpg", quality=95)
    return folder


def infer(server, model, **params):
    path = f"/infer/{model}?image=eye&output=image"
    return server.ask("POST", path, data={"params": json.dumps(params)}).content


def test_this_app_starts_with_the_shipped_weights(studies, tmp_path):
    result = Segmenter(list(BUNDLES)).segment(studies / "eye.jpg")
    with running(Offline(tmp_path), "-m", "retina_monai", "label", studies) as server:
        for task in BUNDLES:
            mask = np.asarray(Image.open(io.BytesIO(infer(server, task))))
            np.testing.assert_array_equal(mask, getattr(result, task))


def test_this_app_reads_dicom(studies, tmp_path):
    pixels = read_photograph(studies / "eye.jpg").pixels
    (studies / "eye.jpg").unlink()
    save_dicom(studies / "eye.dcm", pixels)
    with running(Offline(tmp_path), "-m", "retina_monai", "label", studies) as server:
        mask = np.asarray(Image.open(io.BytesIO(infer(server, "vessels"))))
    np.testing.assert_array_equal(mask, Segmenter("vessels").segment(pixels).vessels)


def test_the_stock_app(studies, tmp_path):
    app = tmp_path / "app"
    shutil.copytree(Path(sys.prefix, "monailabel/sample-apps/monaibundle"), app)
    for name in BUNDLES.values():
        shutil.copytree(bundle_folder(name), app / "model" / name)
    Image.open(studies / "eye.jpg").rotate(180).save(studies / "other.png")
    result = Segmenter(list(BUNDLES), list(BUNDLES.values()), runtime="torch").segment(
        studies / "eye.jpg"
    )
    command = ["-m", "monailabel.main", "start_server", "--app", app, "--studies", studies]
    options = "--host 127.0.0.1 --conf models pcat,rtnet --conf zoo_source local --conf sam2 false"

    with running(Offline(tmp_path), *command, *options.split()) as server:
        labels = server.ask("GET", "/info/").json()["models"]["rtnet"]["labels"]
        assert labels["microaneurysms"] == 3
        for task, name in BUNDLES.items():
            expected = getattr(result, task)
            assert expected.any()
            mask = np.asarray(Image.open(io.BytesIO(infer(server, name))))
            assert np.count_nonzero(mask != expected) <= 0.001 * np.count_nonzero(expected)
            (tmp_path / "mask.nrrd").write_bytes(infer(server, name, result_extension=".nrrd"))
            np.testing.assert_array_equal(nrrd.read(str(tmp_path / "mask.nrrd"))[0], mask.T)

        before = infer(server, "pcat")
        for image, vessels in (("eye", result.vessels), ("other", result.vessels[::-1, ::-1])):
            thicker = vessels | np.roll(vessels, 3, (0, 1))  # or there would be nothing to gain
            volume = nibabel.Nifti1Image(thicker.T[..., None].astype(np.uint8), np.eye(4))
            files = {"label": ("label.nii", volume.to_bytes())}
            server.ask("PUT", f"/datastore/label?image={image}", files=files)
        server.train("pcat", max_epochs=1, val_split=0.5)
        after = infer(server, "pcat")
    assert after != before
    expected = (
        Segmenter("vessels", app / "model/pcat", runtime="torch")
        .segment(studies / "eye.jpg")
        .vessels
    )
    assert (
        np.count_nonzero(np.asarray(Image.open(io.BytesIO(after))) != expected)
        <= 0.001 * expected.sum()
    )
    (run,) = app.glob("model/pcat/fine-tuned/vessels-*/1")
    assert ModelSpec.read(app / "model/pcat") == ModelSpec.read(run)
    kept = app / "model/pcat/fine-tuned/original/pcat/models/model.pt"
    assert kept.read_bytes() == (bundle_folder("pcat") / "models/model.pt").read_bytes()
