"""The feature grouping attention module (FGAM), and the EPSA that it is compared with: 3.3."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d

from retina_monai.networks.pcat.drop_block import drop_norm_relu

PARTS = 4

#: The kernel size and the number of groups of each part's convolution.
PART_CONVOLUTIONS = {
    "fgam": ((1, 2), (1, 4), (3, 8), (3, 8)),
    "epsa": ((3, 1), (5, 4), (7, 8), (9, 16)),
}


class PartConvolution(nn.Module):
    """A grouped convolution on each equal part of the channels.

    Groups of a few channels are very slow on CPUs, so all parts run as one convolution whose
    weight is theirs on the diagonal and zero elsewhere. The result is the same.
    """

    positions: Tensor

    def __init__(self, channels: int, convolutions: Sequence[tuple[int, int]]) -> None:
        super().__init__()
        part = channels // len(convolutions)
        self.groups = len(convolutions) if part >= 16 else 1
        size = max(kernel for kernel, _ in convolutions)
        self.kernel_shape = [channels, channels // self.groups, size, size]
        self.kernel_elements = math.prod(self.kernel_shape)
        joint = torch.arange(self.kernel_elements).view(self.kernel_shape)
        weights, positions = [], []  # each group's weights, and where they lie in the joint kernel
        for index, (kernel, groups) in enumerate(convolutions):
            span = part // math.gcd(groups, part)
            window = slice((size - kernel) // 2, (size + kernel) // 2)
            bound = (span * kernel**2) ** -0.5  # as nn.Conv2d starts
            for row in range(index * part, (index + 1) * part, span):
                column = row % joint.shape[1]
                block = joint[row : row + span, column : column + span, window, window]
                positions.append(block.flatten())
                weights.append(torch.empty(block.numel()).uniform_(-bound, bound))
        self.weight = nn.Parameter(torch.cat(weights))
        self.register_buffer("positions", torch.cat(positions), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.new_zeros(self.kernel_elements).scatter(0, self.positions, self.weight)
        padding = self.kernel_shape[-1] // 2
        return conv2d(x, kernel.view(self.kernel_shape), padding=padding, groups=self.groups)


class GroupingAttention(nn.Module):
    """FGA: convolve each part, then weigh the parts against each other, channel by channel.

    The weights are a softmax, over the parts, of one squeeze-and-excitation that all parts share
    (Zhang et al. 2021, arXiv:2105.14447).
    """

    def __init__(self, channels: int, kind: str) -> None:
        super().__init__()
        self.part = channels // PARTS
        squeezed = max(self.part // 16, 4)
        self.convolve = PartConvolution(channels, PART_CONVOLUTIONS[kind])
        self.excite = nn.Sequential(
            nn.Linear(self.part, squeezed), nn.ReLU(), nn.Linear(squeezed, self.part), nn.Sigmoid()
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.convolve(x)
        batch, channels, _, width = x.shape
        # A sum's gradient is a view, where a mean's is a full-size copy in the slow layout.
        means = (x.sum(dim=3) / width).mean(dim=2).reshape(batch, -1, self.part)
        weights = self.excite(means).softmax(dim=1).to(x.dtype)
        return x * weights.reshape(batch, channels, 1, 1)


class GroupingModule(nn.Module):
    """FGAM: a 1x1 convolution, then FGA as a residual, each with DropBlock, batch norm and ReLU."""

    def __init__(self, inputs: int, outputs: int, kind: str, keep: float) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.Conv2d(inputs, outputs, 1, bias=False), drop_norm_relu(outputs, keep, block_size=7)
        )
        self.attend = nn.Sequential(
            GroupingAttention(outputs, kind), drop_norm_relu(outputs, keep, block_size=7)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.project(x)
        return x + self.attend(x)
