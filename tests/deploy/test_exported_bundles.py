"""An exported run works with MONAI's own commands, and they give the masks of ``segment``."""

import json
import shutil
import zipfile
from pathlib import Path

import monai.bundle
import numpy as np
import pytest
import torch
from PIL import Image
from tiny_bundles import lopsided_photograph, make_run

from retina_monai import Segmenter
from retina_monai.cli import main
from retina_monai.datasets.demo import demo_folder
from retina_monai.errors import InputError
from retina_monai.inference.model import Model
from retina_monai.inference.openvino_graph import CORE
from retina_monai.model_spec import ModelSpec
from retina_monai.publishing.export import export_bundle
from retina_monai.publishing.ship import FINGERPRINT, fingerprint, ship
from retina_monai.shipped import bundle_folder

pytestmark = pytest.mark.filterwarnings(
    "ignore:parsing config_file", "ignore:`torch.jit", "ignore:No hash value"
)

TASKS = {"pcat": "vessels", "rtnet": "lesions"}
SECRET = "Smith_1954"


@pytest.fixture(scope="module", params=list(TASKS))
def run(request, tmp_path_factory):
    private = dict.fromkeys(("dataset_dir", "initial_weights", "resume"), f"/home/{SECRET}/x")
    if request.param == "rtnet":
        private |= {"encoder_weights": f"{SECRET}.pt", "vessel_weights": f"runs/{SECRET}"}
    folder = make_run(
        request.param, tmp_path_factory.mktemp(SECRET), shares={SECRET: 0.5}, **private
    )
    (folder / "checkpoints").mkdir()
    for name in ("checkpoints/last.pt", "mlflow.json", "models/notes.txt"):
        (folder / name).write_text(SECRET)
    return folder


@pytest.fixture(scope="module")
def bundle(run, tmp_path_factory):
    return export_bundle(run, tmp_path_factory.mktemp("exported"))


@pytest.fixture(scope="module")
def photograph(tmp_path_factory):
    path = tmp_path_factory.mktemp("photographs") / "eye.png"
    Image.fromarray(lopsided_photograph()).save(path)
    return path


@pytest.fixture(scope="module")
def expected(run, photograph):
    task = TASKS[ModelSpec.read(run).name]
    mask = Segmenter(task, run, runtime="torch").segment(photograph).reported.findings.masks[task]
    assert mask.shape == (400, 480) and 0.005 < (mask > 0).mean() < 0.2
    return mask


def files_of(bundle):
    return {
        "config_file": str(bundle / "configs/inference.json"),
        "meta_file": str(bundle / "configs/metadata.json"),
    }


def mask_from(network, bundle, photograph):
    """Send the photograph through the bundle's own steps, around ``network``."""
    workflow = monai.bundle.create_workflow(workflow_type="infer", **files_of(bundle))
    data = workflow.preprocessing({"image": str(photograph)})
    with torch.no_grad():
        data["pred"] = workflow.inferer(data["image"][None], network)[0]
    return workflow.postprocessing(data)["pred"].T


def assert_nearly_equal(mask, expected):
    assert np.count_nonzero(mask != expected) <= 0.01 * np.count_nonzero(expected)


def test_run_writes_the_mask_of_segment_and_none_for_bad_photographs(
    bundle, photograph, expected, tmp_path, capsys
):
    inner = tmp_path / "in/visit 1"
    inner.mkdir(parents=True)
    (inner / "eye.PNG").write_bytes(photograph.read_bytes())
    (inner / "damaged.jpg").write_bytes(b"not a picture")
    Image.new("RGB", (300, 200)).save(inner / "black.png")
    out = tmp_path / "out"
    monai.bundle.run(dataset_dir=str(inner.parent), output_dir=str(out), **files_of(bundle))
    (written,) = out.glob("*/*/*")
    assert written == out / "visit 1/eye.PNG" / f"{TASKS[bundle.name]}.png"
    np.testing.assert_array_equal(np.asarray(Image.open(written)), expected)
    assert capsys.readouterr().out.count("No mask") == 2


def test_yaml_overlays_work_like_json_ones(bundle, photograph, tmp_path):
    thresholds = dict.fromkeys(ModelSpec.read(bundle).classes, 1.0)
    settings = {"dataset_dir": str(photograph), "thresholds": thresholds}
    for kind in ("json", "yaml"):
        overlay = tmp_path / f"overlay.{kind}"
        content = {**settings, "output_dir": str(tmp_path / kind)}
        monai.bundle.ConfigParser.export_config_file(content, overlay, kind)
        monai.bundle.run(config_file=[files_of(bundle)["config_file"], str(overlay)])
        (written,) = (tmp_path / kind).glob("*/*.png")
        assert not np.asarray(Image.open(written)).any()


