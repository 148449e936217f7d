"""The transformer block: section 3.2, equations 1 to 4."""

from torch import Tensor, nn

from retina_monai.networks.pcat.attention import CrossPatchAttention, InnerPatchAttention


class PCATBlock(nn.Module):
    """Cross-patch attention, MLP, inner-patch attention, MLP: each pre-norm, with a residual."""

    def __init__(self, channels: int, heads: int, mlp_ratio: float) -> None:
        super().__init__()
        hidden = max(1, round(channels * mlp_ratio))
        steps = (
            CrossPatchAttention(),
            _mlp(channels, hidden),
            InnerPatchAttention(channels, heads),
            _mlp(channels, hidden),
        )
        self.steps = nn.ModuleList(nn.Sequential(nn.LayerNorm(channels), step) for step in steps)

    def forward(self, x: Tensor) -> Tensor:
        x = x.permute(0, 2, 3, 1)
        for step in self.steps:
            x = x + step(x)
        return x.permute(0, 3, 1, 2)


def _mlp(channels: int, hidden: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(channels, hidden), nn.GELU(), nn.Linear(hidden, channels))
