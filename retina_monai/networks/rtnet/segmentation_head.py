"""The segmentation head: a norm layer and a 1x1 convolution, as in section 3.1."""

from torch import Tensor, nn

from retina_monai.networks.head import SubPixelLogits


class SegmentationHead(nn.Module):
    """Batch norm and a 1x1 convolution of the concatenation of ``parts`` maps."""

    def __init__(self, parts: int, channels: int, classes: int, scale: int, prior: float) -> None:
        super().__init__()
        self.channels = channels
        self.norms = nn.ModuleList(nn.BatchNorm2d(channels) for _ in range(parts))
        self.logits = SubPixelLogits(parts * channels, classes, scale, prior)

    def forward(self, parts: list[Tensor]) -> Tensor:
        # Both layers are separable by channel, so the wide concatenation is never made.
        weights = self.logits.weight.split(self.channels, dim=1)
        terms = [
            nn.functional.conv2d(norm(parts[i]), weights[i], None if i else self.logits.bias)
            for i, norm in enumerate(self.norms)
        ]
        total = terms[0]
        for term in terms[1:]:
            total = total + term
        return nn.functional.pixel_shuffle(total, self.logits.scale)
