"""Draw one of the papers' figures from a data set."""

import argparse
from datetime import datetime
from pathlib import Path

from retina_monai.allocator import keep_freed_memory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared = argparse.ArgumentParser(add_help=False)
    shared.add_argument("--data", default="data/IDRiD", help="default: %(default)s")
    shared.add_argument("-o", "--output", type=Path, help="default: new, in runs/figures")
    figures = parser.add_subparsers(dest="name", required=True)

    distances = figures.add_parser("distances", parents=[shared], help="RTNet's Figure 1c")
    distances.add_argument("--weights", default="pcat", help="of vessels (default: %(default)s)")

    predictions = figures.add_parser("predictions", parents=[shared], help="RTNet's Figure 8")
    option = predictions.add_argument
    option("--weights", nargs="+", default=["rtnet"], help="run folders or shipped models' names")
    option("--photographs", help="names in the test split, between commas (default: the first 3)")


def run(options: argparse.Namespace) -> None:
    from retina_monai.figures.file import check_free, save_figure
    from retina_monai.figures.papers import draw_distances, draw_predictions

    path = options.output or Path(f"runs/figures/{options.name}-{datetime.now():%Y%m%d-%H%M%S}.png")
    keep_freed_memory()
    check_free(path)
    if options.name == "distances":
        figure = draw_distances(options.data, options.weights)
    else:
        figure = draw_predictions(options.data, options.weights, options.photographs)
    save_figure(figure, path)
    print(f"The figure is {path}")
