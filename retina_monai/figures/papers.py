"""The papers' figures, from a data set."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from retina_monai.datasets import find_records
from retina_monai.datasets.labels import check_records
from retina_monai.errors import InputError
from retina_monai.evaluation.selection import select_data
from retina_monai.evaluation.tables import format_table
from retina_monai.figures.distances import plot_distances, summary, survey
from retina_monai.figures.predictions import plot_predictions
from retina_monai.inference.model import Model
from retina_monai.tasks.lesions import LESIONS

DEFAULT_PHOTOGRAPHS = 3


def draw_distances(data: str, weights: str) -> Figure:
    # Without a mask of each kind, the nearest one might be missing.
    records = [r for r in find_records(data, LESIONS) if set(LESIONS) <= r.classes]
    check_records(records)
    model = Model(weights)
    print(f"Lesions: the masks of {len(records)} photographs in {data}")
    print(f"Vessels: {model.folder} (sha256 {model.sha256[:12]}, {model.runtime_name})", flush=True)
    found = survey(records, model)
    print(format_table("distances", summary(found)))
    return plot_distances(found)


def draw_predictions(folder: str, weights: Sequence[str], asked: str | None) -> Figure:
    models = [Model(each) for each in weights]
    classes = models[0].spec.classes
    if not models[0].task.is_drawable or any(model.spec.classes != classes for model in models):
        raise InputError(f"{weights} must all find the same classes, as masks.")
    (data,) = select_data([folder], classes, "test")
    # An unlabelled class would look like one that is absent.
    known = {record.name: record for record in data.records if set(classes) <= record.classes}
    if not known:
        raise InputError(f"'{data.folder}' has no {data.split} masks of {', '.join(classes)}.")
    names = asked.split(",") if asked else list(known)[:DEFAULT_PHOTOGRAPHS]
    for name in names:
        if name not in known:
            example = next(iter(known))
            raise InputError(f"{name!r} is not in the {data.split} split, as {example!r} is.")
    return plot_predictions([known[name] for name in names], models)
