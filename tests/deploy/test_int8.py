import platform
import shutil

import numpy as np
import onnx
import pytest

from retina_monai.datasets import find_records
from retina_monai.datasets.demo import demo_folder
from retina_monai.deploy import int8
from retina_monai.evaluation.case import Case
from retina_monai.inference.model import Model
from retina_monai.model_spec import ONNX_WEIGHTS
from retina_monai.shipped import bundle_folder

pytestmark = pytest.mark.skipif(
    platform.machine().lower() not in ("x86_64", "amd64"), reason="int8 is used on x86 only"
)


@pytest.fixture
def plain(tmp_path):
    """The shipped lesion model without ranges, as every bundle of release 0.1 is."""
    bundle = shutil.copytree(bundle_folder("rtnet"), tmp_path / "rtnet")
    graph = onnx.load(bundle / ONNX_WEIGHTS)
    graph.ClearField("metadata_props")
    onnx.save(graph, bundle / ONNX_WEIGHTS)
    return bundle


@pytest.fixture(scope="module")
def records():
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


def test_a_model_that_would_lose_by_it_stays_as_it_was(plain, records, monkeypatch):
    measure = int8.measure_ranges
    monkeypatch.setattr(int8, "measure_ranges", lambda *given: dict.fromkeys(measure(*given), 0.1))
    stored = (plain / ONNX_WEIGHTS).read_bytes()
    assert not int8.allow_int8(plain, records[:1], records[1:])
    assert (plain / ONNX_WEIGHTS).read_bytes() == stored


def test_without_marked_photographs_it_is_not_tried(plain, records):
    assert not int8.allow_int8(plain, records, [])
    assert not int8.allow_int8(plain, [], records)
