"""DeepDRiD: graders' judgements of quality (Liu et al., Patterns 3(6):100512, 2022)."""

import csv
from pathlib import Path

from retina_monai.datasets.record import Record
from retina_monai.datasets.splits import SPLIT_NAMES
from retina_monai.errors import InputError

#: Of the graders' 1 to 10. At 4 few lesions can be made out, and from 8 most can.
_MURKY, _CLEAR = 4, 8


def read_deepdrid(folder: Path) -> list[Record]:
    table = folder / "quality.csv"
    if not table.is_file() or not (folder / "images").is_dir():
        return []
    try:
        rows = csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines())
        return [_record(folder, row) for row in rows]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"'{table}' is not DeepDRiD's table, which is UTF-8 text with commas between the "
            f"columns image, split, gradable and clarity ({type(error).__name__}: {error})."
        ) from None


def _record(folder: Path, row: dict[str, str]) -> Record:
    image, clarity = folder / "images" / row["image"], int(row["clarity"])
    scores = {"gradable": float(("0", "1").index(row["gradable"]))}
    if scores["gradable"] and clarity >= _CLEAR:
        scores["clear"] = 1.0
    elif not scores["gradable"] and clarity <= _MURKY:
        scores["clear"] = clarity / 20
    return Record(image.stem, "DeepDRiD", SPLIT_NAMES[row["split"]], image, scores=scores)
