"""The convolution branch, which carries fine detail to the encoder and decoder: section 3.1."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from retina_monai.networks.convolution import conv_norm_relu
from retina_monai.networks.pcat.grouping import GroupingModule


class ConvolutionBranch(nn.Module):
    """A stem with the given stride, then a grouping module a width, with 2x2 pooling between."""

    def __init__(self, widths: Sequence[int], stride: int, kind: str, keep: float) -> None:
        super().__init__()
        stem = conv_norm_relu(3, widths[0], kernel=3 * stride, stride=stride)
        self.levels = nn.ModuleList(
            nn.Sequential(
                nn.MaxPool2d(2) if level else stem, GroupingModule(inputs, outputs, kind, keep)
            )
            for level, (inputs, outputs) in enumerate(pairwise([widths[0], *widths]))
        )

    def forward(self, x: Tensor) -> list[Tensor]:
        """The features of every level, finest first."""
        features = []
        for level in self.levels:
            x = level(x)
            features.append(x)
        return features
