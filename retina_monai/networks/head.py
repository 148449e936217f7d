"""The layer that turns features into logits."""

import math

import torch
from torch import nn

#: Roughly the share of a fundus photograph that is vessel, and that is one kind of lesion.
VESSEL_PRIOR = 0.1
LESION_PRIOR = 0.01


class SubPixelLogits(nn.Conv2d):
    """A 1x1 convolution that gives each cell's ``scale`` x ``scale`` pixels their own logits.

    Every logit starts near ``prior``, so that the first steps are not spent on learning that
    most pixels are background (Lin et al. 2017, arXiv:1708.02002).
    """

    def __init__(self, channels: int, classes: int, scale: int, prior: float) -> None:
        super().__init__(channels, classes * scale**2, kernel_size=1)
        self.scale = scale
        assert self.bias is not None
        nn.init.constant_(self.bias, math.log(prior / (1 - prior)))
        with torch.no_grad():  # A cell's pixels start equal, or the output is a checkerboard.
            self.weight.copy_(self.weight[:classes].repeat_interleave(scale**2, dim=0))

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        logits = self._conv_forward(input, self.weight, self.bias)
        return nn.functional.pixel_shuffle(logits, self.scale)
