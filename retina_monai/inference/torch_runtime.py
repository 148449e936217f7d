"""The torch runtime: mixed precision on a GPU, and the fp32 reference on a CPU."""

import math
import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from retina_monai.inference.batching import Batcher, Pictures
from retina_monai.inference.picture_network import PictureNetwork
from retina_monai.model_spec import ModelSpec

LARGEST_BATCH = 8
#: Compiling takes about a minute, which only a long job wins back.
PICTURES_BEFORE_COMPILING = 2000


def default_device() -> torch.device:
    """This process's GPU if there is one, and otherwise the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    return torch.device("cpu")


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
            network.to(memory_format=torch.channels_last)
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
