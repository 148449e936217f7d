"""Draw where RTNet attends, for one point of a photograph."""

import argparse
from contextlib import suppress
from pathlib import Path

from retina_monai.cli.arguments import folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photograph", metavar="PHOTO")
    parser.add_argument(
        "--at",
        type=_point,
        metavar="X,Y",
        required=True,
        help="pixels from the left and the top of the upright photograph, as in lesions.csv",
    )
    parser.add_argument(
        "--bundle",
        type=folder,
        metavar="RUN_FOLDER",
        help="use a training's weights in place of the shipped RTNet's",
    )
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", required=True, help="a new PNG, JPEG, PDF or SVG"
    )


def run(options: argparse.Namespace) -> None:
    from retina_monai.figures.file import check_free, save_figure
    from retina_monai.imaging.read import read_photograph

    check_free(options.out)
    pixels = read_photograph(options.photograph).pixels
    from retina_monai.figures.attention import explain, plot_explanation  # slow: it needs MONAI

    x, y = options.at
    save_figure(plot_explanation(explain(pixels, x, y, options.bundle or "rtnet")), options.out)
    print(f"Figure: {options.out}")


def _point(text: str) -> tuple[int, int]:
    with suppress(ValueError, OverflowError):
        x, y = map(float, text.split(","))
        return round(x), round(y)
    raise argparse.ArgumentTypeError(f"{text!r} is not two numbers such as 1200,850")
