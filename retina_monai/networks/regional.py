"""A classifier of regions, for judgements that need no outline."""

from pathlib import Path

from torch import Tensor, nn
from torch.nn.functional import interpolate

from retina_monai.networks.arguments import check_count
from retina_monai.networks.convolution import conv_norm_relu
from retina_monai.networks.padding import pad_to_multiple
from retina_monai.networks.rtnet.encoder import Encoder

_STRIDE = 16


class RegionalClassifier(nn.Module):
    """Maps ``(B, 3, H, W)`` to ``(B, classes, H, W)``, with one answer for 16 x 16 pixels.

    Each region also sees the mean of all, so a class can judge the whole image.

    Args:
        classes: the number of logits.
        encoder: the name of a convolutional network in timm.
        pretrained: whether to download the encoder's ImageNet weights.
        encoder_weights: a file of the encoder's weights, used in place of a download.
        width: channels of the head.
    """

    def __init__(
        self,
        classes: int = 2,
        encoder: str = "mobilenetv3_large_100",
        pretrained: bool = False,
        encoder_weights: str | Path | None = None,
        width: int = 64,
    ) -> None:
        super().__init__()
        check_count("classes", classes)
        check_count("width", width)
        self.size_multiple = _STRIDE
        self.encoder = Encoder(encoder, _STRIDE, _STRIDE, pretrained, encoder_weights)
        self.regions = conv_norm_relu(self.encoder.channels[_STRIDE], width)
        self.context = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Conv2d(width, width, 1))
        self.logits = nn.Sequential(conv_norm_relu(width, width), nn.Conv2d(width, classes, 1))

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        (features,) = self.encoder(pad_to_multiple(image, _STRIDE))
        regions = self.regions(features)
        logits = self.logits(regions + self.context(regions)).float()
        return interpolate(logits, scale_factor=_STRIDE, mode="bilinear")[:, :, :height, :width]
