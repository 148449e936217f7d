"""Score weights and other tools' predictions on labelled photographs, and compare them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from retina_monai.datasets import find_records
from retina_monai.datasets.default import default_folder
from retina_monai.errors import InputError
from retina_monai.evaluation.bootstrap import Estimate
from retina_monai.evaluation.case import Source, supporting_models
from retina_monai.evaluation.outputs import prepare_folder, write_outputs, write_scores
from retina_monai.evaluation.overlap import SECOND_OBSERVER
from retina_monai.evaluation.rivals import Rival
from retina_monai.evaluation.scoring import Scores, score
from retina_monai.evaluation.screening import SENSITIVITIES, cut_offs
from retina_monai.evaluation.selection import DataSet, select_data
from retina_monai.evaluation.tables import Table, format_table, table_as_json
from retina_monai.inference.model import Model
from retina_monai.ranks import Ranks, joined_ranks
from retina_monai.tasks import TASKS, Task

#: Scores of these tables are pooled over the same photographs, whatever the source.
_PAIRED = ("ranking", "masks", "detection", "centre lines", "gradable", "grade 2 and up")


def evaluate(
    weights: Sequence[str | Path],
    folders: Sequence[str | Path] | None = None,
    split: str = "test",
    output: Path | None = None,
    runtime: str = "auto",
    predictions: Sequence[Path] = (),
    task: Task | None = None,
    sensitivities: Sequence[float] = SENSITIVITIES,
) -> list[list[Scores]]:
    """Print and write scores, as ``retina-monai evaluate`` does, and return them by source and set.

    Args:
        weights: shipped models and runs of one task.
        folders: the data sets.
        split: ``"test"``, ``"validation"`` or ``"all"``.
        output: a folder without scores in it.
        runtime: of the models.
        predictions: folders of other tools' answers. Every source is compared with the first.
        task: what those are of, if no weights say; by default the first that the data labels.
        sensitivities: those for which graded photographs give a cut-off of the lesion burden.
    """
    with joined_ranks() as ranks:
        models = [Model(each, runtime) for each in weights]
        task = models[0].task if models else task or _labelled_task(folders)
        if other := next((model for model in models if model.task is not task), None):
            raise InputError(f"'{other.folder}' finds {other.task.name}, not {task.name}.")
        classes = models[0].spec.classes if models else task.classes
        data_sets = select_data(folders or [default_folder(task.data_set)], classes, split)
        records = [record for data in data_sets for record in data.records]
        sources: list[Source] = [*models, *(Rival(folder, task, records) for folder in predictions)]
        support = supporting_models(task, runtime)
        if not ranks.leads:
            return [
                [score(source, data, support, ranks) for data in data_sets] for source in sources
            ]

        folder, names = prepare_folder(output, sources[0].spec.name), _names(sources)
        scored = [
            _report(
                source,
                support,
                data_sets,
                folder / name if names[1:] else folder,
                ranks,
                sensitivities,
            )
            for source, name in zip(sources, names, strict=True)
        ]
        if names[1:]:
            _report_differences(names, scored, folder)
        print(f"\nScores, figures of each photograph and plots are in {folder}")
        return scored


def differences(scores: Scores, reference: Scores) -> dict[str, Table]:
    """Every score with an interval that both have, less the reference's."""
    tables: dict[str, Table] = {}
    for title in (title for title in _PAIRED if title in scores.tables):
        for name, row in scores.tables[title].items():
            for column, cell in row.items():
                other = reference.tables.get(title, {}).get(name, {}).get(column)
                if (
                    isinstance(cell, Estimate)
                    and isinstance(other, Estimate)
                    and name != SECOND_OBSERVER
                ):
                    tables.setdefault(title, {}).setdefault(name, {})[column] = cell - other
    return tables


def _labelled_task(folders: Sequence[str | Path] | None) -> Task:
    if not folders:
        raise InputError("Name the labelled photographs that the predictions are of with --data.")
    labelled = {name for record in find_records(folders, ()) for name in record.classes}
    for task in TASKS.values():
        if task.is_drawable and labelled & set(task.classes):
            return task
    raise InputError(f"'{folders[0]}' has no masks to score predictions against.")


def _names(sources: Sequence[Source]) -> list[str]:
    names = [source.folder.resolve().name for source in sources]
    return [f"{name}-{n}" if names.count(name) > 1 else name for n, name in enumerate(names, 1)]


def _report(
    source: Source,
    support: Sequence[Model],
    data_sets: Sequence[DataSet],
    folder: Path,
    ranks: Ranks,
    sensitivities: Sequence[float],
) -> list[Scores]:
    print(*_introduction(source, support, data_sets), sep="\n", flush=True)
    folder.mkdir(exist_ok=True)
    all_scores = []
    for data in data_sets:
        all_scores.append(scores := score(source, data, support, ranks))
        scores.tables.update(cut_offs(scores.photographs, sensitivities))
        print_tables(f"{data.name}, {data.split} split", scores.tables)
    write_outputs(folder, source, support, all_scores)
    return all_scores


def _report_differences(names: Sequence[str], scored: Sequence[list[Scores]], folder: Path) -> None:
    document: dict[str, Any] = {}
    for name, all_scores in zip(names[1:], scored[1:], strict=True):
        for scores, reference in zip(all_scores, scored[0], strict=True):
            tables = differences(scores, reference)
            print_tables(f"{name} less {names[0]}, paired, on {scores.data.name}", tables)
            as_json = {title: table_as_json(table) for title, table in tables.items()}
            document.setdefault(name, {})[scores.data.name] = as_json
    write_scores(folder, {"reference": names[0], "differences": document})


def print_tables(heading: str, tables: dict[str, Table]) -> None:
    print(f"\n{heading} [95% interval over photographs]")
    for title, table in tables.items():
        print(f"\n{format_table(title, table)}", flush=True)


def _introduction(
    model: Source, support: Sequence[Model], sets: Sequence[DataSet]
) -> Iterator[str]:
    if model.sha256 is None:
        yield f"Predictions: {model.task.name} in {model.folder}"
    else:
        yield (
            f"Weights: {model.spec.name} in {model.folder} "
            f"(sha256 {model.sha256[:12]}, {model.runtime_name})"
        )
    if model.spec.demo:
        yield "  These are demo weights: they say nothing of what the network can do."
    for other in support:
        yield f"  The {other.task.name} come from {other.folder}."
    for data in sets:
        count = f"{len(data.records)} photograph{'s' * (len(data.records) > 1)}"
        yield f"Data: {data.name} in {data.folder} ({data.split} split, {count})"
        if data.note:
            yield f"  {data.note}"
        if data.split != "test":
            yield "  Scores are too high if the weights or thresholds were chosen on this split."
        if data.is_demo:
            yield "  This is the drawn demo set, not real eyes. Name data with DATA= or --data."
