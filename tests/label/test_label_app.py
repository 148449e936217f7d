"""The whole loop against the real server. Tiny networks stand in, to keep fine-tuning short."""

import base64
import io
import json
import logging
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import nibabel
import nrrd
import numpy as np
import pytest
from label_server import running
from offline import Offline
from PIL import Image
from tiny_bundles import lopsided_photograph, make_run

from retina_monai import Segmenter
from retina_monai.label.polygons import fill_polygons, read_asap
from retina_monai.model_spec import ModelSpec

pytestmark = pytest.mark.label

FILES = {
    "a": "a.JPG",
    "b.v2": "b.v2.jpeg",
    "c": "c.PNG",
    "c.Tiff": "c.Tiff",
    "turned": "turned.jpg",
}
LABELS = {
    "vessels": {"vessels": 1},
    "lesions": {"hard exudates": 1, "haemorrhages": 2, "microaneurysms": 3, "soft exudates": 4},
}
both_tasks = pytest.mark.parametrize("task", LABELS)


@pytest.fixture(scope="module")
def origins(tmp_path_factory):
    names = {"vessels": "pcat", "lesions": "rtnet"}
    return {task: make_run(name, tmp_path_factory.mktemp(name)) for task, name in names.items()}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my studies")
    pixels = lopsided_photograph()
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(pixels).save(folder / "a.JPG", quality=95, dpi=(300, 300))
    Image.fromarray(pixels[::-1]).save(folder / "b.v2.jpeg", quality=95)
    Image.fromarray(pixels[:, ::-1]).save(folder / "c.PNG")
    Image.fromarray(pixels[::-1, ::-1]).save(folder / "c.Tiff")
    Image.fromarray(pixels).save(folder / "turned.jpg", quality=95, exif=turned)
    Image.new("RGB", (300, 200)).save(folder / "black.png")
    return folder


@pytest.fixture(scope="module")
def server(studies, origins, tmp_path_factory):
    bundles = [f"--bundle={folder}" for folder in origins.values()]
    user = Offline(tmp_path_factory.mktemp("user"))
    with running(
        user, "-m", "retina_monai", "label", studies, "--models=vessels,lesions", *bundles
    ) as server:
        yield server


@pytest.fixture
def client(server, tmp_path):
    """The client of 3D Slicer's extension and CVAT's function."""
    from monailabel.client import MONAILabelClient

    return MONAILabelClient(server.url, str(tmp_path))


@pytest.fixture(autouse=True)
def no_labels(studies):
    for folder in studies.glob("labels/*"):
        for label in folder.iterdir():
            label.unlink()
    for folder in ("model", "earlier-labels"):
        shutil.rmtree(studies / "monai-label" / folder, ignore_errors=True)


def segment(task, bundle, photograph):
    return Segmenter(task, bundle).segment(photograph).reported.findings.masks[task]


def pixels_of(answer):
    return np.asarray(Image.open(io.BytesIO(answer.content))).astype(np.uint8)


def infer(server, task, image):
    return pixels_of(server.ask("POST", f"/infer/{task}?image={image}&output=image"))


def save(server, image, labels, tag="", status=200):
    Image.fromarray(labels).save(png := io.BytesIO(), "PNG")
    files = {"label": ("label.png", png.getvalue())}
    return server.ask("PUT", f"/datastore/label?image={image}&tag={tag}", status, files=files)


def saved(server, image, task):
    return pixels_of(server.ask("GET", f"/datastore/label?label={image}&tag={task}"))


def save_from_slicer(client, image, labels, folder, **params):
    """One slice in which every class of the app has a value, and their names."""
    path = folder / "label.nii.gz"
    nibabel.save(nibabel.Nifti1Image(labels.T[..., None].astype(np.int16), np.eye(4)), path)
    names = [name for labels in LABELS.values() for name in labels]
    assert sorted(client.info()["labels"]) == sorted(names)
    segments = [{"name": name, "idx": index} for index, name in enumerate(names, start=1)]
    client.save_label(image, str(path), params={"label_info": segments, **params})


