"""A small U-Net (Ronneberger et al. 2015, arXiv:1505.04597), laid out for a CPU."""

from collections.abc import Sequence
from itertools import pairwise

from torch import Tensor, nn

from retina_monai.networks.arguments import check_count, check_counts
from retina_monai.networks.convolution import conv_norm_relu
from retina_monai.networks.decoder import Decoder
from retina_monai.networks.head import VESSEL_PRIOR, SubPixelLogits
from retina_monai.networks.padding import pad_to_multiple


class SubPixelUNet(nn.Module):
    """Maps ``(B, 3, H, W)`` to ``(B, classes, H, W)`` with no feature map at full size.

    Full-size maps cost a CPU more in memory traffic than in arithmetic, so the first convolution
    has a stride of 2 and the last predicts 2x2 pixels a cell.

    Args:
        classes: the number of logits.
        widths: channels at the strides 2, 4, 8 and so on.
    """

    def __init__(self, classes: int = 1, widths: Sequence[int] = (32, 48, 64, 96)) -> None:
        super().__init__()
        check_count("classes", classes)
        check_counts("widths", widths)
        self.size_multiple = 2 ** len(widths)
        self.encoder = nn.ModuleList([conv_norm_relu(3, widths[0], kernel=6, stride=2)])
        self.encoder.extend(
            nn.Sequential(conv_norm_relu(finer, width, 2, 2), conv_norm_relu(width, width))
            for finer, width in pairwise(widths)
        )
        pyramid = {2 << level: width for level, width in enumerate(widths)}
        self.decoder = Decoder(pyramid, widths[-2::-1], "light")
        self.logits = SubPixelLogits(widths[0], classes, 2, VESSEL_PRIOR)

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        x = pad_to_multiple(image, self.size_multiple)
        features: list[Tensor] = []
        for stage in self.encoder:
            x = stage(x)
            features.append(x)
        return self.logits(self.decoder(features))[:, :, :height, :width].float()
