"""Draw one of the paper's figures from a data set. This is what ``make figure`` runs."""

import argparse
import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from matplotlib.figure import Figure

from retina_monai.allocator import keep_freed_memory
from retina_monai.datasets import find_records
from retina_monai.datasets.labels import check_records
from retina_monai.errors import InputError
from retina_monai.evaluation.selection import select_data
from retina_monai.evaluation.tables import format_table
from retina_monai.figures.distances import plot_distances, summary, survey
from retina_monai.figures.file import check_free, save_figure
from retina_monai.figures.predictions import plot_predictions
from retina_monai.inference.model import Model
from retina_monai.tasks.lesions import LESIONS

DEFAULT_PHOTOGRAPHS = 3


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command; the exit code is 2 for input that cannot be used."""
    arguments = _parser().parse_args(argv)
    default = Path(f"runs/figures/{arguments.name}-{datetime.now():%Y%m%d-%H%M%S}.png")
    path = arguments.output or default
    keep_freed_memory()
    try:
        check_free(path)
        save_figure(arguments.draw(arguments), path)
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"The figure is {path}")
    return 0


def _parser() -> argparse.ArgumentParser:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--data", default="data/IDRiD", help="default: %(default)s")
    shared.add_argument("-o", "--output", type=Path, help="default: new, in runs/figures")
    parser = argparse.ArgumentParser("python -m retina_monai.figures")
    figures = parser.add_subparsers(dest="name", required=True)

    distances = figures.add_parser("distances", parents=[shared], help="RTNet's Figure 1c")
    distances.set_defaults(draw=_distances)
    distances.add_argument("--weights", default="pcat", help="of vessels (default: %(default)s)")

    predictions = figures.add_parser("predictions", parents=[shared], help="RTNet's Figure 8")
    predictions.set_defaults(draw=_predictions)
    option = predictions.add_argument
    option("--weights", nargs="+", default=["rtnet"], help="run folders or shipped models' names")
    option("--photographs", help="names in the test split, between commas (default: the first 3)")
    return parser


def _distances(arguments: argparse.Namespace) -> Figure:
    # Without a mask of each kind, the nearest one might be missing.
    records = [r for r in find_records(arguments.data, LESIONS) if set(LESIONS) <= r.classes]
    check_records(records)
    model = Model(arguments.weights)
    print(f"Lesions: the masks of {len(records)} photographs in {arguments.data}")
    print(f"Vessels: {model.folder} (sha256 {model.sha256[:12]}, {model.runtime_name})", flush=True)
    found = survey(records, model)
    print(format_table("distances", summary(found)))
    return plot_distances(found)


def _predictions(arguments: argparse.Namespace) -> Figure:
    models = [Model(weights) for weights in arguments.weights]
    classes = models[0].spec.classes
    if not models[0].task.is_drawable or any(model.spec.classes != classes for model in models):
        raise InputError(f"{arguments.weights} must all find the same classes, as masks.")
    (data,) = select_data([arguments.data], classes, "test")
    # An unlabelled class would look like one that is absent.
    known = {record.name: record for record in data.records if set(classes) <= record.classes}
    if not known:
        raise InputError(f"'{data.folder}' has no {data.split} masks of {', '.join(classes)}.")
    asked = arguments.photographs
    names = asked.split(",") if asked else list(known)[:DEFAULT_PHOTOGRAPHS]
    for name in names:
        if name not in known:
            example = next(iter(known))
            raise InputError(f"{name!r} is not in the {data.split} split, as {example!r} is.")
    return plot_predictions([known[name] for name in names], models)
