"""``report.html``: one file with its style, scripts and table inside."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from retina_monai.atomic import atomic
from retina_monai.report.view import is_shaded
from retina_monai.review.file import FORMAT
from retina_monai.tasks import TASKS
from retina_monai.tasks.columns import Column
from retina_monai.tasks.lesions import FULL_POINT_DIAMETER

#: In the order in which they need each other.
_SCRIPTS = (
    "data",
    "address",
    "review",
    "filter",
    "overview",
    "painter",
    "stage",
    "corrections",
    "panels",
    "viewer",
    "main",
)
#: What the page knows of a photograph besides its columns.
HIDDEN = ("key", "photograph", "findings", "stamp", "edited")


def write_page(
    path: Path,
    run: Mapping[str, Any],
    columns: Sequence[Column],
    rows: Iterable[Mapping[str, Any]],
    review: Mapping[str, Any],
    views_folder: str,
) -> None:
    """Write the report, one row at a time.

    Args:
        path: where to write it.
        run: the content of ``run.json``.
        columns: the columns of ``results.csv``.
        rows: those of ``results.csv``, with `HIDDEN`. `write_view` wrote to ``views_folder/<key>``.
        review: the entries of ``review.json`` that the rows reflect.
        views_folder: relative to the page.
    """
    header = {
        "run": dict(run),
        "columns": [*HIDDEN, *(column.name for column in columns)],
        "meanings": {
            c.name: {"definition": c.definition, "countedBy": c.counted_by} for c in columns
        },
        "topics": {
            name: [c.name for c in task.columns if c in columns] for name, task in TASKS.items()
        },
        "notRun": [
            name for name, task in TASKS.items() if task.bundle and name not in run["tasks"]
        ],
        "fullPoint": FULL_POINT_DIAMETER,
        "review": {"format": FORMAT, "photographs": review},
        "views": views_folder,
        "lesionNames": {kind.name: kind.title for kind in TASKS["lesions"].categories},
        "layers": list(_layers(run["tasks"])),
    }
    parts = {
        "style": asset("page.css"),
        "script": "\n".join(asset(f"{name}.js") for name in _SCRIPTS),
        "header": script_safe_json(header),
    }
    before, after = (Template(half).substitute(parts) for half in asset("page.html").split("$rows"))
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as page:
        page.write(before)
        for index, row in enumerate(rows):
            values = [
                *(row[name] for name in HIDDEN),
                *(c.rounded(row.get(c.name)) for c in columns),
            ]
            page.write((",\n" if index else "") + script_safe_json(values))
        page.write(after)


def _layers(tasks: Iterable[str]) -> Iterator[dict[str, Any]]:
    """What the viewer can switch on and off: a picture, or one category."""
    for task in sorted((TASKS[name] for name in tasks), key=lambda task: -len(task.categories)):
        if is_shaded(task):
            name = ", ".join(each.title for each in task.categories if not each.overlap)
            yield {"id": task.name, "name": name, "colour": task.colours[0], "style": "shade"}
        else:
            for each in task.categories:
                yield {
                    "id": each.name,
                    "name": each.title,
                    "colour": each.colour,
                    "style": each.style,
                }


def asset(name: str) -> str:
    return (files("retina_monai.report") / "assets" / name).read_text(encoding="utf-8")


def script_safe_json(value: object) -> str:
    """JSON that cannot end its script element, whatever a file is called."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
