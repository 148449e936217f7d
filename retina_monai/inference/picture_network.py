"""A bundle's network in torch, from its weights file to probabilities."""

import pickle
from collections.abc import Callable
from pathlib import Path

import torch
from monai.bundle import ConfigParser
from torch import Tensor, nn

from retina_monai.errors import InputError
from retina_monai.imaging.preprocessing import normalised
from retina_monai.model_spec import ModelSpec
from retina_monai.networks.activation import activate

State = dict[str, Tensor]


def load_weights(network: nn.Module, path: Path, adapt: Callable[[State], State] = dict) -> None:
    """Load a state dictionary strictly, once it has passed through ``adapt``."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
        raise InputError(f"'{path}' is missing or is not a readable weights file.") from error
    try:
        network.load_state_dict(adapt(state))
    except RuntimeError as error:
        first_problem = str(error).splitlines()[1].strip()[:160]
        raise InputError(f"The weights '{path}' do not fit the network. {first_problem}") from error


class PictureNetwork(nn.Module):
    """A network with what precedes and follows it: uint8 (B, H, W, 3) to probabilities."""

    def __init__(self, spec: ModelSpec, weights: Path) -> None:
        super().__init__()
        self.network = ConfigParser({"network": spec.network_def}).get_parsed_content("network")
        load_weights(self.network, weights)
        self.class_count = len(spec.classes)
        self.activation = spec.activation
        self.eval()

    def forward(self, pictures: Tensor) -> Tensor:
        logits = self.network(normalised(pictures.permute(0, 3, 1, 2).float()))
        return activate(logits[:, : self.class_count].float(), self.activation)
