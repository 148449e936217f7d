"""A prediction from each level of the decoder, and their fusion: section 3.1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from retina_monai.networks.head import VESSEL_PRIOR, SubPixelLogits
from retina_monai.networks.pcat.drop_block import drop_norm_relu


class SideOutputs(nn.Module):
    """Levels, finest first, to ``(B, 1 + levels, H, W)``: the fused logit, then each level's.

    ``stride`` is the finest level's, which predicts every pixel. The others predict at their own
    resolution and are enlarged, so that no wide tensor has the image's size.
    """

    def __init__(self, widths: Sequence[int], stride: int, keep: float) -> None:
        super().__init__()
        self.sides = nn.ModuleList(
            nn.Sequential(
                drop_norm_relu(width, keep, block_size=5),
                SubPixelLogits(width, 1, 1 if level else stride, VESSEL_PRIOR),
                nn.Upsample(scale_factor=stride << level, mode="bilinear")
                if level
                else nn.Identity(),
            )
            for level, width in enumerate(widths)
        )
        # The fusion starts as the finest side alone: an average would blur thin vessels.
        self.weight = nn.Parameter(torch.eye(len(widths))[0].clone())
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, levels: list[Tensor]) -> Tensor:
        sides = [side(levels[level])[:, 0].float() for level, side in enumerate(self.sides)]
        fused = self.bias
        for level, side in enumerate(sides):
            fused = fused + self.weight[level] * side
        return torch.stack([fused] + sides, dim=1)  # noqa: RUF005 (TorchScript has no *list)
