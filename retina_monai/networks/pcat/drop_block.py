"""The paper's "structured module": section 3.4.4."""

from torch import nn
from torchvision.ops import DropBlock2d


def drop_norm_relu(channels: int, keep: float, block_size: int) -> nn.Sequential:
    """DropBlock, which keeps about the share ``keep`` of the features, batch norm and ReLU."""
    return nn.Sequential(
        DropBlock2d(1.0 - keep, block_size), nn.BatchNorm2d(channels), nn.ReLU(inplace=True)
    )
