"""Make the tables, overlays and report again from corrections, without running a network.

Corrections are the review that the report saves, and masks under OUT/images
that were edited in another program. The networks' own masks are kept.
"""

import argparse
from pathlib import Path

from retina_monai.cli.arguments import add_participants, folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=folder, metavar="OUT", help="a folder that segment wrote")
    parser.add_argument(
        "--review",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="reviews saved from the report, to merge into OUT/review.json",
    )
    add_participants(parser)


def run(options: argparse.Namespace) -> None:
    from retina_monai.batch.measuring import measure_folder

    print(measure_folder(options.out, options.review, options.participants))
