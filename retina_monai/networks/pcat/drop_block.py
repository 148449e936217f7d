"""DropBlock (Ghiasi et al. 2018, arXiv:1810.12890), as section 3.4.4 uses it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d


class DropBlock(nn.Module):
    """In training, zero random squares of each channel, keeping a feature with chance ``keep``.

    torchvision has one, but TorchScript cannot compile it.
    """

    def __init__(self, keep: float, block_size: int) -> None:
        super().__init__()
        self.keep, self.block_size = float(keep), block_size

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or self.keep == 1:
            return x
        batch, channels, height, width = x.shape
        size = self.block_size
        # Squares may overhang the border, so size ** 2 of them can cover any one feature.
        draws = torch.rand(batch, height + size - 1, width + size - 1, channels, device=x.device)
        corners = (draws >= self.keep ** (1 / size**2)).to(x.dtype).permute(0, 3, 1, 2)
        dropped = max_pool2d(max_pool2d(corners, [size, 1], [1, 1]), [1, size], [1, 1])
        return x * ((1 - dropped) / self.keep)


def drop_norm_relu(channels: int, keep: float, block_size: int) -> nn.Sequential:
    return nn.Sequential(
        DropBlock(keep, block_size), nn.BatchNorm2d(channels), nn.ReLU(inplace=True)
    )
