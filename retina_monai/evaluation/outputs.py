"""The folder that an evaluation leaves."""

import json
from collections.abc import Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from retina_monai.atomic import atomic
from retina_monai.errors import InputError
from retina_monai.evaluation.case import Source
from retina_monai.evaluation.curves import plot_curves
from retina_monai.evaluation.scoring import Scores
from retina_monai.evaluation.tables import table_as_json
from retina_monai.inference.model import Model
from retina_monai.tables import write_table

DEFAULT_PARENT = Path("runs/evaluation")
SCORES = "scores.json"
PHOTOGRAPHS = "photographs.csv"


def prepare_folder(folder: Path | None, bundle: str) -> Path:
    """Make ``folder``, or a new one under ``runs/evaluation``. Earlier scores are kept."""
    if folder is None:
        stem = f"{bundle}-{datetime.now():%Y%m%d-%H%M%S}"
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        folder = next(path for name in names if not (path := DEFAULT_PARENT / name).exists())
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder '{folder}' cannot be made: {error.strerror}.") from error
    for name in (SCORES, PHOTOGRAPHS):
        if (folder / name).exists():
            raise InputError(f"'{folder}' already holds a {name}: name another output folder.")
    return folder


def write_outputs(
    folder: Path, model: Source, support: Sequence[Model], all_scores: Sequence[Scores]
) -> None:
    """Write the plots, the figures of each photograph and, last, the scores."""
    for scores in all_scores:
        weights = f"{model.spec.name} (demo weights)" if model.spec.demo else model.spec.name
        plot_curves(scores, f"{weights} on {scores.data.name}, {scores.data.split}", folder)
    rows = [row for scores in all_scores for row in scores.photographs]
    write_table(folder / PHOTOGRAPHS, list({name: None for row in rows for name in row}), rows)
    document = {
        "weights": _describe(model),
        "landmarks_weights": None,
        **{f"{other.task.name}_weights": _describe(other) for other in support},
        "data_sets": {
            scores.data.name: {
                "folder": str(scores.data.folder),
                "split": scores.data.split,
                "photographs": len(scores.data.records),
                "demo": scores.data.is_demo,
                "scores": {title: table_as_json(table) for title, table in scores.tables.items()},
            }
            for scores in all_scores
        },
    }
    write_scores(folder, document)


def write_scores(folder: Path, document: dict[str, Any]) -> None:
    with atomic(folder / SCORES) as temporary:
        temporary.write_text(json.dumps(document, indent=2, allow_nan=False) + "\n")


def _describe(model: Source) -> dict[str, Any]:
    return {
        "name": model.spec.name,
        "folder": str(model.folder),
        "sha256": model.sha256,
        "demo": model.spec.demo,
        "runtime": model.runtime_name,
        "thresholds": model.spec.thresholds,
        "least_peak": model.spec.least_peak,
    }
