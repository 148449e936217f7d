import pytest
import torch
from layouts import write_chase, write_idrid
from monai.bundle import ConfigParser

from retina_monai.shipped import bundle_folder
from retina_monai.study.catalogue import STUDIES
from retina_monai.study.protocol import Protocol
from retina_monai.training import DiceBCELoss, RegularisedVesselLoss, TwoBranchLoss
from retina_monai.training.regularisers import thin_vessels

VARIANTS = {
    (study.bundle, row.overlay): (study, row) for study in STUDIES.values() for row in study.rows
}
TINY = {
    "diameter": 96,
    "crop_size": 64,
    "epochs": 1,
    "steps_per_epoch": 1,
    "batch_size": 2,
    "accumulation_steps": 1,
    "mixed_precision": False,
    "pretrained": False,
    "train::handlers": [],
}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("data")
    write_idrid(root / "IDRiD")
    for name in ("CHASE_DB1", "HRF"):
        write_chase(root / name)
    return root


def test_every_overlay_is_a_row_and_no_two_rows_of_a_table_are_alike(data):
    files = {
        (bundle, path.stem)
        for bundle in ("rtnet", "pcat")
        for path in (bundle_folder(bundle) / "configs/ablations").iterdir()
    }
    assert files == set(VARIANTS)
    for study in STUDIES.values():
        protocol = Protocol(study, data, "compact", None, None)
        distinct = {repr((protocol.conditions(row), row.trained_on)) for row in study.rows}
        assert len(distinct) == len(study.rows)


@pytest.mark.parametrize("recipe", ["compact", "paper"])
@pytest.mark.parametrize(("bundle", "overlay"), VARIANTS)
def test_every_variant_takes_a_training_step(bundle, overlay, recipe, data):
    study, row = VARIANTS[bundle, overlay]
    protocol = Protocol(study, data, recipe, None, None)
    parser = ConfigParser(ConfigParser.load_config_files(protocol.config_files(row)))
    parser.update({**TINY, "dataset_dir": str(protocol.training_folder(row))})
    if bundle == "rtnet" and study is not STUDIES["rtnet-encoders"]:
        parser["encoder"] = "test_resnet"
    if "width" in parser["network_def"]:
        parser["network_def::width"] = 32
    torch.manual_seed(0)
    trainer = parser.get_parsed_content("train::trainer")
    weights = list(trainer.network.parameters())
    before = weights[0].detach().clone()
    trainer.run()
    assert trainer.state.iteration == 1
    assert trainer.state.output["loss"].isfinite()
    assert all(weight.isfinite().all() for weight in weights)
    assert not torch.equal(weights[0], before)


def trunk_and_twig():
    """Labels of no lesion, a vessel 10 pixels wide and one 2 pixels wide."""
    label = torch.zeros(1, 2, 48, 48)
    label[:, 1, :, 5:15] = label[:, 1, :, 30:32] = 1
    return label


def added_by(logits, label, **terms):
    plain = TwoBranchLoss(DiceBCELoss(), DiceBCELoss(), weight=0.1)
    return float(RegularisedVesselLoss(plain, **terms)(logits, label) - plain(logits, label)) / 0.1


def test_the_focal_term_sees_thin_vessels_only():
    label = trunk_and_twig()
    assert thin_vessels(label[:, 1:], 2)[0, 0].any(dim=0).nonzero().flatten().tolist() == [30, 31]
    unsure_trunk, unsure_twig = (40 * label - 20 for _ in range(2))
    unsure_trunk[:, 1, :, 5:15] = unsure_twig[:, 1, :, 30:32] = 0
    assert added_by(unsure_trunk, label, thin=1) == pytest.approx(0, abs=1e-5)
    # At one half the focal loss is log(2) / 4, on two of the six columns on and beside the twig.
    assert added_by(unsure_twig, label, thin=1) == pytest.approx(0.6931 / 4 / 3, abs=1e-4)


def test_the_centre_line_term_minds_a_gap_more_than_a_narrowing():
    label = trunk_and_twig()
    broken, narrowed = (40 * label - 20 for _ in range(2))
    broken[:, 1, 20:30, 5:15] = narrowed[:, 1, :, 5:7] = narrowed[:, 1, :, 13:15] = -20
    assert added_by(narrowed, label, centre_line=1) == pytest.approx(0, abs=1e-3)
    assert added_by(broken, label, centre_line=1) > 0.05


def test_unlabelled_vessels_add_nothing():
    label = trunk_and_twig()
    label[:, 1] = -1
    assert added_by(torch.zeros_like(label), label, thin=1, centre_line=1) == 0
