"""What every network, and every variant in the papers' ablations, must do."""

import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d, pad
from torch.testing import assert_close

from retina_monai.errors import InputError
from retina_monai.inference.openvino_graph import CORE
from retina_monai.networks import EncoderUNet, PCATUNet, RTNet, SubPixelUNet

TINY = {
    EncoderUNet: {"encoder": "test_resnet", "decoder_widths": [16, 16]},
    PCATUNet: {"width": 16, "depths": [1, 1], "heads": 2, "mlp_ratio": 1, "enlargement": 1},
    RTNet: {
        "encoder": "test_resnet",
        "encoder_stride": 16,
        "decoder": "light",
        "decoder_widths": [16, 16],
        "output_stride": 2,
        "global_stride": 2,
        "relation_stride": 4,
    },
    SubPixelUNet: {"widths": [16, 16, 16]},
}
NO_DROP_BLOCK = {"grouping_keep": 1, "side_keep": 1}
PAPERS_UNET = {
    "encoder_stride": 32,
    "decoder": "unet",
    "decoder_widths": [8] * 4,
    "output_stride": 1,
}
TABLE_3 = ("resnet34", "resnet50", "legacy_xception", "vgg19_bn", "densenet161")

# The network, the arguments that differ from TINY, and the number of output channels.
VARIANTS = [
    (EncoderUNet, {}, 2),
    (PCATUNet, {}, 3),
    (PCATUNet, {"enlargement": 2, "depths": [1, 0, 1]}, 4),
    (PCATUNet, {"depths": [0], "skip_kernel": 3}, 2),
    (PCATUNet, {"resampling_grouping": False, "convolution_branch": False, **NO_DROP_BLOCK}, 3),
    (PCATUNet, {"convolution_branch": False, **NO_DROP_BLOCK}, 3),
    (PCATUNet, NO_DROP_BLOCK, 3),
    (PCATUNet, {"grouping": "epsa"}, 3),
    (SubPixelUNet, {}, 1),
    (SubPixelUNet, {"classes": 3, "widths": [8]}, 3),
    (RTNet, {}, 5),
    (RTNet, {"lesions": 2, "output_stride": 1, "decoder_widths": [8, 8, 8]}, 3),
    (RTNet, {"global_stride": 1, "relation_stride": 1}, 5),
    (RTNet, {"two_scales": True}, 5),
    (RTNet, {"relation_form": "pooled_keys"}, 5),
    *((RTNet, {"relation": kind}, 5) for kind in ("self", "cross", "concat", "none")),
    *(
        (RTNet, {"global_block": kind, "relation": "none"}, 5)
        for kind in ("se", "cbam", "gc", "none")
    ),
    *((RTNet, {"encoder": name, **PAPERS_UNET}, 5) for name in TABLE_3),
]


def build(kind, **arguments):
    torch.manual_seed(0)
    return kind(**TINY[kind] | arguments)


def with_attention_awake(kind):
    """A network whose residual embeddings are not zero, so that every block shows in the output."""
    network = build(kind).eval().requires_grad_(False)
    for parameter in network.parameters():
        if not parameter.any():
            parameter.normal_(std=0.1)
    return network


def label(value):
    return getattr(value, "__name__", None) or str(value).replace(" ", "").replace("'", "")


@pytest.mark.parametrize("kind, arguments, channels", VARIANTS, ids=label)
def test_every_variant_trains_on_an_odd_size(kind, arguments, channels):
    network, image = build(kind, **arguments), torch.randn(2, 3, 27, 77)
    target = (torch.rand(2, channels, 27, 77) < 0.2).float()
    optimiser = torch.optim.SGD(network.parameters(), lr=0.01)
    # Each zero weight delays the layers behind it by a step; the detail branch has two in a row.
    for _ in range(3 if arguments.get("two_scales") else 2):
        optimiser.zero_grad()
        logits = network(image)
        binary_cross_entropy_with_logits(logits, target).backward()
        optimiser.step()
    assert logits.shape == target.shape and logits.dtype == torch.float32
    for name, parameter in network.named_parameters():
        assert parameter.grad is not None and parameter.grad.isfinite().all(), name
        assert parameter.grad.any() or name.endswith("bias"), name  # a norm can cancel a bias


