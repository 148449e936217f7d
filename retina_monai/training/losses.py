"""Losses over logits (B, K, H, W) and soft labels, in which -1 means that nobody looked."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from retina_monai.networks.activation import with_background


class WeightedCrossEntropyLoss(nn.Module):
    """RTNet's loss: cross-entropy of one softmax over the background and the classes.

    Args:
        weights: of the background, then of each class.
    """

    def __init__(self, weights: Sequence[float]) -> None:
        super().__init__()
        self.weights = list(weights)

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        present = label.clamp(min=0)
        covered = present.sum(dim=1, keepdim=True)
        # Classes overlap a little, and then share the pixel.
        target = torch.cat([(1 - covered).clamp(min=0), present / covered.clamp(min=1)], dim=1)
        # With a class unlabelled, an unmarked pixel need not be background.
        target[:, :1] *= (label >= 0).all(dim=1, keepdim=True)
        weighted = target * logits.new_tensor(self.weights)[:, None, None]
        log_probability = with_background(logits).log_softmax(dim=1)
        return -(weighted * log_probability).sum() / weighted.sum().clamp(min=1e-6)


class DiceBCELoss(nn.Module):
    """A sigmoid for each class: binary cross-entropy plus soft Dice, pooled over the batch.

    Args:
        dice: weight of ``1 - Dice``; 0 leaves PCAT-UNet's plain cross-entropy.
        bce: weight of the cross-entropy.
        smooth: pixels added to Dice's numerator and denominator, for batches without a class.
    """

    def __init__(self, dice: float = 1.0, bce: float = 1.0, smooth: float = 20.0) -> None:
        super().__init__()
        self.dice = dice
        self.bce = bce
        self.smooth = smooth

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        logits = logits.contiguous()  # Channels last, against the label's layout, is slower.
        known = (label[..., :1, :1] >= 0).float()
        label = label * known
        loss = self.bce * functional.binary_cross_entropy_with_logits(logits, label, known)
        if not self.dice:
            return loss
        probability = logits.sigmoid() * known
        overlap = 2 * (probability * label).sum(dim=(0, 2, 3))
        # With squares the best answer to a soft label is that label, not 0 or 1.
        total = (probability.square() + label.square()).sum(dim=(0, 2, 3))
        return loss + self.dice * (1 - (overlap + self.smooth) / (total + self.smooth)).mean()


class TwoBranchLoss(nn.Module):
    """RTNet's equation 8, ``lesions + weight * vessels``; vessels are the last channel."""

    def __init__(self, lesions: nn.Module, vessels: nn.Module, weight: float = 0.1) -> None:
        super().__init__()
        self.lesions = lesions
        self.vessels = vessels
        self.weight = weight

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        vessels = self.vessels(logits[:, -1:], label[:, -1:])
        return self.lesions(logits[:, :-1], label[:, :-1]) + self.weight * vessels


class SideOutputLoss(nn.Module):
    """PCAT-UNet's deep supervision: ``loss(fused) + weight * mean(loss(side))``."""

    def __init__(self, loss: nn.Module, weight: float = 1.0) -> None:
        super().__init__()
        self.loss = loss
        self.weight = weight

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        fused, *sides = (self.loss(output, label) for output in logits.split(1, dim=1))
        return fused + self.weight * sum(sides) / max(len(sides), 1)