def from_polygons(polygons, task, shape):
    labels = np.zeros(shape, np.uint8)
    for name, shapes in polygons.items():
        labels[fill_polygons(shapes, shape)] = LABELS[task][name]
    return labels


def test_info(client):
    info = client.info()
    assert {name: model["labels"] for name, model in info["models"].items()} == LABELS
    assert set(info["trainers"]) == set(LABELS)
    assert set(client.datastore()["objects"]) == {*FILES, "black"}


def test_only_this_machine_and_no_web_page_is_answered(server):
    import psutil

    listening = [c for c in psutil.Process(server.pid).net_connections() if c.status == "LISTEN"]
    assert [connection.laddr.ip for connection in listening] == ["127.0.0.1"]
    answer = server.ask("GET", "/info/", headers={"Origin": "https://example.invalid"})
    assert "access-control-allow-origin" not in answer.headers
    server.ask("GET", "/info/", 400, headers={"Host": "example.invalid"})


@both_tasks
def test_infer_gives_the_mask_of_segment(server, studies, origins, task):
    segmenter = Segmenter(task, origins[task])
    for image, file in FILES.items():
        expected = segmenter.segment(studies / file).reported.findings.masks[task]
        assert expected.any() and expected.shape[0] != expected.shape[1]
        np.testing.assert_array_equal(infer(server, task, image), expected)


def test_a_batch_of_predictions_does_not_count_as_labels(server):
    server.ask("POST", "/batch/infer/vessels?images=all&run_sync=true", json={"max_batch_size": 1})
    np.testing.assert_array_equal(saved(server, "a", "original"), infer(server, "vessels", "a"))
    assert server.ask("GET", "/datastore/").json()["completed"] == 0


def test_bad_requests_are_explained(server):
    assert "unsuitable" in server.ask("POST", "/infer/lesions?image=black", 400).text
    assert "nobody" in server.ask("POST", "/infer/lesions?image=nobody", 400).text
    assert "liver" in server.ask("POST", "/infer/liver?image=a", 400).text
    lossy = {"params": '{"result_extension": ".jpg"}'}
    assert ".jpg" in server.ask("POST", "/infer/lesions?image=a", 400, data=lossy).text
    assert "label more" in server.ask("POST", "/train/vessels?run_sync=true", 400, json={}).text
    assert "30 x 20" in save(server, "a", np.eye(20, 30, dtype=np.uint8), "vessels", 400).text


def test_an_upload_is_added_but_never_replaces_a_photograph(server, studies):
    files = {"file": ("new.JPG", (studies / "a.JPG").read_bytes())}
    before = (studies / "c.PNG").read_bytes()
    assert server.ask("PUT", "/datastore/image?image=c", files=files).json()["image"] == "c-2"
    assert (studies / "c.PNG").read_bytes() == before
    server.ask("DELETE", "/datastore/image?id=c-2")
    server.ask("PUT", "/datastore/image", files=files)
    np.testing.assert_array_equal(infer(server, "vessels", "new"), infer(server, "vessels", "a"))
    server.ask("DELETE", "/datastore/image?id=new")


@pytest.mark.parametrize("extension", [".nrrd", ".nii.gz"])
@pytest.mark.parametrize("image", ["a", "turned"])
def test_slicers_volumes_lie_on_the_photograph(server, client, studies, image, extension):
    import SimpleITK

    path, answer = client.infer("lesions", image, {"result_extension": extension})
    assert answer["label_names"] == LABELS["lesions"]
    upright = infer(server, "lesions", image)
    stored = np.rot90(upright) if image == "turned" else upright
    array = nrrd.read(path)[0] if extension == ".nrrd" else np.asarray(nibabel.load(path).dataobj)
    np.testing.assert_array_equal(array, stored.T[..., None])
    volume, photograph = map(SimpleITK.ReadImage, (path, str(studies / FILES[image])))
    corner = volume.TransformIndexToPhysicalPoint((479, 399, 0))
    assert corner[:2] == pytest.approx(photograph.TransformIndexToPhysicalPoint((479, 399)))
    client.save_label(image, path, "lesions")
    np.testing.assert_array_equal(saved(server, image, "lesions"), upright)


