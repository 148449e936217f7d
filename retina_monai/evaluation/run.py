"""Score weights on labelled photographs. This is what ``make evaluate`` runs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from retina_monai.datasets.default import default_folder
from retina_monai.evaluation.case import supporting_models
from retina_monai.evaluation.outputs import prepare_folder, write_outputs
from retina_monai.evaluation.scoring import score
from retina_monai.evaluation.selection import DataSet, select_data
from retina_monai.evaluation.tables import format_table
from retina_monai.inference.model import Model
from retina_monai.ranks import Ranks, joined_ranks


def evaluate(
    weights: str | Path,
    folders: Sequence[str | Path] | None = None,
    split: str = "test",
    output: Path | None = None,
    runtime: str = "auto",
) -> None:
    """Print and write the scores of a shipped model or a run, as ``retina-monai evaluate`` does."""
    with joined_ranks() as ranks:
        model = Model(weights, runtime)
        folders = folders or [default_folder(model.task.data_set)]
        data_sets = select_data(folders, model.spec.classes, split)
        _report(model, supporting_models(model.task, runtime), data_sets, output, ranks)


def _report(
    model: Model,
    support: Sequence[Model],
    data_sets: Sequence[DataSet],
    output: Path | None,
    ranks: Ranks,
) -> None:
    if not ranks.leads:
        for data in data_sets:
            score(model, data, support, ranks)
        return

    print(*_introduction(model, support, data_sets), sep="\n", flush=True)
    folder = prepare_folder(output, model.spec.name)
    all_scores = []
    for data in data_sets:
        all_scores.append(scores := score(model, data, support, ranks))
        print(f"\n{data.name}, {data.split} split [95% interval over photographs]")
        for title, table in scores.tables.items():
            print(f"\n{format_table(title, table)}", flush=True)
    write_outputs(folder, model, support, all_scores)
    print(f"\nScores, figures of each photograph and plots are in {folder}")


def _introduction(model: Model, support: Sequence[Model], sets: Sequence[DataSet]) -> Iterator[str]:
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
        if data.split == "validation":
            yield "  Scores are too high if the weights or thresholds were chosen on this split."
        if data.is_demo:
            yield "  This is the drawn demo set, not real eyes. Name data with DATA= or --data."
