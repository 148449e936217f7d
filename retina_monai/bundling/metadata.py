"""What a bundle says about itself, to programs and to people."""

from importlib.metadata import version
from typing import Any

import torch
from monai.bundle import ConfigParser

from retina_monai import __version__
from retina_monai.deploy.masks import viewer_labels
from retina_monai.imaging.tiles import SIZE_MULTIPLE
from retina_monai.model_spec import ModelSpec
from retina_monai.tasks import categories

SCHEMA = (
    "https://github.com/Project-MONAI/MONAI-extra-test-data/releases/download/0.8.1/"
    "meta_schema_20240725.json"
)


def metadata(spec: ModelSpec) -> dict[str, Any]:
    """The content of ``configs/metadata.json``."""
    labels = viewer_labels(spec.classes)
    shape = [spec.tile] * 2 if spec.tile else [f"{SIZE_MULTIPLE}*n", f"{SIZE_MULTIPLE}*p"]
    tensor = {
        "type": "image",
        "spatial_shape": shape,
        "dtype": "float32",
        "value_range": [],
        "is_patch_data": spec.tile is not None,
    }
    image = {
        **tensor,
        "format": "magnitude",
        "modality": "colour fundus photography",
        "num_channels": 3,
        "channel_def": {"0": "red", "1": "green", "2": "blue"},
    }
    titles = {category.name: category.title for category in categories().values()}
    channels = [titles.get(name, name.replace("_", " ")) for name in spec.classes]
    channels += ["auxiliary, for training only"] * (_output_channels(spec) - len(channels))
    logits = {
        **tensor,
        "format": "logits",
        "num_channels": len(channels),
        "channel_def": {str(index): name for index, name in enumerate(channels)},
    }
    label_map = {
        **tensor,
        "format": "labels",
        "dtype": "uint8",
        "spatial_shape": ["*", "*"],
        "is_patch_data": False,
        "num_channels": 1,
        "channel_def": {"0": "background", **{str(value): name for name, value in labels.items()}},
    }
    return {
        "schema": SCHEMA,
        "version": __version__,
        "changelog": {__version__: "Written by retina-monai."},
        "monai_version": version("monai"),
        "pytorch_version": version("torch"),
        "numpy_version": version("numpy"),
        "required_packages_version": {"retina-monai": __version__},
        "name": spec.name,
        "task": f"Segmentation of {spec.task} in colour fundus photographs",
        "description": _description(spec),
        "authors": "The retina-monai contributors",
        "copyright": "Copyright (c) the retina-monai contributors",
        "data_type": "colour fundus photographs",
        "pred_classes": "pred is the network's logits; labels is the label map made from them.",
        "intended_use": "Research only. Not a medical device, and not for diagnosis.",
        "network_data_format": {
            "inputs": {"image": image},
            # MONAI Label takes the names of its labels from the first output.
            "outputs": {"labels": label_map, "pred": logits},
        },
    }


def model_card(spec: ModelSpec) -> str:
    """A short ``docs/README.md``, for a model that nobody has described."""
    return f"""\
# {spec.name}

{_description(spec)}
For research only. It needs the `retina-monai` package. From this folder:

```
retina-monai segment PHOTOGRAPHS -o OUT --bundle .
python -m monai.bundle run --config_file configs/inference.json --dataset_dir PHOTOGRAPHS
python -m monai.bundle run --config_file configs/evaluate.json --dataset_dir LABELLED_DATA
```

The network, its preprocessing and its thresholds are at the top of `configs/inference.json`.
"""


def _description(spec: ModelSpec) -> str:
    demo = " DEMO WEIGHTS, trained on drawn pictures: its findings mean nothing." * spec.demo
    return f"Finds {', '.join(viewer_labels(spec.classes))} in colour fundus photographs.{demo}"


def _output_channels(spec: ModelSpec) -> int:
    network = ConfigParser({"network": spec.network_def}).get_parsed_content("network").eval()
    with torch.inference_mode():
        return network(torch.zeros(1, 3, 2 * SIZE_MULTIPLE, 2 * SIZE_MULTIPLE)).shape[1]
