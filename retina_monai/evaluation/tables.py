"""Tables of scores, for the terminal and for JSON."""

import math
from typing import Any

from retina_monai.evaluation.bootstrap import Estimate

Cell = Estimate | float
#: Cells by row and column. Rows need not have every column.
Table = dict[str, dict[str, Cell]]


def format_table(title: str, table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    lines = [[title, *columns]] + [
        [f"  {name}", *(_format_cell(row[column]) if column in row else "" for column in columns)]
        for name, row in table.items()
    ]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines
    )


def table_as_json(table: Table) -> dict[str, Any]:
    """Every cell as ``{"value": ...}``, with ``low`` and ``high`` if it has an interval."""
    return {
        name: {column: _cell_as_json(cell) for column, cell in row.items()}
        for name, row in table.items()
    }


def _numbers(cell: Cell) -> tuple[float, ...]:
    return (cell.value, *cell.interval) if isinstance(cell, Estimate) else (cell,)


def _cell_as_json(cell: Cell) -> dict[str, float | None]:
    named = zip(("value", "low", "high"), _numbers(cell), strict=False)
    return {name: number if math.isfinite(number) else None for name, number in named}


def _format_cell(cell: Cell) -> str:
    value, *interval = map(_format_number, _numbers(cell))
    return f"{value} [{', '.join(interval)}]" if interval and "-" not in interval else value


def _format_number(number: float) -> str:
    if not math.isfinite(number):
        return "-"
    if isinstance(number, int) or abs(number) >= 99.95:
        return f"{number:.0f}"
    if 1e-9 < abs(number) < 0.01:
        return f"{number:.2g}"
    return f"{number:.3f}" if abs(number) <= 1 else f"{number:#.3g}"
