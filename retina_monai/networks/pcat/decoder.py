"""One step up the decoder: section 3.1."""

import torch
from torch import Tensor, nn


class DecoderStage(nn.Module):
    """Restore the resolution, mix with the skip connection if there is one, then refine."""

    def __init__(self, restore: nn.Module, mix: nn.Module, refine: nn.Module) -> None:
        super().__init__()
        self.restore, self.mix, self.refine = restore, mix, refine

    def forward(self, x: Tensor, skip: Tensor | None) -> Tensor:
        x = self.restore(x)
        if skip is not None:
            x = torch.cat([x, skip], dim=1)
        return self.refine(self.mix(x))
