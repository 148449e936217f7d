import dataclasses
import shutil

import numpy as np
import onnx
import pytest

from retina_monai.bundling import int8
from retina_monai.datasets import find_records
from retina_monai.datasets.demo import builtin_photograph, demo_folder
from retina_monai.evaluation.case import Case
from retina_monai.inference import int8 as rounding
from retina_monai.inference.model import Model
from retina_monai.inference.openvino_graph import read_graph
from retina_monai.model_spec import ONNX_WEIGHTS
from retina_monai.shipped import bundle_folder

pytestmark = pytest.mark.skipif(not rounding.is_native(), reason="int8 is used on x86 only")


@pytest.fixture
def plain(tmp_path):
    """The shipped lesion model without ranges, as every bundle of release 0.1 is."""
    bundle = shutil.copytree(bundle_folder("rtnet"), tmp_path / "rtnet")
    graph = onnx.load(bundle / ONNX_WEIGHTS)
    graph.ClearField("metadata_props")
    onnx.save(graph, bundle / ONNX_WEIGHTS)
    return bundle


@pytest.fixture
def records(monkeypatch):
    """Two that show every lesion, and are enough."""
    monkeypatch.setattr(int8, "DRIFT", np.inf)  # It has a test of its own, on a smaller network.
    monkeypatch.setattr(int8, "LEAST_TRAINING", 1)
    monkeypatch.setattr(int8, "LEAST_VALIDATION", 1)
    return find_records(demo_folder(), ["ex"])[:2]


def test_int8_marks_what_floating_point_marks(plain, records, monkeypatch):
    monkeypatch.setattr(int8, "TOLERANCE", 1.0)
    before = Model(plain, "openvino")
    assert int8.allow_int8(plain, records[:1], records[1:])
    after = Model(plain, "openvino")
    assert "int8" not in before.runtime_name and "int8" in after.runtime_name
    exact, rounded = (Case(model, records[1]).prediction.maps for model in (before, after))
    assert not np.array_equal(exact, rounded)
    exact, rounded = exact > 0.5, rounded > 0.5
    assert 2 * (exact & rounded).sum() / (exact.sum() + rounded.sum()) > 0.97


def test_only_the_tensor_that_drifts_is_spared():
    reference = Model("subpixel_unet", "torch")
    ranges = rounding.stored_ranges(read_graph(reference.folder / ONNX_WEIGHTS))
    sound = dict(list(ranges.items())[2:6])
    assert int8.steady_ranges(reference, sound, [builtin_photograph()]) == sound
    spoilt = list(sound)[1]
    kept = int8.steady_ranges(
        reference, sound | {spoilt: 100 * sound[spoilt]}, [builtin_photograph()]
    )
    assert sound.keys() - kept.keys() == {spoilt}


def test_a_filters_rounding_errors_cancel():
    kernel = np.random.default_rng(0).normal(0, 30, (16, 64, 3, 3)).astype(np.float32)
    whole = rounding.round_unbiased(kernel)
    assert np.array_equal(whole, np.rint(whole)) and np.abs(whole - kernel).max() <= 1
    assert np.abs((whole - kernel).sum(axis=(1, 2, 3))).max() <= 0.5


def test_a_model_that_would_lose_by_it_stays_as_it_was(plain, records, monkeypatch):
    measure = rounding.measure_ranges
    monkeypatch.setattr(rounding, "measure_ranges", lambda *of: dict.fromkeys(measure(*of), 0.1))
    stored = (plain / ONNX_WEIGHTS).read_bytes()
    assert not int8.allow_int8(plain, records[:1], records[1:])
    assert (plain / ONNX_WEIGHTS).read_bytes() == stored


def test_too_few_marked_photographs_cannot_vouch_for_it(plain):
    records = find_records(demo_folder(), ["ex"])[:1]
    assert not int8.allow_int8(plain, records * 8, records * 3)
    assert not int8.allow_int8(plain, records * 7, records * 4)


def test_nor_can_a_validation_that_lacks_a_class(plain, records, monkeypatch):
    monkeypatch.setattr(int8, "TOLERANCE", 1.0)
    masks = {name: mask for name, mask in records[1].masks.items() if name != "se"}
    assert not int8.allow_int8(plain, records[:1], [dataclasses.replace(records[1], masks=masks)])


def test_nor_can_a_processor_that_would_not_run_it(plain, records, monkeypatch):
    monkeypatch.setattr(rounding, "is_native", lambda: False)
    assert not int8.allow_int8(plain, records[:1], records[1:])
