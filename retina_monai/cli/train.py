"""Fine-tune a shipped model on your own labels, and say whether it became better.

DATA holds 'images' and 'masks', is a public set as published, or is an output
folder of segment with reviewed photographs.
"""

import argparse
from pathlib import Path

from retina_monai.shipped import SHIPPED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("task", choices=list(SHIPPED), metavar="TASK", help=", ".join(SHIPPED))
    option("--data", nargs="+", action="extend", required=True, metavar="DATA", help="data sets")
    option("--epochs", type=int, default=5, help="default: %(default)s")
    option("--steps-per-epoch", type=int, default=50, metavar="STEPS", help="default: %(default)s")
    option("--time-budget", type=float, metavar="MINUTES", help="pause after about this long")
    option("--device", help="cpu or cuda (default: a GPU if there is one)")
    option("-o", "--output", type=Path, metavar="DIR", help="default: new, in runs/")


def run(options: argparse.Namespace) -> None:
    from retina_monai.training.own_data import fine_tune_shipped

    settings = {
        name: getattr(options, name)
        for name in ("epochs", "steps_per_epoch", "time_budget", "device")
    }
    settings["output_dir"] = options.output and str(options.output)
    given = {name: value for name, value in settings.items() if value is not None}
    fine_tune_shipped(options.task, options.data, given)
