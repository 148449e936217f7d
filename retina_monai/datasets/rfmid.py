"""RFMiD 2.0: findings for whole photographs (Panchal et al., Data 8(2):29, 2023)."""

import csv
from pathlib import Path

from retina_monai.datasets.record import Record
from retina_monai.datasets.splits import SPLIT_NAMES
from retina_monai.errors import InputError
from retina_monai.tasks.lesions import LESIONS

_NORMAL = "WNL"
#: The rest of the set was squashed to 512 x 512, which hides the small lesions.
_LEAST_WIDTH = 1024


def read_rfmid(folder: Path) -> list[Record]:
    """A normal eye has no lesions and grade 0. The lesions of the others are unlabelled."""
    table = folder / "findings.csv"
    if not table.is_file() or not (folder / "images").is_dir():
        return []
    try:
        rows = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
        return [_record(folder, row) for row in rows if int(row["width"]) >= _LEAST_WIDTH]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"'{table}' is not RFMiD2's table, which is UTF-8 text with commas between the columns "
            f"image, split, width and findings ({type(error).__name__}: {error})."
        ) from None


def _record(folder: Path, row: dict[str, str]) -> Record:
    image, is_normal = folder / "images" / row["image"], row["findings"].strip() == _NORMAL
    return Record(
        name=image.stem,
        # Each has a camera of its own, so a training may want to weight them apart.
        source="RFMiD2_normal" if is_normal else "RFMiD2_diseased",
        split=SPLIT_NAMES[row["split"]],
        image=image,
        masks=dict.fromkeys(LESIONS) if is_normal else {},
        grade=0 if is_normal else None,
    )
