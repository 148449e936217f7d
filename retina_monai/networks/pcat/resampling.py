"""Patch embedding, merging and restoring layers: sections 3.4.1 to 3.4.3."""

from torch import nn

EMBEDDING_STRIDE = 4


def patch_embedding(channels: int, enlargement: int) -> nn.Sequential:
    """Enlarge the image, then project each 4x4 patch to ``channels`` features."""
    enlarge = nn.Upsample(scale_factor=enlargement, mode="bilinear")
    return nn.Sequential(
        enlarge if enlargement > 1 else nn.Identity(),
        nn.Conv2d(3, channels, EMBEDDING_STRIDE, stride=EMBEDDING_STRIDE),
    )


def patch_merging(channels: int, refine: nn.Module) -> nn.Sequential:
    """Halve the sides and double the channels. ``refine`` sees four times the channels."""
    return nn.Sequential(nn.PixelUnshuffle(2), refine, nn.Conv2d(4 * channels, 2 * channels, 1))


def patch_restoring(channels: int, refine: nn.Module) -> nn.Sequential:
    """Double the sides and halve the channels. A batch norm follows, so there is no bias."""
    return nn.Sequential(
        refine, nn.ConvTranspose2d(channels, channels // 2, 2, stride=2, bias=False)
    )
