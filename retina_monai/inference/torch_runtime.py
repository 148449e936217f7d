"""The torch runtime: mixed precision on a GPU, and the fp32 reference on a CPU."""

from __future__ import annotations

import math
import os
import pickle
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from monai.bundle import ConfigParser
from torch import Tensor, nn

from retina_monai.errors import InputError
from retina_monai.imaging.preprocessing import normalised
from retina_monai.inference.batching import Batcher, Pictures
from retina_monai.model_spec import ModelSpec

LARGEST_BATCH = 8
#: Compiling takes about a minute, which only a long job wins back.
PICTURES_BEFORE_COMPILING = 2000


def default_device() -> torch.device:
    """This process's GPU if there is one, and otherwise the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


def activate(logits: Tensor, activation: str) -> Tensor:
    """Probabilities from one logit per class; ``"softmax"`` adds a background logit of zero."""
    if activation == "sigmoid":
        return logits.sigmoid()
    if activation == "softmax":
        return with_background(logits).softmax(dim=1)[:, 1:]
    raise InputError(f"activation must be 'sigmoid' or 'softmax', got {activation!r}.")


def with_background(logits: Tensor) -> Tensor:
    """Put a logit of zero first. A softmax ignores shifts, so this loses no generality."""
    return torch.cat([torch.zeros_like(logits[:, :1]), logits], dim=1)


def load_weights(network: nn.Module, path: Path) -> None:
    """Load a state dictionary strictly."""
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
    except (OSError, EOFError, RuntimeError, pickle.UnpicklingError) as error:
        raise InputError(f"'{path}' is missing or is not a readable weights file.") from error
    try:
        network.load_state_dict(state)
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


class TorchRuntime:
    """Turns a prepared picture into probabilities.

    A GPU gets fp16, channels last, batches from pinned memory and, in a long job, a compiled
    network. A CPU gets none of them, so that it can serve as the reference.
    """

    def __init__(self, spec: ModelSpec, weights: Path) -> None:
        self._device = default_device()
        self._on_gpu = self._device.type == "cuda"
        network = PictureNetwork(spec, weights).to(self._device)
        if self._on_gpu:
            network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._network: Callable[[Tensor], Tensor] = network
        self._until_compiling = PICTURES_BEFORE_COMPILING if self._on_gpu else math.inf
        self._batcher = Batcher(self._predict, LARGEST_BATCH if self._on_gpu else 1)
        self.name = "torch cuda f16" if self._on_gpu else "torch cpu f32"

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        return self._batcher(picture)

    def _predict(self, pictures: Pictures) -> np.ndarray:
        self._until_compiling -= len(pictures)
        if self._until_compiling < 0:
            self._until_compiling = math.inf
            # Without Triton or a C compiler, the job must go on uncompiled rather than fail.
            forgiving = torch._dynamo.config.patch(suppress_errors=True)
            self._network = forgiving(torch.compile(self._network))
        shape = (len(pictures), *pictures[0].shape)
        batch = torch.empty(shape, dtype=torch.uint8, pin_memory=self._on_gpu)
        np.stack(pictures, out=batch.numpy())
        with torch.inference_mode(), torch.autocast(self._device.type, enabled=self._on_gpu):
            return self._network(batch.to(self._device, non_blocking=True)).cpu().numpy()
