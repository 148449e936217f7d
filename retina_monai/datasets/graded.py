"""Photographs with a grade and landmarks in ``labels.csv``, such as IDRiD's parts B and C."""

import re
from collections.abc import Iterator
from pathlib import Path

from retina_monai.datasets.mask_names import without_extension
from retina_monai.datasets.record import Record
from retina_monai.datasets.source import own_source
from retina_monai.datasets.splits import SPLIT_NAMES, with_validation
from retina_monai.errors import InputError
from retina_monai.tables import read_table
from retina_monai.tasks.lesions import LESIONS

_COLUMNS = ("image", "dr_grade", "dme_risk", "disc_x", "disc_y", "fovea_x", "fovea_y", "split")


def read_graded(folder: Path) -> list[Record]:
    table = folder / "labels.csv"
    if not table.is_file() or not (folder / "images").is_dir():
        return []
    records: dict[str, Record] = {}
    source = own_source(folder)
    for line, row in _rows(table):
        try:
            record = _record(folder, source, row)
            if records.setdefault(record.name, record) is not record:
                raise ValueError(f"{row['image']!r} is listed twice")
        except ValueError as error:
            raise InputError(f"Line {line} of '{table}': {error}.") from None
    if not records:
        raise InputError(f"'{table}' lists no photographs.")
    return with_validation(list(records.values()))


def _rows(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    table = read_table(path, ["image"])
    # All are asked for, since a misspelt "split" would put test photographs into training.
    if wrong := [column for column in _COLUMNS if table.names.count(column) != 1]:
        raise InputError(f"'{path}' needs one column '{wrong[0]}'; its cells may be blank.")
    return ((line, dict(zip(table.names, cells, strict=True))) for line, cells in table.rows)


def _record(folder: Path, source: str, row: dict[str, str]) -> Record:
    image = folder / "images" / row["image"]
    if not image.is_file():
        raise ValueError(f"the photograph '{image}' does not exist")
    split = SPLIT_NAMES.get(row["split"].lower() or "train")
    if split is None:
        raise ValueError(f"split is {row['split']!r}, not train, validation or test")
    name, grade = without_extension(Path(row["image"])), _grade(row, "dr_grade", highest=4)
    return Record(
        name=name,
        source="IDRiD_graded" if re.fullmatch(r"IDRiD_\d{3}", name) else source,
        split=split,
        image=image,
        masks=dict.fromkeys(LESIONS) if grade == 0 else {},
        grade=grade,
        oedema_risk=_grade(row, "dme_risk", highest=2),
        disc_centre=_point(row, "disc"),
        fovea=_point(row, "fovea"),
    )


def _grade(row: dict[str, str], column: str, highest: int) -> int | None:
    number = _number(row, column)
    if number is not None and number not in range(highest + 1):
        raise ValueError(f"{column} is {row[column]!r}, not a whole number from 0 to {highest}")
    return None if number is None else int(number)


def _point(row: dict[str, str], name: str) -> tuple[float, float] | None:
    x, y = _number(row, f"{name}_x"), _number(row, f"{name}_y")
    if (x is None) != (y is None):
        raise ValueError(f"only one of {name}_x and {name}_y is given")
    return None if x is None or y is None else (x, y)


def _number(row: dict[str, str], column: str) -> float | None:
    text = row[column]
    if not text:
        return None
    # 1,429 and 1.429 are a thousand and more in one country and little over one in the next.
    if not re.fullmatch(r"-?\d+([.,]\d+)?([eE][+-]?\d\d?)?", text, re.ASCII) or re.fullmatch(
        r"[1-9][.,]\d{3}", text
    ):
        raise ValueError(f"{column} is {text!r}: write a plain number, such as 1429 or 902.5")
    return float(text.replace(",", "."))
