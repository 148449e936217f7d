"""The relation transformer block (RTB) of section 3.3, and its ablations in Table 6."""

from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from retina_monai.networks.rtnet.embedding import generator, pooling, residual_embedding

RELATIONS = ("both", "self", "cross", "concat", "none")
RELATION_FORMS = ("coarse", "pooled_keys")


class RelationHead(nn.Module):
    """``W V softmax(K'Q)``, with no 1/sqrt(d): equations 4 and 5, and the residual of 6."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.query = generator(channels, width)
        self.key_value = generator(channels, 2 * width)
        self.embed = residual_embedding(width, channels)

    def forward(self, target: Tensor, source: Tensor) -> Tensor:
        """What each position of ``target`` gathers from all of ``source``."""
        query = self.query(target)
        key, value = self.key_value(source).chunk(2, dim=1)
        gathered = scaled_dot_product_attention(
            _tokens(query), _tokens(key), _tokens(value), scale=1.0
        )
        batch, width, rows, columns = query.shape
        return self.embed(gathered.reshape(batch, rows, columns, width).permute(0, 3, 1, 2))

    def attention(self, target: Tensor, source: Tensor, row: int, column: int) -> Tensor:
        """The weights ``(B, h, w)`` that one position of ``target`` gives to ``source``."""
        query = self.query(target)[:, :, row, column, None, None]
        scores = (self.key_value(source).chunk(2, dim=1)[0] * query).sum(dim=1)
        return scores.flatten(1).softmax(dim=1).reshape(scores.shape)


def _tokens(features: Tensor) -> Tensor:
    """``(B, 1, positions, C)``, contiguous: the shape that the fused kernels need."""
    return features.flatten(2).transpose(1, 2).unsqueeze(1).contiguous()


class RelationBlock(nn.Module):
    """Self-attention among the lesion features, and their cross-attention to the vessel features.

    Returns the ``parts`` tensors of equation 7's concatenation, which the head never needs whole.

    The scores grow with the square of the area, so keys and values are pooled by ``stride``; 1 is
    the paper's block. The form "coarse" pools the queries too, and enlarges the residual;
    "pooled_keys" keeps a query for every position.
    """

    def __init__(self, kind: str, channels: int, width: int, stride: int, form: str) -> None:
        super().__init__()
        self.kind = kind
        self.parts = 2 if kind in ("both", "concat") else 1
        self.coarse = form == "coarse" and stride > 1
        self.pool = pooling(stride)
        self.enlarge = (
            nn.Upsample(scale_factor=stride, mode="bilinear") if self.coarse else nn.Identity()
        )
        self.self_head = RelationHead(channels, width) if kind in ("both", "self") else None
        self.cross_head = RelationHead(channels, width) if kind in ("both", "cross") else None

    def forward(self, lesions: Tensor, vessels: Tensor) -> list[Tensor]:
        if self.kind == "none":
            return [lesions]
        if self.kind == "concat":
            return [lesions, vessels]
        pooled = self.pool(lesions)
        target = pooled if self.coarse else lesions
        residuals = []
        if self.self_head is not None:
            residuals.append(self.self_head(target, pooled))
        if self.cross_head is not None:
            residuals.append(self.cross_head(target, self.pool(vessels)))
        return [lesions + self.enlarge(residual) for residual in residuals]
