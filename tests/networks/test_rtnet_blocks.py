"""RTNet's blocks against equations 1 to 7, written with plain matrices."""

import pytest
import torch
from torch.nn.functional import avg_pool2d, conv2d, interpolate
from torch.testing import assert_close

from retina_monai.errors import InputError
from retina_monai.networks import RTNet
from retina_monai.networks.decoder import LightStage
from retina_monai.networks.rtnet.attention_maps import attention_maps
from retina_monai.networks.rtnet.global_block import GlobalTransformerBlock
from retina_monai.networks.rtnet.relation_block import RelationBlock
from retina_monai.networks.rtnet.segmentation_head import SegmentationHead


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def randomised(module):
    for parameter in module.parameters():
        parameter.normal_(std=0.2)
    return module


def generate(weight, features):
    """A 3x3 convolution of one image, reshaped to (channels, positions)."""
    return conv2d(features, weight, padding=1).flatten(1)


@pytest.mark.parametrize("stride", [1, 2])
def test_global_block_follows_equations_1_to_3(stride):
    block, batch = randomised(GlobalTransformerBlock(32, stride)), torch.randn(2, 32, 6, 10)
    for features, output in zip(batch, block(batch), strict=True):
        pooled = avg_pool2d(features, stride)
        q, k, v = (generate(weight, pooled) for weight in block.query_key_value.weight.chunk(3))
        assert len(q) == 32 // 8
        context = v @ (k.T @ q.mean(dim=1, keepdim=True)).softmax(dim=0)
        assert_close(output, block.embed(context[:, :, None]) + features)


def naive_attention(head, target, source):
    """Equation 4 and its softmax: a row for each key, a column for each query."""
    key = generate(head.key_value.weight.chunk(2)[0], source)
    return (key.T @ generate(head.query.weight, target)).softmax(dim=0)


def naive_residual(head, target, source):
    value = generate(head.key_value.weight.chunk(2)[1], source)
    gathered = value @ naive_attention(head, target, source)
    return head.embed(gathered.reshape(-1, *target.shape[1:]))


@pytest.mark.parametrize("form", ["coarse", "pooled_keys"])
@pytest.mark.parametrize("stride", [1, 2])
def test_relation_block_follows_equations_4_to_7(stride, form):
    block = randomised(RelationBlock("both", 8, 4, stride, form))
    lesions, vessels = torch.randn(2, 2, 8, 6, 10)
    output = torch.cat(block(lesions, vessels), dim=1)
    for image in range(2):
        target = avg_pool2d(lesions[image], stride if form == "coarse" else 1)
        residuals = [
            naive_residual(block.self_head, target, avg_pool2d(lesions[image], stride)),
            naive_residual(block.cross_head, target, avg_pool2d(vessels[image], stride)),
        ]
        enlarged = interpolate(torch.stack(residuals), (6, 10), mode="bilinear")
        assert_close(output[image], (enlarged + lesions[image]).flatten(0, 1))


@pytest.mark.parametrize(
    "kind, parts, uses_vessels",
    [("self", 1, False), ("cross", 1, True), ("concat", 2, True), ("none", 1, False)],
)
def test_relation_ablations(kind, parts, uses_vessels):
    block = randomised(RelationBlock(kind, 8, 4, 1, "coarse"))
    lesions, vessels = torch.randn(2, 1, 8, 4, 6)
    output = torch.cat(block(lesions, vessels), dim=1)
    assert output.shape[1] == 8 * parts
    assert torch.equal(output, torch.cat(block(lesions, -vessels), dim=1)) != uses_vessels


def test_attention_blocks_start_as_the_identity():
    x = torch.randn(1, 8, 4, 6)
    assert torch.equal(GlobalTransformerBlock(8, 1)(x), x)
    assert all(torch.equal(part, x) for part in RelationBlock("both", 8, 4, 2, "coarse")(x, -x))


def test_head_is_a_norm_and_a_convolution_of_the_concatenation():
    head, parts = randomised(SegmentationHead(2, 8, 4, 2, 0.01)), list(torch.randn(2, 3, 8, 4, 6))
    norm = torch.nn.BatchNorm2d(16)
    norm.weight.copy_(torch.cat([each.weight for each in head.norms]))
    norm.bias.copy_(torch.cat([each.bias for each in head.norms]))
    assert_close(head(parts), head.logits(norm(torch.cat(parts, dim=1))))


def test_light_stage_is_a_1x1_convolution_of_the_concatenation():
    stage, x, skip = LightStage(6, 5, 4), torch.randn(2, 6, 3, 4), torch.randn(2, 5, 6, 8)
    weight = torch.cat([stage.enlarge[0].weight, stage.lateral.weight], dim=1)
    joined = torch.cat([interpolate(x, scale_factor=2), skip], dim=1)
    assert_close(stage(x, skip), stage.mix(conv2d(joined, weight)))


def tiny(**arguments):
    shape = {"encoder_stride": 8, "decoder_widths": [8], "output_stride": 2, "relation_stride": 2}
    return RTNet(encoder="test_resnet", **shape, **arguments).eval()


@pytest.mark.parametrize("form, cell", [("coarse", 4), ("pooled_keys", 2)])
def test_attention_maps_are_those_of_the_chosen_point(form, cell):
    network, image = tiny(relation_form=form), 20 * torch.randn(3, 21, 38)  # padded to 24 x 40
    randomised(network.relation)
    seen = {}
    heads = {"self": network.relation.self_head, "cross": network.relation.cross_head}
    for head in heads.values():
        head.register_forward_pre_hook(seen.__setitem__)
    network(image[None])

    maps = attention_maps(network, image, x=30, y=9)
    assert {name: each.shape for name, each in maps.items()} == dict.fromkeys(
        ["global", "self", "cross"], (21, 38)
    )
    for name, head in heads.items():
        weights = naive_attention(head, *(each[0] for each in seen[head]))
        expected = weights.reshape(6, 10, 24 // cell, 40 // cell)[:, :, 9 // cell, 30 // cell]
        assert_close(maps[name][::4, ::4], expected)


def test_attention_maps_of_other_variants_and_of_a_point_outside():
    network, image = tiny(global_block="cbam", relation="none"), torch.randn(3, 16, 24)
    maps = attention_maps(network, image, 0, 0)
    assert list(maps) == ["global"]
    features = network.shared_features(image[None])
    expected = network.lesion_global.channel(features) * maps["global"][::2, ::2]
    assert_close(network.lesion_global(features), expected)
    with pytest.raises(InputError, match=r"\(24, 3\) is outside"):
        attention_maps(network, image, 24, 3)
