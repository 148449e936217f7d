"""A cohort's table of visits, as the pairs of photographs to compare."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from pathlib import Path

from retina_monai.batch.participants import FILE_HEADINGS
from retina_monai.errors import InputError
from retina_monai.tables import read_table

_HEADINGS = {
    "participant": ("participant", "participant_id", "patient", "patient_id", "subject", "id"),
    "eye": ("eye", "side", "laterality"),
    "date": ("date", "visit_date"),
    "file": FILE_HEADINGS,
}
_EYES = {"l": "L", "left": "L", "os": "L", "r": "R", "right": "R", "od": "R"}
_TIME = re.compile(r"[ T]\d\d?:\d\d.*$")
_PLAIN_DATES = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_IN_NUMBERS = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})")


@dataclass(frozen=True)
class Pair:
    """Two visits of one eye that follow each other."""

    earlier: Path
    later: Path
    participant: str | None = None
    eye: str | None = None
    earlier_date: date | None = None
    later_date: date | None = None


def read_visits(path: Path) -> tuple[list[Pair], list[Path]]:
    """The pairs, and the photographs of eyes with a single visit. Files lie beside the table."""
    table = read_table(path, FILE_HEADINGS)
    places = []
    for column, names in _HEADINGS.items():
        name = next((name for name in names if name in table.names), column)
        if table.names.count(name) != 1:
            raise InputError(f"'{path}' needs one column {column!r}; dates may be left blank.")
        places.append(table.names.index(name))
    rows = [(line, [cells[place] for place in places]) for line, cells in table.rows]
    order = _order_of_numbers([_TIME.sub("", day) for _, (_, _, day, _) in rows])
    visits: dict[tuple[str, str], list[tuple[date | None, Path]]] = defaultdict(list)
    for line, (participant, eye, day, file) in rows:
        try:
            if not participant or eye.lower() not in _EYES:
                raise ValueError(
                    f"it needs a participant and an eye, L or R, got {participant!r} and {eye!r}"
                )
            if not file or not (photograph := path.parent / file.replace("\\", "/")).is_file():
                raise ValueError(f"there is no photograph {file!r} in '{path.parent}'")
            own, visit = visits[participant, _EYES[eye.lower()]], (_date(day, order), photograph)
            if visit not in own:
                _check_order(visit[0], [known for known, _ in own])
                own.append(visit)
        except ValueError as error:
            raise InputError(f"Line {line} of '{path}': {error}.") from None
    pairs = [
        Pair(first, second, participant, eye, before, after)
        for (participant, eye), own in visits.items()
        for (before, first), (after, second) in pairwise(
            sorted(own, key=lambda visit: visit[0] or date.min)
        )
    ]
    if not pairs:
        raise InputError(f"No eye in '{path}' has two visits.")
    return pairs, [own[0][1] for own in visits.values() if len(own) == 1]


def _check_order(day: date | None, others: Sequence[date | None]) -> None:
    if others and (day is None) != (others[0] is None):
        raise ValueError("give a date for all of an eye's visits or for none")
    if day and day in others:
        raise ValueError(f"this eye has another photograph on {day}: keep one for each visit")


def _order_of_numbers(texts: Sequence[str]) -> str | None:
    """Whether day or month comes first, if the column as a whole says."""
    found = [match for text in texts if (match := _IN_NUMBERS.fullmatch(text))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in found)
    month_first = any(int(match[3]) > 12 for match in found)
    return None if day_first == month_first else "%d %m %Y" if day_first else "%m %d %Y"


def _date(text: str, order: str | None) -> date | None:
    if not text:
        return None
    day = _TIME.sub("", text)
    for form in filter(None, [order] if _IN_NUMBERS.fullmatch(day) else _PLAIN_DATES):
        with suppress(ValueError):
            if (
                1900
                < (parsed := datetime.strptime(" ".join(re.findall(r"\w+", day)), form).date()).year
                < 2200
            ):
                return parsed
    raise ValueError(
        f"the date {text!r} is unclear: write it as year-month-day, such as 2024-03-01"
    )
