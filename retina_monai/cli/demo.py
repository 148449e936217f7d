"""Segment the built-in photograph, and say where the report is."""

import argparse

from retina_monai.cli import segment
from retina_monai.cli.arguments import Exit, folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--out", type=folder, default="runs/demo", help="output folder (default: runs/demo)"
    )


def run(options: argparse.Namespace) -> Exit:
    from retina_monai.datasets.demo import builtin_photograph

    segment.add_arguments(parser := argparse.ArgumentParser())
    return segment.run(parser.parse_args([str(builtin_photograph()), f"--out={options.out}"]))
