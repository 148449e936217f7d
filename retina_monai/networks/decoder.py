"""A U-Net's decoder."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from retina_monai.networks.convolution import conv_norm_relu


class UNetStage(nn.Module):
    """Double the sides, concatenate the skip connection, then two 3x3 convolutions."""

    def __init__(self, inputs: int, skip: int, outputs: int) -> None:
        super().__init__()
        self.enlarge = nn.Upsample(scale_factor=2)
        self.mix = nn.Sequential(
            conv_norm_relu(inputs + skip, outputs), conv_norm_relu(outputs, outputs)
        )

    def forward(self, x: Tensor, skip: Tensor | None) -> Tensor:
        x = self.enlarge(x)
        return self.mix(x if skip is None else torch.cat([x, skip], dim=1))


class LightStage(nn.Module):
    """``UNetStage`` with a 1x1 first convolution, which then needs no wide concatenation."""

    def __init__(self, inputs: int, skip: int, outputs: int) -> None:
        super().__init__()
        self.enlarge = nn.Sequential(
            nn.Conv2d(inputs, outputs, 1, bias=False), nn.Upsample(scale_factor=2)
        )
        self.lateral = nn.Conv2d(skip, outputs, 1, bias=False) if skip else None
        self.mix = nn.Sequential(
            nn.BatchNorm2d(outputs), nn.ReLU(inplace=True), conv_norm_relu(outputs, outputs)
        )

    def forward(self, x: Tensor, skip: Tensor | None) -> Tensor:
        x = self.enlarge(x)
        if self.lateral is not None:
            assert skip is not None
            x = x + self.lateral(skip)
        return self.mix(x)


STAGES = {"unet": UNetStage, "light": LightStage}


class Decoder(nn.Module):
    """A stage for each width, coarsest first, with a skip wherever the encoder has that stride."""

    def __init__(self, encoder: Mapping[int, int], widths: Sequence[int], kind: str) -> None:
        super().__init__()
        strides = list(encoder)
        stride, inputs = strides[-1], encoder[strides[-1]]
        self.stages = nn.ModuleList()
        self.skips: list[int] = []  # each stage's index among the encoder's maps, or -1
        for outputs in widths:
            stride //= 2
            self.stages.append(STAGES[kind](inputs, encoder.get(stride, 0), outputs))
            self.skips.append(strides.index(stride) if stride in encoder else -1)
            inputs = outputs

    def forward(self, features: list[Tensor]) -> Tensor:
        x = features[-1]
        for index, stage in enumerate(self.stages):
            skip = self.skips[index]
            x = stage(x, features[skip] if skip >= 0 else None)
        return x
