"""Train and score the rows of one of the papers' tables."""

import argparse
import signal
from collections.abc import Sequence
from pathlib import Path

from retina_monai.allocator import keep_freed_memory
from retina_monai.cli.arguments import Exit, words
from retina_monai.errors import InputError
from retina_monai.study.catalogue import STUDIES, Row, Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("name", choices=list(STUDIES), metavar="NAME", help=", ".join(STUDIES))
    option("--data", type=Path, help="the data set, or a folder of them by name (default: data)")
    option("--rows", default="", help="names, between commas (default: all)")
    option("--seeds", default="0", help="numbers, between commas (default: %(default)s)")
    option("--steps", type=int, help="optimiser steps a row (default: the recipe's)")
    option("--time-budget", type=float, metavar="MINUTES", help="pause after about this long")
    option("--recipe", choices=["compact", "paper"], default="compact", help="default: %(default)s")
    option("--overlay", type=Path, metavar="FILE", help="settings for every row")
    option("-o", "--output", type=Path, metavar="DIR", help="default: runs/studies/NAME")


def run(options: argparse.Namespace) -> Exit:
    # As an exception, a kill also ends the training that is under way.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return Exit.DONE if _study(options) else Exit.SOME_FAILED
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _study(arguments: argparse.Namespace) -> bool:
    study = STUDIES[arguments.name]
    rows, seeds = _rows(study, words(arguments.rows)), words(arguments.seeds)
    if not seeds or not all(seed.isdecimal() for seed in seeds):
        raise InputError(f"SEEDS must be whole numbers such as 0,1, got {arguments.seeds!r}.")
    for name, value in {"STEPS": arguments.steps, "TIME_BUDGET": arguments.time_budget}.items():
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be a number above 0, got {value}.")
    # MONAI takes many seconds to import, which a typing error should not wait for.
    from retina_monai.study.conduct import conduct
    from retina_monai.study.protocol import Protocol

    keep_freed_memory()
    protocol = Protocol(study, arguments.data, arguments.recipe, arguments.overlay, arguments.steps)
    output = (arguments.output or Path("runs/studies", arguments.name)).expanduser().absolute()
    numbers = list(map(int, seeds))
    return conduct(arguments.name, protocol, output, rows, numbers, arguments.time_budget)


def _rows(study: Study, names: Sequence[str]) -> list[Row]:
    known = {row.name: row for row in study.rows}
    for name in names:
        if name not in known:
            raise InputError(f"This study has no row {name!r}. Its rows are {', '.join(known)}.")
    return [known[name] for name in names or known]
