"""Patch convolution attention (PCA), across patches and inside them: section 3.2.

Maps are ``(batch, height, width, channels)`` here, with sides that are multiples of ``PATCH``.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

PATCH = 8


def _attend(query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
    tokens, features = key.shape[-2:]
    if tokens > features and bias is None:
        # Fused attention never holds the scores, which here would outgrow the keys.
        return scaled_dot_product_attention(query, key, value)
    # On few tokens, plain products train several times faster on a CPU.
    scores = (query * features**-0.5) @ key.transpose(-2, -1)
    if bias is not None:
        scores = scores + bias.to(scores.dtype)
    return scores.softmax(dim=-1) @ value


class ConvolutionAttention(nn.Module):
    """Attention among the cells of a grid, with convolved keys and values (equations 5 and 6).

    ``K = sigmoid(conv(K))``, ``V = conv(V)``, and the result is ``softmax(QK'/sqrt(d) + B)V + V``.
    """

    def __init__(self, features: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(features, features)
        self.key = nn.Linear(features, features)
        self.value = nn.Linear(features, features)
        self.key_conv = nn.Conv2d(features, features, 3, padding=1, groups=features)
        self.value_conv = nn.Conv2d(features, features, 3, padding=1, groups=features)
        self.project = nn.Linear(features, features)

    def forward(self, grid: Tensor, bias: Tensor | None = None) -> Tensor:
        query = self._split_heads(self.query(grid))
        key = self.key_conv(self.key(grid).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        value = self.value_conv(self.value(grid).permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        key, value = self._split_heads(key.sigmoid()), self._split_heads(value)
        attended = _attend(query, key, value, bias) + value
        return self.project(attended.transpose(1, 2).reshape(grid.shape))

    def _split_heads(self, grid: Tensor) -> Tensor:
        _, rows, columns, features = grid.shape
        return grid.reshape(-1, rows * columns, self.heads, features // self.heads).transpose(1, 2)


class CrossPatchAttention(nn.Module):
    """CPCA. Each channel alone: the tokens are its patches, and their features are their pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.patch = PATCH
        self.attention = ConvolutionAttention(PATCH**2, heads=1)

    def forward(self, x: Tensor) -> Tensor:
        _, height, width, channels = x.shape
        patch, rows, columns = self.patch, height // self.patch, width // self.patch
        grids = x.reshape(-1, rows, patch, columns, patch, channels).permute(0, 5, 1, 3, 2, 4)
        grids = self.attention(grids.reshape(-1, rows, columns, patch * patch))
        grids = grids.reshape(-1, channels, rows, columns, patch, patch)
        return grids.permute(0, 2, 4, 3, 5, 1).reshape(x.shape)


class InnerPatchAttention(nn.Module):
    """IPCA. Each patch alone: the tokens are its pixels, with a bias for each relative position."""

    offsets: Tensor

    def __init__(self, channels: int, heads: int) -> None:
        super().__init__()
        self.patch = PATCH
        self.attention = ConvolutionAttention(channels, heads)
        span = 2 * PATCH - 1
        self.position_bias = nn.Parameter(torch.empty(heads, span**2))
        nn.init.trunc_normal_(self.position_bias, std=0.02)
        pixels = (torch.arange(PATCH)[:, None] * span + torch.arange(PATCH)).flatten()
        self.register_buffer("offsets", pixels[:, None] - pixels + span**2 // 2, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        _, height, width, channels = x.shape
        patch, rows, columns = self.patch, height // self.patch, width // self.patch
        grids = x.reshape(-1, patch, columns, patch, channels).transpose(1, 2)
        bias = self.position_bias[:, self.offsets].unsqueeze(0)
        grids = self.attention(grids.reshape(-1, patch, patch, channels), bias)
        grids = grids.reshape(-1, rows, columns, patch, patch, channels)
        return grids.transpose(2, 3).reshape(x.shape)
