"""The loss of a network that tells arteries from veins."""

from torch import Tensor, nn
from torch.nn import functional

from retina_monai.training.losses import DiceBCELoss


class ArteryVeinLoss(nn.Module):
    """``DiceBCELoss``, plus the cross-entropy of artery against vein on the vessels alone.

    The second term trains the very decision that labels a vessel's pixel: which of the two
    probabilities is higher. Over all pixels, the background would drown it.

    Args:
        kind: weight of that term.
    """

    def __init__(self, kind: float = 1.0) -> None:
        super().__init__()
        self.kind = kind
        self.segmentation = DiceBCELoss(dice=0.5)

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        log_artery, log_vein = functional.logsigmoid(logits).unbind(dim=1)
        artery, vein = label.unbind(dim=1)
        # Crossings weigh nothing. The root keeps thin vessels, which fill no pixel, in play.
        weight = (artery - vein).abs().sqrt() * (label >= 0).all(dim=1)
        errors = functional.binary_cross_entropy_with_logits(
            log_artery - log_vein, (artery > vein).float(), weight, reduction="sum"
        )
        return self.segmentation(logits, label) + self.kind * errors / weight.sum().clamp(min=1)
