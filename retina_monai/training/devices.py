"""Where and in which precision a network trains."""

import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from monai.data import MetaTensor
from monai.inferers import Inferer, sliding_window_inference
from torch import Tensor, nn

from retina_monai.imaging.tiles import OVERLAP
from retina_monai.inference.picture_network import load_weights
from retina_monai.model_spec import TORCH_WEIGHTS
from retina_monai.ranks import joined_ranks
from retina_monai.shipped import bundle_folder


def place(network: nn.Module, device: torch.device, weights: str | None = None) -> nn.Module:
    """Move a network to its device, channels last; optionally start from a bundle's weights.

    A network with a method ``complete_weights`` can start from those of a part of itself.
    """
    if weights is not None:
        path = Path(weights) if Path(weights).is_file() else bundle_folder(weights) / TORCH_WEIGHTS
        load_weights(network, path, getattr(network, "complete_weights", dict))
    return network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]


def has_bfloat16(device: str | torch.device) -> bool:
    """Whether a device computes in bf16, which has fp32's range and so needs no loss scaling."""
    if torch.device(device).type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.device(device).type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def worker_context(workers: int) -> str | None:
    """Forked loader processes share the cache. Others copy it and import MONAI, every epoch."""
    return "fork" if workers and sys.platform == "linux" else None


def parallel(network: nn.Module, device: torch.device) -> nn.Module:
    """Under ``torchrun``, average the network's gradients over the processes."""
    if not dist.is_initialized():
        return network
    return nn.parallel.DistributedDataParallel(
        network, device_ids=[device] if device.type == "cuda" else None
    )


def process_group(device: torch.device) -> AbstractContextManager[object]:
    """Join the other processes that ``torchrun`` started, if any."""
    if device.type != "cuda":
        return joined_ranks(wait=None)
    torch.cuda.set_device(device)
    # NCCL refuses two ranks on one GPU.
    is_shared = int(os.environ.get("LOCAL_WORLD_SIZE", 1)) > torch.cuda.device_count()
    return joined_ranks("gloo" if is_shared else "nccl", wait=None)


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def from_first_process(value: Any) -> Any:
    """The value that rank 0 passed."""
    shared = [value]
    if dist.is_initialized():
        dist.broadcast_object_list(shared)
    return shared[0]


class AutocastInferer(Inferer):
    """Call the network channels last, in bf16 where the device has it, and return fp32 logits.

    The engines' ``amp`` is left for GPUs that have only fp16.

    Args:
        mixed_precision: False keeps fp32.
        tile: side of the sliding window; None for the whole image.
    """

    def __init__(self, mixed_precision: bool = True, tile: int | None = None) -> None:
        self.mixed_precision = mixed_precision
        self.tile = tile

    def __call__(self, inputs: Tensor, network: Callable, *args: Any, **kwargs: Any) -> Tensor:
        def forward(images: Tensor) -> Tensor:
            halved = self.mixed_precision and has_bfloat16(images.device)
            with torch.autocast(images.device.type, torch.bfloat16) if halved else nullcontext():
                return network(images.contiguous(memory_format=torch.channels_last)).float()

        # A MetaTensor would be tracked, slowly, through every layer.
        images = inputs.as_tensor() if isinstance(inputs, MetaTensor) else inputs
        if self.tile is None:
            return forward(images)
        logits = sliding_window_inference(images, self.tile, 4, forward, OVERLAP, "gaussian")
        assert isinstance(logits, Tensor)
        return logits
