"""CSV files: read as spreadsheets save them, and written to open harmlessly in one."""

import codecs
import csv
import math
import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from retina_monai.atomic import atomic
from retina_monai.errors import InputError

# Spreadsheets in many languages also start a new cell at a semicolon or a tab.
_BEFORE_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
_LARGEST_TABLE = 100 * 10**6
_MOST_TITLE_LINES = 20


@dataclass(frozen=True)
class UserTable:
    """The headings as they were typed, and each row's line number and cells."""

    headings: list[str]
    rows: list[tuple[int, list[str]]]

    @property
    def names(self) -> list[str]:
        """The headings in lower case, with underscores between their words."""
        return list(map(_plain, self.headings))


def read_table(path: Path, key: Collection[str]) -> UserTable:
    """Read from the first line that has a heading in ``key``, whatever separates the cells."""
    try:
        if not path.is_file() or path.stat().st_size > _LARGEST_TABLE:
            raise InputError(f"'{path}' is not a file of at most {_LARGEST_TABLE // 10**6} MB.")
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"'{path}' is not UTF-8 text: save it as 'CSV UTF-8'.") from None
    lines = text.replace("\xa0", " ").split("\n")
    for start, line in enumerate(lines[:_MOST_TITLE_LINES]):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            reader = csv.reader(
                (f"{x}\n" for x in lines[start:]),
                delimiter=delimiter,
                skipinitialspace=True,
                strict=True,
            )
            with suppress(csv.Error):
                if any(
                    _plain(cell) in key
                    for cell in next(
                        csv.reader([line], delimiter=delimiter, skipinitialspace=True), []
                    )
                ):
                    return _table(path, reader, start)
    raise InputError(f"'{path}' has no heading {' or '.join(map(repr, key))} in its first lines.")


def _table(path: Path, reader: Any, start: int) -> UserTable:
    try:
        (_, headings), *rows = ((start + reader.line_num, [*map(str.strip, raw)]) for raw in reader)
    except csv.Error as error:
        raise InputError(f"Line {start + reader.line_num} of '{path}': {error}.") from None
    while not headings[-1]:
        headings.pop()
    rows = [(line, cells) for line, cells in rows if any(cells)]
    for line, cells in rows:
        if len(cells) < len(headings) or any(cells[len(headings) :]):
            raise InputError(
                f"Line {line} of '{path}' has {len(cells)} cells, not {len(headings)}."
            )
    return UserTable(headings, [(line, cells[: len(headings)]) for line, cells in rows])


def _plain(heading: str) -> str:
    return "_".join(heading.lower().replace("-", " ").split())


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
