"""A U-Net on an ImageNet encoder, for tasks that need wide context and have few labels."""

from collections.abc import Sequence
from pathlib import Path

from torch import Tensor, nn

from retina_monai.networks.arguments import check_count, check_counts
from retina_monai.networks.decoder import Decoder
from retina_monai.networks.head import VESSEL_PRIOR, SubPixelLogits
from retina_monai.networks.padding import pad_to_multiple
from retina_monai.networks.rtnet.encoder import Encoder


class EncoderUNet(nn.Module):
    """Maps ``(B, 3, H, W)`` to ``(B, classes, H, W)``, decoding to stride 2.

    Args:
        classes: the number of logits.
        encoder: the name of a convolutional network in timm.
        pretrained: whether to download the encoder's ImageNet weights.
        encoder_weights: a file of the encoder's weights, used in place of a download.
        decoder_widths: channels of the decoder's stages, coarsest first. With three, the encoder
            ends at stride 16.
    """

    def __init__(
        self,
        classes: int = 2,
        encoder: str = "resnet18",
        pretrained: bool = False,
        encoder_weights: str | Path | None = None,
        decoder_widths: Sequence[int] = (64, 32, 16),
    ) -> None:
        super().__init__()
        check_count("classes", classes)
        check_counts("decoder_widths", decoder_widths)
        self.size_multiple = 2 << len(decoder_widths)
        self.encoder = Encoder(encoder, 2, self.size_multiple, pretrained, encoder_weights)
        self.decoder = Decoder(self.encoder.channels, decoder_widths, "light")
        self.logits = SubPixelLogits(decoder_widths[-1], classes, 2, VESSEL_PRIOR / classes)

    def forward(self, image: Tensor) -> Tensor:
        height, width = image.shape[-2:]
        features = self.encoder(pad_to_multiple(image, self.size_multiple))
        return self.logits(self.decoder(features))[:, :, :height, :width].float()
