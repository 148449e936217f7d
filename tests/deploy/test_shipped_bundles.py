"""The files in ``bundles/`` agree with each other and with the code that writes them."""

import json

import monai.bundle
import numpy as np
import pytest
import torch

from retina_monai.bundling.configs import ROOT_COPIES, write_configs
from retina_monai.inference.model import Model
from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.publishing.ship import FINGERPRINT, fingerprint
from retina_monai.shipped import BUNDLES, bundle_folder

pytestmark = pytest.mark.parametrize("name", BUNDLES)


def test_root_copies_are_fresh(name):
    bundle = bundle_folder(name)
    for file in ROOT_COPIES:
        copy, original = bundle / file, bundle / "configs" / file
        assert copy.read_bytes() == original.read_bytes(), "run `make configs`"


def test_generated_configs_are_fresh(name, tmp_path):
    bundle = bundle_folder(name)
    write_configs(tmp_path, ModelSpec.read(bundle))
    for file in ("inference.json", "evaluate.json", "metadata.json"):
        fresh, stored = (json.loads((b / "configs" / file).read_text()) for b in (tmp_path, bundle))
        for library in ("monai_version", "pytorch_version", "numpy_version"):
            fresh[library] = stored[library] = None
        assert stored == fresh, f"run `python -m retina_monai.publishing.ship bundles/{name}`"


@pytest.mark.filterwarnings("ignore:parsing config_file")
def test_load_gives_the_shipped_network_and_not_the_papers(name):
    bundle = bundle_folder(name)
    loaded = monai.bundle.load(name, bundle_dir=bundle.parent, device="cpu").state_dict()
    stored = torch.load(bundle / TORCH_WEIGHTS, weights_only=True)
    torch.testing.assert_close(loaded, stored, check_dtype=False, rtol=0, atol=0)


@pytest.mark.parametrize("runtime", ["openvino", "torch"])
def test_the_built_in_photograph_gives_the_stored_output(name, runtime):
    stored = np.load(bundle_folder(name) / FINGERPRINT).astype(np.float32)
    difference = np.abs(fingerprint(Model(name, runtime)) - stored)
    # In nats, with room for bf16. A mirrored output must be outside it.
    assert difference.mean() < 0.05 and difference.max() < 0.5
    assert np.abs(stored - stored[..., ::-1]).max() > (0.5 if name == "quality" else 1)
