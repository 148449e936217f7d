"""The global transformer block (GTB) of section 3.2, and its rivals in Table 5."""

from timm.layers import GlobalContext, SEModule
from timm.layers.cbam import CbamModule
from torch import Tensor, nn

from retina_monai.networks.rtnet.embedding import generator, pooling, residual_embedding

GLOBAL_BLOCKS = ("gtb", "se", "cbam", "gc", "none")
REDUCTION = 8


class GlobalTransformerBlock(nn.Module):
    """``F + W V softmax(K'Q)``, with one query for the whole image: equations 1 to 3.

    Q, K and V are computed on ``F`` pooled by ``stride``; 1 is the paper's form.
    """

    def __init__(self, channels: int, stride: int) -> None:
        super().__init__()
        self.pool = pooling(stride)
        self.query_key_value = generator(channels, 3 * (channels // REDUCTION))
        self.embed = residual_embedding(channels // REDUCTION, channels)

    def attend(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """The attention ``(B, 1, h, w)``, which sums to 1, and the values ``(B, C/8, h, w)``."""
        # In float32: half precision cannot hold weights of one part in 262,144.
        query, key, value = self.query_key_value(self.pool(features)).float().chunk(3, dim=1)
        scores = (key * query.mean(dim=(2, 3), keepdim=True)).sum(dim=1, keepdim=True)
        return scores.flatten(2).softmax(dim=2).reshape(scores.shape), value

    def forward(self, features: Tensor) -> Tensor:
        attention, value = self.attend(features)
        context = (value * attention).sum(dim=(2, 3), keepdim=True)
        return features + self.embed(context.to(features.dtype))


def global_block_of_kind(kind: str, channels: int, stride: int) -> nn.Module:
    if kind == "gtb":
        return GlobalTransformerBlock(channels, stride)
    if kind == "se":
        return SEModule(channels)
    if kind == "cbam":
        return CbamModule(channels, rd_ratio=1 / REDUCTION)
    if kind == "gc":  # GCNet adds its context, where timm's default multiplies.
        return GlobalContext(channels, fuse_add=True, fuse_scale=False)
    return nn.Identity()
