import pytest
import torch
from torch.nn import functional

from retina_monai.training import (
    DiceBCELoss,
    SideOutputLoss,
    TwoBranchLoss,
    WeightedCrossEntropyLoss,
)

LESION_WEIGHTS, VESSEL_WEIGHTS = [0.001, 0.1, 0.1, 1.0, 0.1], [0.01, 1.0]


def test_rtnets_loss_is_equation_8():
    torch.manual_seed(0)
    five, two = torch.randn(2, 5, 9, 7), torch.randn(2, 2, 9, 7)
    lesions, vessels = torch.randint(5, (2, 9, 7)), torch.randint(2, (2, 9, 7))
    expected = functional.cross_entropy(five, lesions, torch.tensor(LESION_WEIGHTS))
    expected += 0.1 * functional.cross_entropy(two, vessels, torch.tensor(VESSEL_WEIGHTS))

    logits = torch.cat([five[:, 1:] - five[:, :1], two[:, 1:] - two[:, :1]], dim=1)
    label = torch.stack([*(lesions == value for value in range(1, 5)), vessels == 1], dim=1)
    branches = map(WeightedCrossEntropyLoss, (LESION_WEIGHTS, VESSEL_WEIGHTS))
    torch.testing.assert_close(TwoBranchLoss(*branches)(logits, label.float()), expected)


def test_pcats_loss_is_cross_entropy_on_every_output():
    torch.manual_seed(0)
    logits, label = torch.randn(2, 3, 5, 5), torch.rand(2, 1, 5, 5)
    fused, *sides = (
        functional.binary_cross_entropy(output.sigmoid(), label) for output in logits.split(1, 1)
    )
    loss = SideOutputLoss(DiceBCELoss(dice=0))(logits, label)
    torch.testing.assert_close(loss, fused + sum(sides) / 2)


def test_dice_is_zero_for_the_label_itself_and_a_third_for_half_of_it():
    label = torch.tensor([1.0, 1, 0, 0]).view(1, 1, 2, 2)
    half = torch.tensor([1.0, 0, 0, 0]).view(1, 1, 2, 2)
    dice = DiceBCELoss(bce=0, smooth=0)
    assert dice(60 * label - 30, label) == pytest.approx(0, abs=1e-6)
    assert dice(60 * half - 30, label) == pytest.approx(1 / 3)


@pytest.mark.parametrize("loss", [DiceBCELoss(), WeightedCrossEntropyLoss([1, 1, 1])])
def test_an_unlabelled_class_is_not_taught_to_be_absent(loss):
    logits = torch.zeros(2, 2, 3, 3, requires_grad=True)
    label = torch.zeros(2, 2, 3, 3)
    label[0, 1] = -1
    loss(logits, label).backward()
    assert not logits.grad[0, 1].any()
    assert (logits.grad[1, 1] > 0).all()
