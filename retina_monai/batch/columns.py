"""The columns of the tables that a run writes, from which ``columns.csv`` is made too."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from retina_monai import measurements
from retina_monai.findings import SET_ASIDE_COLUMNS
from retina_monai.tasks import TASKS
from retina_monai.tasks.columns import Column
from retina_monai.tasks.lesions import LESION_TABLE

FILE = Column("file", "", "The photograph's path below the folder that was given")
_ABOUT = (
    FILE,
    Column("status", "", "ok, warning, unsuitable or failed; it says nothing of the eye's health"),
    Column("message", "", "The reasons for the status, and for blanks"),
)
_SET_ASIDE = Column("set_aside_count", "count", "Detections that are in no mask or count")
_REVIEW = (
    Column("corrected", "0 or 1", "Whether a person changed a finding or a mask"),
    Column("reviewed", "0 or 1", "Whether a person marked the photograph as reviewed"),
    Column("grade", "0 to 4", "The reviewer's grade of retinopathy"),
    Column("note", "", "The reviewer's note"),
)
_REASON = Column("reason", "", "Why the detection was set aside")

LESIONS = (FILE, *LESION_TABLE)
SET_ASIDE = (FILE, *(c for c in (*LESION_TABLE, _REASON) if c.name in SET_ASIDE_COLUMNS))


def of_results(tasks: Sequence[str]) -> list[Column]:
    known = {column.name: column for task in TASKS.values() for column in task.columns}
    measured = (known[name] for name in measurements.columns(tasks))
    return [*_ABOUT, *measured, *[_SET_ASIDE] * ("lesions" in tasks), *_REVIEW]


def rounded(
    columns: Sequence[Column], rows: Iterable[Mapping[str, Any]]
) -> Iterator[dict[str, Any]]:
    return (
        {column.name: column.rounded(row.get(column.name)) for column in columns} for row in rows
    )