def test_run_needs_photographs(bundle, tmp_path):
    with pytest.raises(SystemExit, match="--dataset_dir"):
        monai.bundle.run(**files_of(bundle))
    with pytest.raises(SystemExit, match="nowhere"):
        monai.bundle.run(dataset_dir=str(tmp_path / "nowhere"), **files_of(bundle))


@pytest.mark.parametrize("workflow_type", ["train", "inference"])
def test_load(bundle, photograph, expected, workflow_type):
    network = monai.bundle.load(
        bundle.name, bundle_dir=bundle.parent, workflow_type=workflow_type, device="cpu"
    )
    np.testing.assert_array_equal(mask_from(network.eval(), bundle, photograph), expected)


def test_verification(bundle):
    files = files_of(bundle)
    monai.bundle.verify_net_in_out("network_def", **files)
    monai.bundle.verify_metadata(
        files["meta_file"], Path(__file__).with_name("metadata_schema.json")
    )
    workflow = monai.bundle.create_workflow(workflow_type="infer", **files)
    assert workflow.check_properties() == []


def test_ckpt_export(bundle, photograph, expected, tmp_path):
    path = str(tmp_path / "model.ts")
    monai.bundle.ckpt_export(
        "network_def", path, str(bundle / "models/model.pt"), **files_of(bundle)
    )
    assert_nearly_equal(mask_from(torch.jit.load(path), bundle, photograph), expected)


def test_onnx_export(bundle, photograph, expected, tmp_path):
    path = str(tmp_path / "model.onnx")
    shape = None if ModelSpec.read(bundle).tile else [1, 3, 96, 128]
    monai.bundle.onnx_export(
        "network_def", path, str(bundle / "models/model.pt"), input_shape=shape, **files_of(bundle)
    )
    compiled = CORE.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    def network(images):
        return torch.from_numpy(compiled(images.contiguous().numpy())[0])

    assert_nearly_equal(mask_from(network, bundle, photograph), expected)


def test_evaluate_json_scores_the_bundles_own_weights(bundle, tmp_path, capsys):
    monai.bundle.run(
        config_file=str(bundle / "configs/evaluate.json"),
        dataset_dir=str(demo_folder()),
        output_dir=str(tmp_path / "scores"),
    )
    assert f"Weights: {bundle.name} in {bundle}" in capsys.readouterr().out
    assert any((tmp_path / "scores").iterdir())


def test_the_zip_and_the_onnx_file_match_the_folder_and_nothing_private_is_in_them(bundle):
    files = {
        path.relative_to(bundle.parent).as_posix(): path.read_bytes()
        for path in bundle.rglob("*")
        if path.is_file()
    }
    with zipfile.ZipFile(bundle.with_suffix(".zip")) as archive:
        assert {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"} == files
    assert bundle.with_suffix(".onnx").read_bytes() == files[f"{bundle.name}/models/model.onnx"]
    assert len(list(bundle.parent.iterdir())) == 3
    for private in (SECRET, str(Path(__file__).parents[2]), "site-packages"):
        assert [name for name, content in files.items() if private.encode() in content] == []


def test_exporting_an_export_changes_nothing(bundle, tmp_path):
    again = export_bundle(bundle, tmp_path)
    for name in ("configs/train.json", "configs/inference.json", "models/model.pt"):
        assert (again / name).read_bytes() == (bundle / name).read_bytes()


def test_export_never_overwrites(run, bundle, tmp_path, capsys):
    taken = tmp_path / f"{bundle.name}.zip"
    taken.write_text("mine")
    assert main(["export", str(run), "-o", str(tmp_path)]) == 2
    assert "exists already" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == [taken] and taken.read_text() == "mine"


def test_a_path_deep_in_a_recipe_stops_the_export(bundle, tmp_path):
    source = export_bundle(bundle, tmp_path / "source")
    recipe = json.loads((source / "configs/train.json").read_text())
    recipe["load"]["vessel_labeller"] = {"weights": f"/home/{SECRET}"}
    (source / "configs/train.json").write_text(json.dumps(recipe))
    with pytest.raises(InputError, match=SECRET):
        export_bundle(source, tmp_path / "out")


def test_ship_replaces_the_weights_and_spec_but_keeps_the_card(run, tmp_path, monkeypatch):
    spec = ModelSpec.read(run)
    shutil.copytree(bundle_folder(spec.name), target := tmp_path / spec.name)
    (target / "docs/README.md").write_text("The card")
    monkeypatch.setattr("retina_monai.publishing.ship.bundle_folder", lambda name: tmp_path / name)
    assert ship(run) == target and ModelSpec.read(target) == spec
    assert Model(target).sha256 == Model(run).sha256
    np.testing.assert_allclose(np.load(target / FINGERPRINT), fingerprint(Model(run)), atol=0.5)
    assert (target / "docs/README.md").read_text() == "The card"
    assert (target / "metadata.json").read_text() == (run / "configs/metadata.json").read_text()
