"""The papers' own figures, and when they may stand beside ours."""

from statistics import mean

from retina_monai.evaluation.selection import DataSet
from retina_monai.evaluation.tables import Table
from retina_monai.model_spec import ModelSpec
from retina_monai.tasks.lesions import LESIONS

#: Title of a table, to row, to column, to figure.
Published = dict[str, dict[str, dict[str, float]]]

TEST_SPLIT_SIZES = {"IDRiD": 27, "DDR": 225, "DRIVE": 20, "STARE": 4, "CHASE_DB1": 8}


def _lesions(auc_pr: tuple[float, ...], auc_roc: tuple[float, ...]) -> Published:
    rows = zip((*LESIONS, "mean"), (*auc_pr, mean(auc_pr)), (*auc_roc, mean(auc_roc)), strict=True)
    return {"ranking": {name: {"auc_pr": pr, "auc_roc": roc} for name, pr, roc in rows}}


def _vessels(auc_roc: float, **masks: float) -> Published:
    return {"ranking": {"vessels": {"auc_roc": auc_roc}}, "masks": {"vessels": masks}}


PUBLISHED = {
    # RTNet's Tables 1 and 2.
    ("rtnet", "IDRiD"): _lesions(
        (0.9024, 0.6880, 0.4897, 0.7502), (0.9980, 0.9731, 0.9952, 0.9938)
    ),
    ("rtnet", "DDR"): _lesions((0.5671, 0.3656, 0.1176, 0.2943), (0.9751, 0.9321, 0.9452, 0.8845)),
    # PCAT-UNet's text. CHASE_DB1's sensitivity is the abstract's; later it is 0.8483.
    ("pcat", "DRIVE"): _vessels(0.9872, sensitivity=0.8576, specificity=0.9932, accuracy=0.9622),
    ("pcat", "STARE"): _vessels(0.9953, dice=0.8836, sensitivity=0.8703, accuracy=0.9796),
    ("pcat", "CHASE_DB1"): _vessels(
        0.9925, dice=0.8273, sensitivity=0.8493, specificity=0.9966, accuracy=0.9812
    ),
}


def beside_paper(tables: dict[str, Table], spec: ModelSpec, data: DataSet) -> dict[str, Table]:
    """``tables`` with the paper's row under ours, for real weights on its whole test split."""
    source = data.records[0].source
    if spec.demo or data.split != "test" or len(data.records) != TEST_SPLIT_SIZES.get(source):
        return tables
    published = PUBLISHED.get((spec.name, source), {})
    merged: dict[str, Table] = {title: {} for title in tables}
    for title, table in tables.items():
        for name, row in table.items():
            merged[title][name] = row
            if name in published.get(title, {}):
                merged[title][f"{name}, paper"] = {**published[title][name]}
    return merged
