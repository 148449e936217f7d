"""Findings to numbers with units. ``docs/measurements.md`` explains the methods."""

from collections.abc import Collection
from typing import Any

from retina_monai.geometry.landmarks import Landmarks
from retina_monai.geometry.units import Row, check_pixel_size
from retina_monai.imaging.field import Field
from retina_monai.tasks import TASKS
from retina_monai.tasks.eye import Eye

__all__ = ["Landmarks", "columns", "measure"]

#: Every table of results starts with these, whichever tasks ran.
_LEADING = ("lesion_burden", "disc_x", "disc_y", "fovea_x", "fovea_y", "quality")


def columns(tasks: Collection[str]) -> list[str]:
    """The measurements that the tasks of these names give."""
    given = [
        column
        for task in TASKS.values()
        for column in task.columns
        if {task.name, *column.needs} <= set(tasks) and column.name not in _LEADING
    ]
    given.sort(key=lambda column: column.regional)
    return [*_LEADING, *(column.name for column in given)]


def measure(
    field: Field,
    *,
    pixel_size_um: float | None = None,
    unreliable: Collection[str] = (),
    settled: Collection[str] = (),
    **found: Any,
) -> tuple[Row, list[Row]]:
    """Measure one photograph.

    Args:
        field: its field of view.
        pixel_size_um: micrometres of retina per pixel.
        unreliable: classes that this photograph cannot show; their measurements are blank.
        settled: tasks to measure against, but whose own columns are left out.
        found: by task: ``vessels``, a mask at its size; ``lesions`` and ``arteries_veins``,
            label maps as in their files; and ``landmarks``.

    Returns:
        The values of ``columns`` for the tasks given, None where blank, and a row per lesion.

    Raises:
        InputError: when no eye fits ``pixel_size_um``.
    """
    if pixel_size_um is not None:
        check_pixel_size(pixel_size_um, field)
    found = {name: finding for name, finding in found.items() if finding is not None}
    eye = Eye(field, found, pixel_size_um, unreliable)
    row: Row = {}
    table: list[Row] = []
    for name in found:
        if name not in settled:
            values, rows = TASKS[name].measure(eye)
            row |= values
            table += rows
    left_out = {column.name for name in settled for column in TASKS[name].columns}
    return {column: row.get(column) for column in columns(found) if column not in left_out}, table