@both_tasks
def test_qupaths_polygons_go_there_and_back(server, studies, task, tmp_path):
    request = {"location": [0, 0], "size": [0, 0], "tile_size": [256, 256], "min_poly_area": 30}
    expected = infer(server, task, "c.Tiff")
    upload = {"file": ("c.tiff", (studies / "c.Tiff").read_bytes())}
    for path, options in (
        (f"/infer/wsi/{task}?output=asap&image=c.Tiff", {"json": request}),
        (
            f"/infer/wsi_v2/{task}?output=asap",
            {"files": upload, "data": {"wsi": json.dumps(request)}},
        ),
    ):
        (tmp_path / "a.xml").write_bytes(xml := server.ask("POST", path, **options).content)
        drawn = from_polygons(read_asap(tmp_path / "a.xml"), task, expected.shape)
        np.testing.assert_array_equal(drawn, expected)
    server.ask("PUT", "/datastore/label?image=c.Tiff", files={"label": ("c.xml", xml)})
    np.testing.assert_array_equal(saved(server, "c.Tiff", task), expected)


def test_qupaths_json_needs_no_content_type_unless_a_web_page_sends_it(server):
    for path in ("/infer/wsi/lesions?output=asap&image=c.Tiff", "/activelearning/random"):
        server.ask("POST", path, data=b"{}")
        server.ask("POST", path, 422, data=b"{}", headers={"Origin": "https://example.invalid"})
    assert "label more" in server.ask("POST", "/train/vessels?run_sync=true", 400, data=b"{}").text


def test_slicer_names_one_model_and_sends_the_classes_of_both(server, client, tmp_path):
    vessels, lesions = (infer(server, task, "a") for task in LABELS)
    both = np.where(lesions > 0, lesions + 1, vessels)
    save_from_slicer(client, "a", both, tmp_path, model="lesions")
    np.testing.assert_array_equal(saved(server, "a", "lesions"), lesions)
    np.testing.assert_array_equal(saved(server, "a", "vessels"), both == 1)
    save_from_slicer(client, "a", vessels, tmp_path, model="lesions")
    assert not saved(server, "a", "lesions").any()


def test_cvats_own_function_gets_every_lesion(server, studies, origins, tmp_path, monkeypatch):
    monkeypatch.setenv("MONAI_LABEL_SERVER", server.url)
    monkeypatch.setenv("MONAI_LABEL_MODEL", "lesions")
    function = runpy.run_path(str(Path(sys.prefix, "monailabel/plugins/cvat/detector.py")))
    context = SimpleNamespace(
        logger=logging.getLogger(), user_data=SimpleNamespace(), Response=dict
    )
    function["init_context"](context)
    event = SimpleNamespace(body={"image": base64.b64encode((studies / "c.PNG").read_bytes())})
    polygons = {}
    for shape in json.loads(function["handler"](context, event)["body"]):
        polygons.setdefault(shape["label"], []).append(np.reshape(shape["points"], (-1, 2)))

    Image.open(studies / "c.PNG").save(tmp_path / "sent.jpg")  # as the function does
    expected = segment("lesions", origins["lesions"], tmp_path / "sent.jpg")
    assert (expected == 3).any()
    np.testing.assert_array_equal(from_polygons(polygons, "lesions", expected.shape), expected)


