"""What the commands share: exit codes, and kinds of argument."""

import argparse
from enum import IntEnum
from pathlib import Path


class Exit(IntEnum):
    DONE = 0
    SOME_FAILED = 1
    BAD_INPUT = 2
    STOPPED = 3
    INTERRUPTED = 130


def folder(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the working directory
        raise argparse.ArgumentTypeError("the folder's name is empty")
    return Path(text)


def words(text: str) -> list[str]:
    """The different words between commas or spaces."""
    return list(dict.fromkeys(text.replace(",", " ").split()))


def add_participants(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--participants",
        type=Path,
        metavar="FILE",
        help="a CSV table with a column 'file'; its other columns are joined to results.csv",
    )
