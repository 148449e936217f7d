"""Run the bundles' real configs at a tiny size."""

import monai.bundle

from retina_monai.shipped import bundle_folder

SHORT = {"epochs": 1, "steps_per_epoch": 2, "batch_size": 2, "val_interval": 1}
TINY = {
    "rtnet": {
        **SHORT,
        "diameter": 128,
        "crop_size": 64,
        "tile": 64,
        "accumulation_steps": 2,
        "batch_size": 4,
        "encoder": "test_resnet",
        "pretrained": False,
        "network_def::decoder_widths": [8, 8, 8, 8],
        "network_def::channels": 8,
    },
    "pcat": {
        **SHORT,
        "diameter": 128,
        "crop_size": 64,
        "network_def::width": 32,
        "network_def::depths": [1, 0],
        "network_def::enlargement": 1,
    },
    "landmarks": {**SHORT, "diameter": 96, "crop_size": 64, "tile": 64, "shares": {}},
}


def config_of(bundle):
    return str(bundle_folder(bundle) / "train.json")


def run(config_file, **overrides):
    monai.bundle.run("training", config_file=config_file, **overrides)


def train(bundle, data, folder, **overrides):
    settings = {**TINY[bundle], "dataset_dir": str(data), "output_dir": str(folder), **overrides}
    run(config_of(bundle), **settings)
    return folder
