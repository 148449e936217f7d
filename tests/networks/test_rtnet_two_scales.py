"""RTNet on the halved image, with a detail branch at full size."""

import pytest
import torch
from torch.nn.functional import avg_pool2d, interpolate
from torch.testing import assert_close

from retina_monai.errors import InputError
from retina_monai.inference.picture_network import load_weights
from retina_monai.networks import RTNet
from retina_monai.networks.rtnet.attention_maps import attention_maps
from retina_monai.networks.rtnet.detail_branch import bilinear_cells
from retina_monai.training import place

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def tiny(**arguments):
    shape = {"encoder_stride": 8, "decoder_widths": [8], "output_stride": 2, "relation_stride": 2}
    network = RTNet(encoder="test_resnet", **shape | arguments).eval()
    for parameter in network.relation.parameters():
        parameter.normal_(std=0.2)
    return network


def saved(network, folder):
    torch.save(network.state_dict(), folder / "model.pt")
    return folder / "model.pt"


def test_grown_from_one_scale_it_starts_as_that_network_on_the_halved_image(tmp_path):
    one, image = tiny(), torch.randn(2, 3, 48, 80)
    two = place(tiny(two_scales=True), CPU, str(saved(one, tmp_path)))
    halved = avg_pool2d(image, 2)
    assert_close(two(image), interpolate(one(halved), scale_factor=2, mode="bilinear"))
    assert_close(two.detail.encoder(image), one.encoder(image)[:2])

    large, small = attention_maps(two, image[0], 61, 19), attention_maps(one, halved[0], 30, 9)
    assert_close({name: each[::2, ::2] for name, each in large.items()}, small)


def test_a_trained_detail_branch_is_kept(tmp_path):
    trained, image = tiny(two_scales=True), torch.randn(1, 3, 32, 32)
    trained.detail.correction.weight.normal_()
    loaded = place(tiny(two_scales=True), CPU, str(saved(trained, tmp_path)))
    assert_close(loaded(image), trained(image))


def test_only_a_training_may_add_the_branch_and_nothing_may_drop_it(tmp_path):
    with pytest.raises(InputError, match=r"do not fit.*Missing"):
        load_weights(tiny(two_scales=True), saved(tiny(), tmp_path))
    with pytest.raises(InputError, match=r"do not fit.*Unexpected"):
        place(tiny(), CPU, str(saved(tiny(two_scales=True), tmp_path)))


def test_the_branch_sees_what_halving_erases():
    network, plain = tiny(two_scales=True), torch.zeros(1, 3, 32, 32)
    checked = plain.clone()
    checked[..., 8, 8:10] = torch.tensor([5.0, -5.0])
    assert torch.equal(network(checked), network(plain))
    network.detail.correction.weight.normal_()
    assert not torch.equal(network(checked), network(plain))


@pytest.mark.filterwarnings("ignore:`torch.jit")
def test_torchscript_gives_the_same_logits():
    network, image = tiny(two_scales=True), torch.randn(1, 3, 40, 70)
    network.detail.correction.weight.normal_()
    assert_close(torch.jit.script(network)(image), network(image))


def test_a_decoder_that_ends_at_full_size_is_refused():
    with pytest.raises(InputError, match="two_scales needs an output_stride of 2, not 1"):
        tiny(two_scales=True, output_stride=1, decoder_widths=[8, 8])


def test_upsampling_by_convolution_is_bilinear():
    logits = torch.randn(2, 5, 7, 9, generator=torch.Generator().manual_seed(0))
    expected = interpolate(logits, scale_factor=2.0, mode="bilinear")
    assert_close(torch.pixel_shuffle(bilinear_cells(logits), 2), expected)