def test_the_next_photograph_is_the_most_uncertain_without_a_label(server, studies, origins):
    segmenter, bits = Segmenter("vessels", origins["vessels"]), {}
    for image, file in FILES.items():
        prediction = segmenter.segment(studies / file).predictions["vessels"]
        p = prediction.maps[0, prediction.grid.inside].astype(float)
        bits[image] = -np.mean(p * np.log2(p) + (1 - p) * np.log2(1 - p))
    labelled, *others = sorted(bits, key=bits.get, reverse=True)
    save(server, labelled, infer(server, "vessels", labelled), "vessels")
    save(server, others[0], infer(server, "lesions", others[0]), "lesions")
    for image in others:
        answer = server.ask("POST", "/activelearning/uncertain_vessels").json()
        assert (answer["id"], answer["entropy"]) == (image, pytest.approx(bits[image], rel=1e-4))


def test_labels_of_one_photograph_are_kept_apart_and_none_is_lost(
    server, client, studies, tmp_path
):
    vessels, lesions = (infer(server, task, "a") for task in LABELS)
    save_from_slicer(client, "a", vessels, tmp_path)
    server.ask("GET", "/datastore/label?label=a&tag=lesions", 404)
    save_from_slicer(client, "a", (lesions + 1) * (lesions > 0), tmp_path)
    np.testing.assert_array_equal(saved(server, "a", "vessels"), vessels)

    save(server, "a", vessels[::-1] * 255)
    np.testing.assert_array_equal(saved(server, "a", "vessels"), vessels[::-1])
    np.testing.assert_array_equal(saved(server, "a", "lesions"), lesions)
    (earlier,) = studies.glob("monai-label/earlier-labels/*/a/*")
    np.testing.assert_array_equal(np.asarray(Image.open(earlier)), vessels)


@both_tasks
def test_fine_tuning(server, client, studies, origins, task, tmp_path):
    other = "lesions" if task == "vessels" else "vessels"
    weights = {file: file.read_bytes() for file in origins[task].glob("models/*")}
    before = {name: infer(server, name, "a") for name in LABELS}
    for image in ("a", "b.v2", "c"):
        # Corrected by a shift; of the lesions, only hard exudates occur.
        corrected = np.roll(infer(server, task, image) == 1, 3, axis=1)
        save_from_slicer(client, image, corrected * (1 if task == "vessels" else 2), tmp_path)
    save(server, "c.Tiff", infer(server, other, "c.Tiff"), other)

    server.train(task, max_epochs=1, steps_per_epoch=3, only_if_better=False)
    report = client.info()["train_stats"][task]
    assert sorted(report["train"] + report["validation"]) == ["a", "b.v2", "c"]
    assert report["previous_model"] == str(origins[task]) and report["used"]
    (held_out,) = report["validation"]
    truth = saved(server, held_out, task) == 1
    for moment, bundle in (("before", origins[task]), ("after", report["model"])):
        found = Segmenter(task, bundle).segment(studies / FILES[held_out])
        prediction, inside = found.predictions[task], found.field.mask()
        name = prediction.classes[0]
        marked = (prediction.probability(name) >= prediction.thresholds[name]) & inside
        dice = 2 * (marked & truth).sum() / (marked.sum() + (truth & inside).sum())
        assert report[moment]["dice"] == pytest.approx(dice, abs=0.02)

    old, new = (ModelSpec.read(bundle).thresholds for bundle in (origins[task], report["model"]))
    assert [name for name in old if new[name] != old[name]] == list(old)[:1]

    after = infer(server, task, "a")
    assert (after != before[task]).any()
    np.testing.assert_array_equal(after, segment(task, report["model"], studies / "a.JPG"))
    np.testing.assert_array_equal(infer(server, other, "a"), before[other])
    assert {file: file.read_bytes() for file in weights} == weights

    if task == "vessels":
        settings = {"max_epochs": 1, "steps_per_epoch": 1}
        second = server.ask("POST", "/train/vessels?run_sync=true", json=settings).json()
        assert (second["previous_model"], second["before"]) == (report["model"], report["after"])
        assert second["used"] == second["improved"]
        shutil.rmtree(second["model"])
        np.testing.assert_array_equal(infer(server, task, "a"), after)
    shutil.rmtree(report["model"])
    np.testing.assert_array_equal(infer(server, task, "a"), before[task])
