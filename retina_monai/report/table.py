"""CSV files that open rightly, and harmlessly, in a spreadsheet."""

import codecs
import csv
import math
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from pathlib import Path

from retina_monai.atomic import atomic

# Spreadsheets in many languages also start a new cell at a semicolon or a tab.
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def write_table(
    path: str | Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """Write ``rows`` as UTF-8 CSV, atomically and one at a time.

    A missing key, ``None`` and NaN give an empty cell. Text that a spreadsheet would run as a
    formula gets an apostrophe in front. A table that is not plain ASCII starts with a byte-order
    mark, without which Excel garbles it; the ``utf-8-sig`` encoding reads both kinds.
    """
    is_ascii = all(column.isascii() for column in columns)
    with atomic(path) as temporary:
        with temporary.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(_cell, columns))
            for row in rows:
                cells = [_cell(row.get(column)) for column in columns]
                is_ascii = is_ascii and "".join(cells).isascii()
                writer.writerow(cells)
        if not is_ascii:
            _prepend_byte_order_mark(temporary)


def _cell(value: object) -> str:
    if value is None or (isinstance(value, Real) and math.isnan(value)):
        return ""
    text = str(value)
    if isinstance(value, Real) or _NUMBER.fullmatch(text):
        return text
    return _BEFORE_FORMULA.sub("'", text)


def _prepend_byte_order_mark(path: Path) -> None:
    with atomic(path) as marked, marked.open("wb") as target, path.open("rb") as source:
        target.write(codecs.BOM_UTF8)
        shutil.copyfileobj(source, target)
