"""Encoders from timm, and their weights. Nothing here downloads."""

import pytest
import timm
import torch

from retina_monai.errors import InputError
from retina_monai.networks.rtnet.encoder import Encoder

FAMILIES = ["test_resnet", "test_efficientnet"]  # timm wraps these two in different ways


def saved(name, folder):
    source = timm.create_model(name)
    torch.save(source.state_dict(), folder / "weights.pth")
    return source, folder / "weights.pth"


@pytest.mark.parametrize("name", FAMILIES)
def test_weights_come_from_a_file_and_deeper_layers_are_dropped(name, tmp_path):
    source, file = saved(name, tmp_path)
    encoder = Encoder(name, 2, 16, pretrained=True, weights=file)
    features = encoder(torch.randn(2, 3, 32, 64))
    assert [tuple(each.shape[2:]) for each in features] == [(16, 32), (8, 16), (4, 8), (2, 4)]
    features[-1].sum().backward()
    for key, parameter in encoder.network.named_parameters():
        assert torch.equal(parameter, source.get_parameter(key))
        assert parameter.grad is not None, key


@pytest.mark.parametrize("name, other", [FAMILIES, FAMILIES[::-1]])
def test_weights_of_another_network_are_refused(name, other, tmp_path):
    with pytest.raises(InputError, match=f"do not fit '{name}'"):
        Encoder(name, 2, 16, pretrained=False, weights=saved(other, tmp_path)[1])


def test_missing_and_damaged_files_are_refused(tmp_path):
    file = tmp_path / "weights.pth"
    with pytest.raises(InputError, match="are not a file"):
        Encoder("test_resnet", 2, 16, pretrained=False, weights=file)
    file.write_text("not weights")
    with pytest.raises(InputError, match="do not fit"):
        Encoder("test_resnet", 2, 16, pretrained=False, weights=file)


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(*arguments, **options):
        raise ConnectionError("offline")

    monkeypatch.setattr("timm.models._builder.load_pretrained", offline)
    with pytest.raises(InputError, match=r"--encoder_weights FILE.*--pretrained False"):
        Encoder("test_resnet", 2, 16, pretrained=True, weights=None)
    Encoder("test_resnet", 2, 16, pretrained=False, weights=None)


@pytest.mark.parametrize("name", ["resnet43", "test_resnet.no_such_tag", "test_vit", None])
def test_unusable_encoders_are_refused(name):
    with pytest.raises(InputError, match=repr(name)):
        Encoder(name, 2, 16, pretrained=False, weights=None)
