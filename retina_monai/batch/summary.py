"""The files that describe a whole run: tables, artefacts, ``run.json`` and the report."""

import json
import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from functools import partial
from typing import Any

import cv2
import numpy as np

from retina_monai import __version__
from retina_monai.artefacts import CameraArtefacts
from retina_monai.atomic import write_bytes
from retina_monai.batch import columns, layout
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.inputs import Inputs
from retina_monai.batch.outputs import OutputOptions
from retina_monai.batch.participants import Participants
from retina_monai.batch.record import Record
from retina_monai.imaging.quality import Status
from retina_monai.report.page import write_page
from retina_monai.tables import write_table
from retina_monai.tasks.columns import Column


def without_folders(description: Mapping[str, Any]) -> dict[str, Any]:
    """Results get passed around, and depend on what the weights are, not on where they lie."""
    models = {task: {**model, "folder": None} for task, model in description["models"].items()}
    return {**description, "models": models}


def describe_run(
    description: Mapping[str, Any], options: OutputOptions, inputs: Inputs, statuses: Counter[str]
) -> dict[str, Any]:
    """The content of ``run.json``, given what `Segmenter.describe` returned."""
    settings = without_folders(description)
    models, tasks = settings.pop("models"), settings.pop("tasks")
    return {
        "finished": datetime.now().astimezone().isoformat(timespec="seconds"),
        "versions": {
            "retina-monai": __version__,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "opencv": cv2.__version__,
        },
        "tasks": tasks,
        "models": models,
        "settings": settings | asdict(options),
        "photographs": {status.value: statuses[status] for status in Status},
        "passed_over": inputs.passed_over,
    }


def write_summaries(
    folder: OutputFolder,
    names: Sequence[str],
    run: Mapping[str, Any],
    camera: CameraArtefacts,
    participants: Participants | None,
) -> None:
    """Write them all from the photographs' records, holding one record at a time."""
    records = partial(folder.records, names)
    results = columns.of_results(run["tasks"])
    joined = participants or Participants([], {}, [])
    theirs = [Column(name, "", "From the table of participants") for name in joined.columns]
    tables = {
        layout.RESULTS: ([*results, *theirs], (r.row | joined.of(r.name) for r in records())),
        layout.LESION_TABLE: (
            columns.LESIONS,
            ({"file": r.name, **each} for r in records() for each in r.lesions),
        ),
        layout.SET_ASIDE_TABLE: (
            columns.SET_ASIDE,
            ({"file": r.name, **each} for r in records() for each in r.set_aside),
        ),
    }
    meanings = (
        {"table": name, "column": c.name, **vars(c)} for name in tables for c in tables[name][0]
    )
    review = folder.review.read()
    with folder.staging() as staged:
        for name, (described, rows) in tables.items():
            write_table(
                staged / name, [c.name for c in described], columns.rounded(described, rows)
            )
        write_table(staged / layout.COLUMNS, ["table", "column", "unit", "definition"], meanings)
        camera.write(staged / layout.CAMERA)
        write_bytes(staged / layout.RUN, f"{json.dumps(run, indent=2)}\n".encode())
        entries = {name: vars(review[name]) for name in names if name in review}
        write_page(
            staged / layout.REPORT,
            run,
            results,
            map(_page_row, records()),
            entries,
            layout.REPORT_FILES,
        )
        folder.publish(staged)


def _page_row(record: Record) -> dict[str, Any]:
    photograph, findings = record.identity
    known = {"key": layout.key_of(record.name), "photograph": photograph, "findings": findings}
    return (
        record.row
        | known
        | {"stamp": record.stamp, "edited": int(record.decided[:1] not in ("", "/"))}
    )
