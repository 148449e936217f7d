"""Score weights on labelled photographs."""

import argparse
from pathlib import Path

from retina_monai.shipped import BUNDLES, SHIPPED


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option(
        "--bundle",
        choices=BUNDLES,
        default=SHIPPED["lesions"],
        help="the shipped weights to score (default: %(default)s)",
    )
    option("--weights", type=Path, metavar="RUN_FOLDER", help="score this run's weights instead")
    option(
        "--data",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="data sets (default: data/IDRiD, for vessels data/DRIVE, or else the demo set)",
    )
    option("--split", choices=["test", "validation"], default="test", help="default: %(default)s")
    option(
        "--runtime",
        choices=["auto", "openvino", "torch"],
        default="auto",
        help="default: %(default)s",
    )
    option("-o", "--output", type=Path, metavar="DIR", help="default: new, in runs/evaluation")


def run(options: argparse.Namespace) -> None:
    from retina_monai.evaluation.run import evaluate

    weights = options.weights or options.bundle
    evaluate(weights, options.data, options.split, options.output, options.runtime)
