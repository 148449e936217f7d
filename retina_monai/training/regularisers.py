"""The two terms on the vessel branch in RTNet's section 4.5.2, which gives no formula for them."""

from monai.losses import FocalLoss, SoftclDiceLoss
from torch import Tensor, nn
from torch.nn.functional import max_pool2d

from retina_monai.training.losses import TwoBranchLoss


class RegularisedVesselLoss(nn.Module):
    """``loss``, with ``thin * R_thin + centre_line * R_cl`` added to its vessel term.

    ``R_thin`` is the mean focal loss on and beside thin vessels, and ``R_cl`` is one minus the
    soft clDice (Shit et al. 2021).

    Args:
        loss: RTNet's loss, whose vessel weight also applies to both terms.
        thin: weight of ``R_thin``.
        centre_line: weight of ``R_cl``.
        radius: a vessel is thin where no square of side ``2 * radius + 1`` fits in it.
    """

    def __init__(
        self, loss: TwoBranchLoss, thin: float = 0.0, centre_line: float = 0.0, radius: int = 2
    ) -> None:
        super().__init__()
        self.loss = loss
        self.thin = thin
        self.centre_line = centre_line
        self.radius = radius
        self.focal = FocalLoss(reduction="none")
        # Each round peels a pixel off either side, so this reaches the middle of a trunk.
        self.cl_dice = SoftclDiceLoss(iter_=8, sigmoid=True)

    def forward(self, logits: Tensor, label: Tensor) -> Tensor:
        total = self.loss(logits, label)
        known = label[:, -1, 0, 0] >= 0
        if not known.any():
            return total
        logits, vessels = logits[known, -1:], (label[known, -1:] >= 0.5).float()
        if self.thin:
            # Without the pixels beside them, marking everything would cost nothing.
            near = _dilate(thin_vessels(vessels, self.radius), self.radius)
            focal = (self.focal(logits, vessels) * near).sum() / near.sum().clamp(min=1)
            total = total + self.loss.weight * self.thin * focal
        if self.centre_line:
            total = total + self.loss.weight * self.centre_line * self.cl_dice(logits, vessels)
        return total


def thin_vessels(vessels: Tensor, radius: int) -> Tensor:
    """What an opening removes from masks ``(B, 1, H, W)`` of zeros and ones."""
    return vessels - _dilate(-_dilate(-vessels, radius), radius)


def _dilate(masks: Tensor, radius: int) -> Tensor:
    return max_pool2d(masks, 2 * radius + 1, stride=1, padding=radius)
