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
from retina_monai.batch import layout
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.inputs import Inputs
from retina_monai.batch.outputs import OutputOptions
from retina_monai.findings import SET_ASIDE_COLUMNS
from retina_monai.imaging.quality import Status
from retina_monai.report.page import write_page
from retina_monai.report.table import write_table
from retina_monai.tasks.lesions import LESION_COLUMNS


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
    measurements: Sequence[str],
    run: Mapping[str, Any],
    camera: CameraArtefacts,
) -> None:
    """Write them all from the photographs' records, holding one record at a time."""
    records = partial(folder.records, names)
    columns = ["file", "status", "message", *measurements]
    if "lesions" in run["tasks"]:
        columns.append("set_aside_count")
    lesions = ({"file": r.name, **lesion} for r in records() for lesion in r.lesions)
    set_aside = ({"file": r.name, **lesion} for r in records() for lesion in r.set_aside)
    rows_by_key = ((layout.key_of(r.name), r.row) for r in records())
    with folder.staging() as staged:
        write_table(staged / layout.RESULTS, columns, (record.row for record in records()))
        write_table(staged / layout.LESION_TABLE, ["file", *LESION_COLUMNS], lesions)
        write_table(staged / layout.SET_ASIDE_TABLE, ["file", *SET_ASIDE_COLUMNS], set_aside)
        camera.write(staged / layout.CAMERA)
        write_bytes(staged / layout.RUN, f"{json.dumps(run, indent=2)}\n".encode())
        write_page(staged / layout.REPORT, run, columns, rows_by_key, layout.REPORT_FILES)
        folder.publish(staged)
