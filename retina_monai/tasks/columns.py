"""What a column of a table holds."""

import math
from dataclasses import dataclass
from typing import Any

from retina_monai.geometry.units import unit_columns

_UNITS = {
    1: ("pixels", "disc diameters", "micrometres"),
    2: ("square pixels", "square disc diameters", "square micrometres"),
    -1: ("per pixel", "per disc diameter", "per micrometre"),
}


@dataclass(frozen=True)
class Column:
    """A measurement's name, unit and definition.

    Attributes:
        digits: the significant digits that tables keep. Whole numbers keep all of theirs.
        needs: other tasks without which the column is left out.
        regional: whether it breaks another column down by region; such columns come last.
        counted_by: the count whose being zero makes this blank, although it was measured.
        compared: whether an evaluation compares it with the same from the true masks.
    """

    name: str
    unit: str
    definition: str
    digits: int = 4
    needs: tuple[str, ...] = ()
    regional: bool = False
    compared: bool = False
    counted_by: str = ""

    def rounded(self, value: Any) -> Any:
        if not isinstance(value, float):
            return value
        if not math.isfinite(value):
            return None
        return round(value) if abs(value) >= 10**self.digits else float(f"{value:.{self.digits}g}")


def scaled(
    name: str, definition: str, power: int = 1, compared: str = "", **options: Any
) -> tuple[Column, ...]:
    """The columns of a length (``power`` 1), an area (2) or an inverse length (-1) in each unit.

    ``compared`` is the ending of the one that an evaluation compares, if any.
    """
    return tuple(
        Column(column, unit, definition, compared=column == f"{name}_{compared}", **options)
        for column, unit in zip(unit_columns(name, power), _UNITS[power], strict=True)
    )
