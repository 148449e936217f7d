"""The steps of :class:`~retina_monai.inference.model.Model` as MONAI components.

A bundle's ``inference.json`` wires them as ``preprocessing``, ``inferer`` and ``postprocessing``.
"""

import logging
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from monai.config import KeysCollection
from monai.inferers import Inferer
from monai.transforms import MapTransform
from torch import Tensor, nn

from retina_monai.errors import InputError
from retina_monai.imaging.enhance import NEUTRAL
from retina_monai.imaging.field import find_field
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.preprocessing import Preprocessing, normalised
from retina_monai.imaging.quality import assess, verdict
from retina_monai.imaging.read import read_photograph
from retina_monai.imaging.tiles import predict_picture
from retina_monai.inference.picture_network import load_weights
from retina_monai.model_spec import TORCH_WEIGHTS, ModelSpec
from retina_monai.networks.activation import activate
from retina_monai.tasks import task_of

logger = logging.getLogger(__name__)


def with_weights(network: nn.Module, bundle: str, device: str | torch.device) -> nn.Module:
    """The network with the bundle's weights, loaded strictly, on its device."""
    load_weights(network, Path(bundle) / TORCH_WEIGHTS)
    return network.to(device)


class LoadPhotographd(MapTransform):
    """Replace the path in ``keys`` with the network's input (3, height, width), and add ``grid``.

    Raises:
        InputError: for a photograph that ``segment`` calls failed or unsuitable.
    """

    def __init__(self, diameter: int, enhancement: str, keys: str = "image") -> None:
        super().__init__(keys)
        self.preprocessing = Preprocessing(diameter, enhancement)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        (key,) = self.keys
        pixels = read_photograph(data[key]).pixels
        field = find_field(pixels)
        assessment = verdict(assess(pixels, field))
        if assessment.status == "unsuitable":
            raise InputError(f"'{data[key]}' is unsuitable: {assessment.message}.")
        if assessment.status == "warning":
            logger.warning("'%s': %s", data[key], assessment.message)
        picture, grid = self.preprocessing(pixels, field)
        image = normalised(torch.from_numpy(picture).permute(2, 0, 1).float())
        return {**data, key: image, "grid": grid}


class PictureInferer(Inferer):
    """Logits, from the same tiles and padding as ``segment``'s; ``tile`` None takes it whole."""

    def __init__(self, tile: int | None, classes: Sequence[str] = ()) -> None:
        self.tile, self.margin = tile, task_of(classes).margin if classes else 0

    def __call__(self, inputs: Tensor, network: Callable, *args: Any, **kwargs: Any) -> Tensor:
        # Pictures are padded with NEUTRAL, which must reach the network as zero.
        def predict(part: np.ndarray) -> np.ndarray:
            images = torch.from_numpy(part - NEUTRAL).permute(2, 0, 1)[None]
            return network(images.to(inputs.device))[0].float().numpy(force=True)

        pictures = (inputs + NEUTRAL).permute(0, 2, 3, 1).contiguous().numpy(force=True)
        logits = [predict_picture(picture, predict, self.tile, self.margin) for picture in pictures]
        return torch.from_numpy(np.stack(logits))


class ToLabelMapd(MapTransform):
    """Replace the logits in ``keys`` with the uint8 label map at the photograph's own size.

    It is indexed (x, y), as MONAI's readers and writers index 2D images.
    """

    def __init__(
        self,
        classes: Sequence[str],
        activation: str,
        thresholds: dict[str, float],
        least_peak: float,
        keys: KeysCollection = "pred",
        bundle: str | None = None,
    ) -> None:
        super().__init__(keys)
        self.classes = tuple(classes)
        self.activation = activation
        self.thresholds = thresholds
        self.least_peak = least_peak
        self.bundle = bundle

    def __call__(self, data: Mapping[Hashable, Any]) -> dict[Hashable, Any]:
        result, grid = dict(data), data["grid"]
        # MONAI Label's stock app reads new weights after a fine-tuning, but not the new config.
        if self.bundle and Path(self.bundle, "fine-tuned").is_dir():
            self.thresholds = ModelSpec.read(self.bundle).thresholds
        for key in self.key_iterator(result):
            # The evaluator leaves a batch of one, where MONAI Label takes the batch away.
            logits = data[key].reshape(1, -1, *grid.shape)[:, : len(self.classes)]
            maps = activate(logits, self.activation)[0].numpy(force=True) * grid.inside
            prediction = Prediction(self.classes, self.thresholds, grid, maps, self.least_peak)
            # The metadata names it "labels", and MONAI Label looks for both.
            result[key] = result["labels"] = task_of(self.classes).label_map(prediction).T
        return result