@pytest.mark.parametrize("kind", TINY)
def test_an_output_depends_on_neither_batch_nor_layout_nor_who_pads(kind):
    network, images = with_attention_awake(kind), torch.randn(2, 3, 59, 90)
    logits = network(images)
    assert_close(network(images[1:]), logits[1:])
    padded = pad(images, [0, -90 % network.size_multiple, 0, -59 % network.size_multiple])
    assert_close(network(padded)[:, :, :59, :90], logits)
    assert network(images[:, :, :1, :1]).shape[2:] == (1, 1)

    network = network.to(memory_format=torch.channels_last)
    images = images.to(memory_format=torch.channels_last)
    assert_close(network(images), logits)
    with torch.autocast("cpu", torch.bfloat16):
        assert_close(network(images), logits, atol=0.1, rtol=0)


@pytest.mark.parametrize("kind, priors", [(PCATUNet, [0.1] * 3), (RTNet, [0.01] * 4 + [0.1])])
def test_outputs_start_near_the_class_priors(kind, priors):
    start = build(kind)(torch.randn(2, 3, 64, 64)).mean(dim=(0, 2, 3))
    assert_close(start, torch.tensor(priors).logit(), atol=0.7, rtol=0)


@pytest.mark.parametrize("kind", TINY)
def test_it_learns_to_mark_spots_in_unseen_images(kind):
    def spots():
        mask = max_pool2d((torch.rand(4, 1, 32, 32) < 0.015).float(), 3, stride=1, padding=1)
        return 0.3 * torch.randn(4, 3, 32, 32) - 2 * mask, mask

    network, steps = build(kind, **(NO_DROP_BLOCK if kind is PCATUNet else {})), 100
    optimiser = torch.optim.Adam(network.parameters(), lr=0.02)
    # At a constant rate the norms' running statistics lag behind the weights.
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    for _ in range(steps):
        image, mask = spots()
        logits = network(image)
        optimiser.zero_grad()
        binary_cross_entropy_with_logits(logits, mask.expand_as(logits)).backward()
        optimiser.step()
        schedule.step()
    image, mask = spots()
    found = network.eval()(image)[:, :1] > 0
    assert 2 * (found * mask).sum() / (found.sum() + mask.sum()) > 0.9


@pytest.mark.filterwarnings("ignore:`torch.jit", "ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("kind", TINY)
def test_torchscript_gives_the_same_logits(kind):
    network, (example, image) = with_attention_awake(kind), torch.randn(2, 1, 3, 40, 70)
    assert_close(torch.jit.script(network)(image), network(image))
    assert_close(torch.jit.trace(network, example, check_trace=False)(image), network(image))


@pytest.mark.parametrize(
    "kind, sizes", [(PCATUNet, [(64, 128)]), (RTNet, [(64, 128), (96, 32), (45, 70)])]
)
def test_onnx_gives_the_same_logits_in_openvino(kind, sizes, tmp_path):
    network, file = with_attention_awake(kind), tmp_path / "model.onnx"
    free = dict.fromkeys((2, 3), torch.export.Dim.DYNAMIC) if len(sizes) > 1 else None
    example = (torch.randn(1, 3, *sizes[0]),)
    torch.onnx.export(network, example, file, dynamic_shapes=(free,), verbose=False)
    compiled = CORE.compile_model(file, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    for size in sizes:
        image = torch.randn(1, 3, *size)
        logits = torch.from_numpy(compiled(image.numpy())[0])
        assert_close(logits, network(image), atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    "kind, name, value",
    [
        (PCATUNet, "width", 20),
        (PCATUNet, "width", "32"),
        (PCATUNet, "depths", []),
        (PCATUNet, "depths", 3),
        (PCATUNet, "heads", 3),
        (PCATUNet, "enlargement", 3),
        (PCATUNet, "grouping", "psa"),
        (PCATUNet, "convolution_branch", "false"),
        (PCATUNet, "side_keep", 0),
        (PCATUNet, "grouping_keep", "0.9"),
        (RTNet, "lesions", 0),
        (RTNet, "pretrained", "false"),
        (RTNet, "decoder_widths", [8]),
        (RTNet, "channels", 12),
        (RTNet, "global_block", "GTB"),
        (RTNet, "relation", None),
        (RTNet, "relation_stride", 3),
        (RTNet, "two_scales", "true"),
    ],
)
def test_a_bad_argument_is_named_and_quoted(kind, name, value):
    with pytest.raises(InputError) as error:
        build(kind, **{name: value})
    assert name in str(error.value) and repr(value) in str(error.value)
