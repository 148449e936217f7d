"""Bundles with the shipped recipes and tiny untrained networks, and a photograph to try them on."""

import dataclasses
import json

import cv2
import numpy as np
import torch
from monai.bundle import ConfigParser

from retina_monai.bundling.configs import write_configs
from retina_monai.bundling.onnx_model import write_onnx
from retina_monai.datasets.demo import builtin_photograph
from retina_monai.imaging.field import find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.model_spec import ONNX_WEIGHTS, TORCH_WEIGHTS, ModelSpec
from retina_monai.shipped import bundle_folder
from retina_monai.training.recipes import wired

SPECS = {
    "pcat": {
        "classes": ("vessels",),
        "network_def": {
            "_target_": "retina_monai.networks.PCATUNet",
            "width": 32,
            "depths": [0, 1],
            "heads": 2,
            "enlargement": 1,
        },
        "activation": "sigmoid",
        "tile": 64,
    },
    "rtnet": {
        "classes": ("ex", "he", "ma", "se"),
        "network_def": {
            "_target_": "retina_monai.networks.RTNet",
            "encoder": "resnet10t",
            "encoder_stride": 8,
            "decoder_widths": [16],
            "channels": 16,
            "output_stride": 2,
            "relation_stride": 4,
        },
        "activation": "sigmoid",
        "tile": None,
    },
}


def lopsided_photograph():
    """480 x 400, with the field off centre and cut, so that no flip or swap goes unnoticed."""
    pixels = read_photograph(builtin_photograph()).pixels
    small = cv2.resize(pixels, (440, 440), interpolation=cv2.INTER_AREA)
    return np.pad(small[40:], ((0, 0), (35, 5), (0, 0)))


def make_run(name, folder, **stored):
    """What a training would leave. Each threshold marks about 3% of the lopsided photograph."""
    classes = SPECS[name]["classes"]
    spec = ModelSpec(
        name=name,
        diameter=100,
        enhancement="flatten",
        thresholds=dict.fromkeys(classes, 0.5),
        demo=False,
        **SPECS[name],
    )
    torch.manual_seed(0)
    network = ConfigParser({"network": spec.network_def}).get_parsed_content("network")
    with torch.no_grad():
        for weight in network.parameters():
            if weight.ndim > 1:  # Fresh heads are almost silent; and shipped weights are fp16.
                weight.copy_((weight + torch.randn_like(weight) * 0.02).half())
        for _ in range(20):  # for the norms' statistics
            network(torch.randn(2, 3, 64, 64) * 0.5)
    (folder / "models").mkdir(parents=True)
    torch.save(network.state_dict(), folder / TORCH_WEIGHTS)
    write_onnx(spec, folder / TORCH_WEIGHTS, folder / ONNX_WEIGHTS)
    write_configs(folder, spec)

    pixels = lopsided_photograph()
    maps = Model(folder, "torch").predict(pixels, find_field(pixels)).maps
    levels = np.quantile(maps, 0.97, axis=(1, 2)).tolist()
    thresholds = dict(zip(classes, levels, strict=True))
    write_configs(folder, dataclasses.replace(spec, thresholds=thresholds))

    recipe = wired(json.loads((bundle_folder(name) / "configs/stage1.json").read_text()))
    recipe.update(crop_size=64, batch_size=2, **stored)
    (folder / "configs/train.json").write_text(json.dumps(recipe))
    return folder
