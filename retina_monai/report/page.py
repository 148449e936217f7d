"""``report.html``: one file with its style, scripts and table inside."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any

from retina_monai.atomic import atomic
from retina_monai.report.view import is_shaded
from retina_monai.tasks import TASKS

_SCRIPTS = ("data.js", "overview.js", "painter.js", "stage.js", "viewer.js", "main.js")


def write_page(
    path: Path,
    run: Mapping[str, Any],
    columns: Sequence[str],
    rows: Iterable[tuple[str, Mapping[str, Any]]],
    views_folder: str,
) -> None:
    """Write the report, one row at a time.

    Args:
        path: where to write it.
        run: the content of ``run.json``.
        columns: the columns of ``results.csv``.
        rows: each photograph's key and its row. `write_view` wrote to ``views_folder/<key>``.
        views_folder: relative to the page.
    """
    header = {
        "run": dict(run),
        "columns": ["key", *columns],
        "views": views_folder,
        "lesionNames": {kind.name: kind.title for kind in TASKS["lesions"].categories},
        "layers": list(_layers(run["tasks"])),
    }
    parts = {
        "style": _asset("page.css"),
        "script": "\n".join(map(_asset, _SCRIPTS)),
        "header": _script_safe_json(header),
    }
    before, after = (
        Template(half).substitute(parts) for half in _asset("page.html").split("$rows")
    )
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8") as page:
        page.write(before)
        for index, (key, row) in enumerate(rows):
            values = [key, *(_shortened(row.get(column)) for column in columns)]
            page.write((",\n" if index else "") + _script_safe_json(values))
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


def _asset(name: str) -> str:
    return (files("retina_monai.report") / "assets" / name).read_text(encoding="utf-8")


def _script_safe_json(value: object) -> str:
    """JSON that cannot end its script element, whatever a file is called."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _shortened(value: object) -> object:
    if not isinstance(value, float):
        return value
    return float(f"{value:.7g}") if math.isfinite(value) else None
