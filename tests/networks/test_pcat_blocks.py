"""PCAT-UNet's blocks against their equations, written with loops."""

from itertools import product

import pytest
import torch
from torch.nn.functional import conv2d, layer_norm
from torch.testing import assert_close

from retina_monai.networks import PCATUNet
from retina_monai.networks.head import SubPixelLogits
from retina_monai.networks.pcat.attention import CrossPatchAttention, InnerPatchAttention
from retina_monai.networks.pcat.block import PCATBlock
from retina_monai.networks.pcat.drop_block import DropBlock
from retina_monai.networks.pcat.grouping import GroupingAttention
from retina_monai.networks.pcat.side_outputs import SideOutputs


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def naive_attention(layers, grid, bias=None):
    """Equations 5 and 6 on one grid of tokens, (rows, columns, features)."""

    def convolved(conv, tokens):
        return conv(tokens.permute(2, 0, 1)).flatten(1).T

    query = layers.query(grid).flatten(0, 1)
    key = convolved(layers.key_conv, layers.key(grid)).sigmoid()
    value = convolved(layers.value_conv, layers.value(grid))
    heads = []
    for head in range(layers.heads):
        q, k, v = (each.chunk(layers.heads, dim=1)[head] for each in (query, key, value))
        scores = q @ k.T / q.shape[1] ** 0.5 + (0 if bias is None else bias[head])
        heads.append(scores.softmax(dim=1) @ v + v)
    return layers.project(torch.cat(heads, dim=1)).reshape(grid.shape)


def patch(row, column):
    return slice(8 * row, 8 * row + 8), slice(8 * column, 8 * column + 8)


@pytest.mark.parametrize("rows, columns", [(2, 3), (9, 8)], ids=["plain", "fused"])
def test_cross_patch_attention_is_among_the_patches_of_each_channel(rows, columns):
    module, x = CrossPatchAttention(), 4 * torch.randn(2, 8 * rows, 8 * columns, 3)
    cells = list(product(range(rows), range(columns)))
    expected = torch.empty_like(x)
    for image, channel in product(range(2), range(3)):
        tokens = torch.stack([x[image, :, :, channel][patch(*cell)].flatten() for cell in cells])
        attended = naive_attention(module.attention, tokens.reshape(rows, columns, 64))
        for cell in cells:
            expected[image, :, :, channel][patch(*cell)] = attended[cell].reshape(8, 8)
    assert_close(module(x), expected)


def test_inner_patch_attention_is_among_the_pixels_of_each_patch():
    module, x = InnerPatchAttention(6, heads=2), 4 * torch.randn(2, 16, 24, 6)
    table = module.position_bias.normal_().reshape(2, 15, 15)
    pixels = list(product(range(8), repeat=2))
    bias = torch.stack([table[:, a - c + 7, b - d + 7] for a, b in pixels for c, d in pixels], 1)
    expected = torch.empty_like(x)
    for image, row, column in product(range(2), range(2), range(3)):
        where = patch(row, column)
        expected[image][where] = naive_attention(
            module.attention, x[image][where], bias.reshape(2, 64, 64)
        )
    assert_close(module(x), expected)


def test_block_is_four_pre_norm_residual_steps():
    block, x = PCATBlock(8, heads=2, mlp_ratio=2), torch.randn(2, 8, 16, 24)
    cross, first_mlp, inner, second_mlp = (step[1] for step in block.steps)
    assert isinstance(cross, CrossPatchAttention) and isinstance(inner, InnerPatchAttention)
    y = x.permute(0, 2, 3, 1)
    for step in (cross, first_mlp, inner, second_mlp):
        y = y + step(layer_norm(y, [8]))
    assert_close(block(x), y.permute(0, 3, 1, 2))


@pytest.mark.parametrize(
    "kind, channels, kernels, groups",
    [
        ("fgam", 16, (1, 1, 3, 3), (2, 4, 4, 4)),  # parts of 4 channels cannot have 8 groups
        ("fgam", 32, (1, 1, 3, 3), (2, 4, 8, 8)),
        ("fgam", 128, (1, 1, 3, 3), (2, 4, 8, 8)),
        ("epsa", 64, (3, 5, 7, 9), (1, 4, 8, 16)),
    ],
)
def test_grouping_attention_is_four_grouped_convolutions_and_a_softmax(
    kind, channels, kernels, groups
):
    module, x = GroupingAttention(channels, kind), torch.randn(2, channels, 9, 11) + 1
    part = channels // 4
    shapes = [torch.Size((part, part // g, k, k)) for k, g in zip(kernels, groups, strict=True)]
    weights = module.convolve.weight.split([shape.numel() for shape in shapes])
    parts = [
        conv2d(x.chunk(4, dim=1)[i], weights[i].view(shapes[i]), padding="same", groups=groups[i])
        for i in range(4)
    ]
    shares = torch.stack([module.excite(each.mean(dim=(2, 3))) for each in parts]).softmax(dim=0)
    expected = torch.cat([parts[i] * shares[i, :, :, None, None] for i in range(4)], dim=1)
    assert_close(module(x), expected)


@pytest.mark.parametrize("keep, size", [(0.9, 7), (0.75, 5)])
def test_drop_block_drops_whole_squares_at_the_given_rate(keep, size):
    drop, x = DropBlock(keep, size), torch.ones(4, 64, 40, 48)
    y = drop(x)
    dropped = (y == 0).float()
    assert dropped.mean().item() == pytest.approx(1 - keep, abs=0.01)
    assert y.mean().item() == pytest.approx(1, abs=0.02)
    # Away from the border, the dropped features are a union of squares: opening keeps them all.
    square = torch.ones(1, 1, size, size)
    planes = dropped[0, :, None]
    opened = conv2d((conv2d(planes, square) == size**2).float(), square, padding=size - 1) > 0
    assert torch.equal(opened[..., size:-size, size:-size], planes[..., size:-size, size:-size] > 0)
    assert drop.eval()(x) is x


def test_sub_pixel_logits_land_on_their_own_pixels():
    head, x = SubPixelLogits(5, classes=3, scale=2, prior=0.1), torch.randn(1, 5, 3, 4)
    assert_close(head(0 * x).sigmoid(), torch.full((1, 3, 6, 8), 0.1))
    weight = head.weight.normal_().reshape(3, 2, 2, 5)
    for row, column in product(range(2), repeat=2):
        expected = torch.einsum("kc,bchw->bkhw", weight[:, row, column], x) + head.bias[0]
        assert_close(head(x)[:, :, row::2, column::2], expected)


def test_the_first_output_is_the_fusion_of_the_others():
    outputs = SideOutputs([4, 8], stride=2, keep=1).eval()
    outputs.weight.copy_(torch.tensor([0.5, -2.0]))
    outputs.bias.fill_(3)
    logits = outputs([torch.randn(2, 4, 8, 12), torch.randn(2, 8, 4, 6)])
    assert logits.shape == (2, 3, 16, 24)
    assert_close(logits[:, 0], 0.5 * logits[:, 1] - 2 * logits[:, 2] + 3)


def test_the_defaults_have_the_papers_layers():
    network = PCATUNet()
    assert len(network.branch.levels) == 5
    assert len(network.reducers) == 1 + 3  # the embedding, and three merging layers
    assert len(network.decoder) == 4
    drops = {(m.block_size, m.keep) for m in network.modules() if isinstance(m, DropBlock)}
    assert drops == {(7, 0.9), (5, 0.75)}
    assert network.reducers[0](torch.zeros(1, 3, 64, 64)).shape == (1, 64, 32, 32)
