"""The torch runtime: mixed precision on a GPU, and the fp32 reference on a CPU."""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import torch

from retina_monai.inference.batching import Batcher, Pictures
from retina_monai.inference.picture_network import PictureNetwork
from retina_monai.model_spec import ModelSpec

LARGEST_BATCH = 8


def default_device() -> torch.device:
    """This process's GPU if there is one that works, and otherwise the CPU."""
    if not has_usable_gpu():
        return torch.device("cpu")
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())


@cache
def has_usable_gpu() -> bool:
    """A GPU can be visible, and yet too old or too new for this build of torch."""
    if not torch.cuda.is_available():
        return False
    try:
        index = int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count()
        torch.ones(1, device=torch.device("cuda", index)).add(1).item()
    except RuntimeError as error:
        cause = str(error).splitlines()[0]
        print(f"This build of torch cannot use the GPU ({cause}): using the CPU.", file=sys.stderr)
        return False
    return True


class TorchRuntime:
    """Turns a prepared picture into probabilities.

    A GPU gets bf16 or else fp16, channels last, and batches from pinned memory. A CPU gets none of
    them, so that it can serve as the reference.
    """

    def __init__(self, spec: ModelSpec, weights: Path) -> None:
        self._device = default_device()
        self._on_gpu = self._device.type == "cuda"
        self._network = PictureNetwork(spec, weights).to(self._device)
        self._precision, self.name = torch.bfloat16, "torch cpu f32"
        if self._on_gpu:
            self._network.to(memory_format=torch.channels_last)
            has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
            self._precision = torch.bfloat16 if has_bfloat16 else torch.float16
            self.name = "torch cuda bf16" if has_bfloat16 else "torch cuda f16"
        self._batcher = Batcher(self._predict, LARGEST_BATCH if self._on_gpu else 1)

    def __call__(self, picture: np.ndarray) -> np.ndarray:
        return self._batcher(picture)

    def _predict(self, pictures: Pictures) -> np.ndarray:
        shape = (len(pictures), *pictures[0].shape)
        batch = torch.empty(shape, dtype=torch.uint8, pin_memory=self._on_gpu)
        np.stack(pictures, out=batch.numpy())
        with (
            torch.inference_mode(),
            torch.autocast(self._device.type, self._precision, enabled=self._on_gpu),
        ):
            return self._network(batch.to(self._device, non_blocking=True)).cpu().numpy()
