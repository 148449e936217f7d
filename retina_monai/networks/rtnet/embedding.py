"""The layers that the global and relation blocks are both made of."""

from torch import nn


def pooling(stride: int) -> nn.Module:
    return nn.AvgPool2d(stride) if stride > 1 else nn.Identity()


def generator(inputs: int, outputs: int) -> nn.Conv2d:
    """Makes queries, keys or values. No bias: a softmax cancels a key's, W absorbs a value's."""
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)


def residual_embedding(inputs: int, outputs: int) -> nn.Conv2d:
    """The paper's W. It starts at zero, so that its block starts as the identity."""
    embedding = nn.Conv2d(inputs, outputs, 1)
    for parameter in embedding.parameters():
        nn.init.zeros_(parameter)
    return embedding
