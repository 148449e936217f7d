"""The fine scale of a two-scale RTNet. The paper has no such part."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad, pixel_shuffle

from retina_monai.networks.convolution import conv_norm_relu
from retina_monai.networks.decoder import Decoder
from retina_monai.networks.head import SubPixelLogits
from retina_monai.networks.rtnet.encoder import Encoder

#: The stride at which the branch's encoder ends and meets the coarse scale's features.
DETAIL_STRIDE = 4


class DetailBranch(nn.Module):
    """Enlarges logits made at half size, and corrects them from the full-size image.

    Haemorrhages and soft exudates are told by their surroundings, and microaneurysms by a few
    pixels. So only an encoder's first, cheap layers need the full size. The correction starts at 0.

    Args:
        encoder: those layers, to :data:`DETAIL_STRIDE`.
        channels: of the coarse scale's features, and of the branch's last stage.
        classes: the number of logits.
    """

    def __init__(self, encoder: Encoder, channels: int, classes: int) -> None:
        super().__init__()
        width = encoder.channels[DETAIL_STRIDE]
        self.encoder = encoder
        self.context = nn.Sequential(
            nn.Conv2d(channels, width, 1, bias=False), nn.BatchNorm2d(width)
        )
        self.mix = nn.Sequential(nn.ReLU(inplace=True), conv_norm_relu(width, width))
        self.decoder = Decoder(encoder.channels, [channels], "light")
        self.correction = SubPixelLogits(channels, classes, scale=2, prior=0.5)
        nn.init.zeros_(self.correction.weight)

    def forward(self, image: Tensor, coarse_features: Tensor, coarse_logits: Tensor) -> Tensor:
        features = self.encoder(image)
        features[-1] = self.mix(features[-1] + self.context(coarse_features))
        correction = conv2d(self.decoder(features), self.correction.weight, self.correction.bias)
        return pixel_shuffle(correction + bilinear_cells(coarse_logits), 2)


def bilinear_cells(logits: Tensor) -> Tensor:
    """Bilinear upsampling by 2, with each cell's four pixels as channels for ``pixel_shuffle``.

    As a convolution at the coarse size, it takes a CPU a fraction of the time of ``interpolate``.
    """
    taps = torch.tensor([[0.25, 0.75, 0.0], [0.0, 0.75, 0.25]])
    kernel = torch.einsum("oi,ay,bx->oabiyx", torch.eye(logits.shape[1]), taps, taps)
    return conv2d(pad(logits, [1, 1, 1, 1], mode="replicate"), kernel.flatten(0, 2).to(logits))
