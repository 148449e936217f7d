"""The papers' tables: their rows, and what the papers report for each."""

from dataclasses import dataclass, field

from retina_monai.evaluation.published import PUBLISHED
from retina_monai.tasks.lesions import LESIONS
from retina_monai.tasks.vessels import VESSELS

#: Scores by the name of their column, such as ``ex_auc_pr``.
Figures = dict[str, float]

LESION_COLUMNS = tuple(f"{name}_auc_pr" for name in ("mean", *LESIONS))
VESSEL_COLUMNS = tuple(
    f"{VESSELS}_{score}"
    for score in ("dice", "auc_roc", "sensitivity", "specificity", "accuracy", "cl_dice")
)


@dataclass(frozen=True)
class Row:
    """One variant.

    Attributes:
        overlay: a file in the bundle's ``configs/ablations``, without its extension.
        paper: the paper's figures, by data set.
        trained_on: which data set to learn from, in a study that has several.
    """

    overlay: str
    paper: dict[str, Figures] = field(default_factory=dict)
    trained_on: str | None = None

    @property
    def name(self) -> str:
        return f"{self.overlay}_{self.trained_on}".lower() if self.trained_on else self.overlay


@dataclass(frozen=True)
class Study:
    """A table. Each row is scored on all ``data_sets``, and compared on the first column."""

    title: str
    bundle: str
    data_sets: tuple[str, ...]
    columns: tuple[str, ...]
    rows: tuple[Row, ...]


def _rtnet(title: str, **rows: tuple[float, ...]) -> Study:
    """From the paper's AUC-PR of EX, HE, MA and SE on IDRiD."""
    variants = (
        Row(name, {"IDRiD": dict(zip(LESION_COLUMNS, (sum(areas) / 4, *areas), strict=True))})
        for name, areas in rows.items()
    )
    return Study(title, "rtnet", ("IDRiD",), LESION_COLUMNS, tuple(variants))


def _published(bundle: str, data_set: str) -> Figures:
    return {
        f"{name}_{score}": value
        for table in PUBLISHED[bundle, data_set].values()
        for name, row in table.items()
        for score, value in row.items()
    }


def _pcat(title: str, *rows: Row, data_sets: tuple[str, ...] = ("CHASE_DB1",)) -> Study:
    return Study(title, "pcat", data_sets, VESSEL_COLUMNS, rows)


_FULL = tuple(_published("rtnet", "IDRiD")[column] for column in LESION_COLUMNS[1:])
_NO_CLAHE = (0.8025, 0.6031, 0.3912, 0.5478)
# These two are Table 5's. Table 6 swaps their MA scores.
_BASELINE = (0.8593, 0.6284, 0.4279, 0.5766)
_GTB = (0.8659, 0.6570, 0.4071, 0.5968)
# PCAT-UNet's text quotes no other row of its ablations.
_DROPBLOCK = Row(
    "dropblock", {name: _published("pcat", name) for bundle, name in PUBLISHED if bundle == "pcat"}
)
_VESSEL_SETS = ("CHASE_DB1", "HRF")

STUDIES = {
    "rtnet-core": _rtnet(
        "RTNet: CLAHE and the two blocks (from Tables 5 and 6)",
        baseline=_BASELINE,
        no_clahe=_NO_CLAHE,
        gtb=_GTB,
        full=_FULL,
    ),
    "rtnet-encoders": _rtnet(
        "RTNet: encoders (Table 3)",
        resnet34=(0.8778, 0.6764, 0.4659, 0.7407),
        resnet50=(0.8858, 0.6874, 0.4692, 0.7475),
        xception=(0.8924, 0.6806, 0.4851, 0.7424),
        vgg19_bn=(0.8821, 0.6832, 0.4789, 0.7423),
        densenet161=_FULL,
    ),
    "rtnet-regularisers": _rtnet(
        "RTNet: vessel regularisers (Table 4)",
        full=_FULL,
        thin=(0.8975, 0.6845, 0.4899, 0.7432),
        centre_line=(0.8912, 0.6891, 0.4901, 0.7435),
        thin_centre_line=(0.8923, 0.6808, 0.4895, 0.7426),
    ),
    "rtnet-attention": _rtnet(
        "RTNet: rivals of the global block (Table 5)",
        baseline=_BASELINE,
        no_clahe=_NO_CLAHE,
        se=(0.8653, 0.6408, 0.3861, 0.5683),
        cbam=(0.8606, 0.6470, 0.3979, 0.5525),
        gc=(0.8633, 0.6406, 0.4031, 0.5540),
        gtb=_GTB,
    ),
    "rtnet-components": _rtnet(
        "RTNet: components (Table 6)",
        baseline=(0.8593, 0.6284, 0.4071, 0.5766),
        gtb=(0.8659, 0.6570, 0.4279, 0.5968),
        concat=(0.8672, 0.6756, 0.4294, 0.6663),
        cross=(0.8682, 0.6818, 0.4847, 0.7463),
        self=(0.8862, 0.6846, 0.4663, 0.7422),
        full=_FULL,
    ),
    "generalisation": _pcat(
        "From one data set to another (after RTNet's Table 7)",
        *(Row(name, trained_on=data) for data in _VESSEL_SETS for name in ("unet", "dropblock")),
        data_sets=_VESSEL_SETS,
    ),
    "pcat-components": _pcat(
        "PCAT-UNet: components, with their size and time (Tables 5 to 8)",
        Row("transformer"),
        Row("fgam"),
        Row("branch"),
        _DROPBLOCK,
    ),
    "pcat-epsa": _pcat("PCAT-UNet: EPSA in place of FGAM (Table 9)", _DROPBLOCK, Row("epsa")),
}
