"""The U-Net's encoder: any convolutional network in timm."""

from pathlib import Path
from typing import Any

import timm
import torch
from timm.models import EfficientNetFeatures, MobileNetV3Features, load_state_dict
from torch import Tensor, nn
from torch.nn.functional import pad

from retina_monai.errors import InputError

_PROBE_SIZE = 128
_OTHER_ENCODER = (
    " For RTNet, ResNet-34's are more widely mirrored:\n  python -m monai.bundle run training "
    "--config_file bundles/rtnet/train.json --encoder resnet34.a1_in1k"
)


class Encoder(nn.Module):
    """Feature maps with strides from ``finest`` to ``coarsest``; deeper layers are dropped.

    ``channels`` maps each stride that the network has to its width, finest first. The weights come
    from the file ``weights`` if given, else from timm if ``pretrained``, else they are random.
    """

    def __init__(
        self, name: str, finest: int, coarsest: int, pretrained: bool, weights: str | Path | None
    ) -> None:
        super().__init__()
        levels = [level for level in _survey(name) if finest <= level["stride"] <= coarsest]
        self.channels: dict[int, int] = {level["stride"]: level["channels"] for level in levels}
        if coarsest not in self.channels or len(self.channels) < len(levels):
            raise InputError(f"The encoder {name!r} has no pyramid that ends at stride {coarsest}.")
        self.shortfalls: list[int] = [level["shortfall"] for level in levels]
        self.network = _create(name, [level["index"] for level in levels], pretrained, weights)

    def forward(self, image: Tensor) -> list[Tensor]:
        features = self.network(image)
        for level, shortfall in enumerate(self.shortfalls):
            if shortfall:  # Unpadded convolutions, such as Xception's first, eat the border.
                before, after = (shortfall + 1) // 2, shortfall // 2
                features[level] = pad(features[level], [before, after, before, after])
        return features


def _survey(name: str) -> list[dict[str, int]]:
    """Run a throw-away copy of the network, to learn the shapes of its feature maps."""
    if not isinstance(name, str) or not timm.is_model(name):
        raise InputError(f"The encoder must be a model in timm, such as 'resnet34', not {name!r}.")
    try:
        network: Any = timm.create_model(name, features_only=True).eval()
        with torch.no_grad():
            features = network(torch.zeros(1, 3, _PROBE_SIZE, _PROBE_SIZE))
    except (AssertionError, RuntimeError) as error:
        raise InputError(f"{name!r} cannot be the encoder: {_summary(error)}") from error
    if [feature.shape[1] for feature in features] != network.feature_info.channels():
        raise InputError(f"{name!r} cannot be the encoder: its features are not channels first.")
    return [
        {
            "index": index,
            "stride": stride,
            "channels": feature.shape[1],
            "shortfall": _PROBE_SIZE // stride - feature.shape[-1],
        }
        for index, stride, feature in zip(
            network.feature_info.out_indices,
            network.feature_info.reduction(),
            features,
            strict=True,
        )
    ]


def _create(name: str, indices: list[int], pretrained: bool, weights: str | Path | None) -> Any:
    if weights is not None:
        return _create_from_file(name, indices, Path(str(weights)).expanduser())
    try:
        return _features(name, indices, pretrained=pretrained)
    except Exception as error:  # The hub's client raises many unrelated types.
        if not pretrained:
            raise
        raise InputError(
            f"The ImageNet weights of {name!r} could not be downloaded ({type(error).__name__}). "
            "Give a file with `--encoder_weights FILE`, or go without with `--pretrained False`."
            + _OTHER_ENCODER
            * (not name.startswith("resnet34"))
        ) from error


def _create_from_file(name: str, indices: list[int], file: Path) -> Any:
    if not file.is_file():
        raise InputError(f"The encoder weights {str(file)!r} are not a file.")
    misfit = f"The encoder weights {str(file)!r} do not fit {name!r}"
    try:
        overlay = {"file": str(file), "custom_load": False}
        network = _features(name, indices, pretrained=True, pretrained_cfg_overlay=overlay)
    except Exception as error:  # So do the readers of weights.
        raise InputError(f"{misfit}: {_summary(error)}") from error
    # timm loads these two families leniently, so a wrong file would leave them random.
    if isinstance(network, EfficientNetFeatures | MobileNetV3Features):
        missing = dict(network.named_parameters()).keys() - load_state_dict(str(file)).keys()
        if missing:
            raise InputError(f"{misfit}: {min(missing)} is missing.")
    return network


def _features(name: str, indices: list[int], **options: Any) -> Any:
    network: Any = timm.create_model(name, features_only=True, out_indices=indices, **options)
    if isinstance(network, EfficientNetFeatures | MobileNetV3Features):
        # timm drops the layers after the last feature map, except in these two families.
        network.blocks = network.blocks[: network.feature_info.get("stage", indices[-1])]
    return network


def _summary(error: Exception) -> str:
    return " ".join(str(error).split())[:120] or type(error).__name__
