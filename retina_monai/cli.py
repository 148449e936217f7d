"""The ``retina-monai`` command: arguments, messages and exit codes.

Each command imports what it needs when it runs, so that ``--help`` answers at once.
"""

import argparse
import sys
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum
from functools import partial
from pathlib import Path

from retina_monai import __version__
from retina_monai.errors import InputError, printable
from retina_monai.shipped import BUNDLES, SHIPPED

#: No camera is outside this range. Each photograph is checked more closely once it is read.
_PIXEL_SIZES_UM = (0.1, 1000.0)


class Exit(IntEnum):
    DONE = 0
    SOME_FAILED = 1
    BAD_INPUT = 2
    STOPPED = 3
    INTERRUPTED = 130


_DESCRIPTION = """\
Find vessels, diabetic retinopathy lesions, the optic disc and the fovea in
colour fundus photographs, and measure them. For research use only.
Nothing leaves this machine."""

_EXAMPLES = """\
examples:
  retina-monai demo
  retina-monai segment photographs/ -o results/
  retina-monai segment --help"""

_SEGMENT_DESCRIPTION = """\
Segment and measure colour fundus photographs, and write a report.
For research use only.

Reads JPEG, PNG, TIFF, BMP, PPM, GIF, WebP, NIfTI and DICOM. Folders are
searched to any depth; other files are passed over and counted.
After Ctrl-C or a crash, the same command goes on where it stopped."""

_SEGMENT_EPILOG = """\
written under OUT:
  report.html    open it in a browser; it needs no network
  results.csv    a row per photograph: status (ok, warning, unsuitable or
                 failed), message and measurements; blank is not zero
  lesions.csv    a row per lesion
  set_aside.csv  detections left out of masks and counts, with the reason:
                 dust and reflexes recur at one place in different eyes
  camera_artefacts.json
                 those places, for --camera-artefacts
  run.json       versions, settings and hashes of the weights
  images/<file>/
    vessels.png  0 or not 0, at the photograph's size
    lesions.png  0 none, 1 hard exudate, 2 haemorrhage, 3 microaneurysm,
                 4 soft exudate
    overlay.jpg  the findings, drawn on the photograph

exit codes:
  0    done; some photographs may be unsuitable or have warnings
  1    done, but some files failed; results.csv says why
  2    a path, option or model cannot be used, or OUT is not free
  3    stopped by the system, as by a full disk
  130  stopped by Ctrl-C

examples:
  retina-monai segment photographs/ -o results/
  retina-monai segment left.jpg right.jpg -o results/ --models vessels
  retina-monai segment photographs/ -o results/ --bundle RUN_FOLDER
  torchrun --nproc-per-node 4 -m retina_monai segment photographs/ -o results/"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    options = build_parser().parse_args(arguments)
    try:
        return int(options.command(options))
    except InputError as error:
        return _fail(Exit.BAD_INPUT, f"error: {error}")
    except OSError as error:
        return _fail(Exit.STOPPED, f"stopped: {error}. Put that right and run the command again.")
    except KeyboardInterrupt:
        return _fail(Exit.INTERRUPTED, "interrupted. The same command goes on from here.")


def build_parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="retina-monai", description=_DESCRIPTION, epilog=_EXAMPLES, formatter_class=layout
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    segment = commands.add_parser(
        "segment",
        help="segment photographs; write masks, tables and a report",
        description=_SEGMENT_DESCRIPTION,
        epilog=_SEGMENT_EPILOG,
        formatter_class=layout,
    )
    segment.set_defaults(command=_segment)
    _add_segment_arguments(segment)

    summary = "segment the built-in photograph and say where the report is"
    demo = commands.add_parser("demo", help=summary, description=f"{summary.capitalize()}.")
    demo.set_defaults(command=_demo)
    demo.add_argument(
        "-o", "--out", type=_folder, default="runs/demo", help="output folder (default: runs/demo)"
    )

    export = commands.add_parser(
        "export",
        help="write a model as a standard MONAI bundle, with ONNX",
        description="Write a model as a standard MONAI bundle (folder and zip), with ONNX.",
    )
    export.set_defaults(command=_export)
    export.add_argument(
        "source", metavar="BUNDLE_OR_RUN", help=f"{', '.join(BUNDLES)}, or a training's run folder"
    )
    export.add_argument(
        "-o", "--out", type=_folder, metavar="DIR", required=True, help="folder to write it in"
    )

    summary = "draw where RTNet attends, for one point of a photograph"
    explain = commands.add_parser("explain", help=summary, description=f"D{summary[1:]}.")
    explain.set_defaults(command=_explain)
    _add_explain_arguments(explain)
    return parser


def _add_segment_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a photograph or a folder")
    parser.add_argument(
        "-o",
        "--out",
        type=_folder,
        required=True,
        help="output folder; files of your own in it are never overwritten",
    )
    parser.add_argument(
        "--models",
        type=_model_names,
        metavar="LIST",
        help=f"which to run, with commas between (default: {','.join(SHIPPED)})",
    )
    parser.add_argument(
        "--probabilities",
        action="store_true",
        help="also write {vessels,ex,he,ma,se}_prob.png, 16-bit, where 65535 is 1",
    )
    parser.add_argument(
        "--bundle",
        type=_folder,  # As text, a run in a folder called pcat would mean the shipped model.
        action="append",
        default=[],
        dest="bundles",
        metavar="RUN_FOLDER",
        help="use a training's weights in place of the shipped ones for its task; repeatable",
    )
    parser.add_argument(
        "--format",
        choices=("png", "nifti"),
        default="png",
        help="format of the masks; nifti writes .nii.gz (default: png)",
    )
    parser.add_argument(
        "--pixel-size-um",
        type=_micrometres,
        metavar="X",
        help="micrometres of retina per pixel, for measurements in micrometres "
        "(default: what a DICOM file says, otherwise none)",
    )
    artefacts = parser.add_mutually_exclusive_group()
    artefacts.add_argument(
        "--camera-artefacts",
        metavar="FILE",
        help="also set aside the dust and reflexes in an earlier run's camera_artefacts.json",
    )
    artefacts.add_argument(
        "--keep-artefacts",
        action="store_true",
        help="report every detection, even one that recurs at one place in different eyes",
    )


def _add_explain_arguments(parser: argparse.ArgumentParser) -> None:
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
        type=_folder,
        metavar="RUN_FOLDER",
        help="use a training's weights in place of the shipped RTNet's",
    )
    parser.add_argument(
        "-o", "--out", type=Path, metavar="FILE", required=True, help="a new PNG, JPEG, PDF or SVG"
    )


def _point(text: str) -> tuple[int, int]:
    with suppress(ValueError, OverflowError):
        x, y = map(float, text.split(","))
        return round(x), round(y)
    raise argparse.ArgumentTypeError(f"{text!r} is not two numbers such as 1200,850")


def _folder(text: str) -> Path:
    if not text:  # an unset shell variable, which Path would take for the working directory
        raise argparse.ArgumentTypeError("the folder's name is empty")
    return Path(text)


def _micrometres(text: str) -> float:
    least, most = _PIXEL_SIZES_UM
    with suppress(ValueError):
        if least <= float(text) <= most:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a number of micrometres per pixel from {least:g} to {most:g}"
    )


def _model_names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in SHIPPED:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(SHIPPED)}")
    return [name for name in SHIPPED if name in names]


def _segment(options: argparse.Namespace) -> Exit:
    from retina_monai.allocator import keep_freed_memory
    from retina_monai.batch.outputs import OutputOptions
    from retina_monai.batch.run import segment_folders
    from retina_monai.inference.segmenter import Segmenter

    keep_freed_memory()
    summary = segment_folders(
        options.paths,
        options.out,
        partial(
            Segmenter,
            options.models,
            options.bundles,
            options.pixel_size_um,
            camera_artefacts=options.camera_artefacts,
        ),
        OutputOptions(options.probabilities, options.format),
        options.keep_artefacts,
    )
    if summary is None:  # Under torchrun, rank 0 speaks for all.
        return Exit.DONE
    print(summary)
    return Exit.SOME_FAILED if summary.statuses["failed"] else Exit.DONE


def _demo(options: argparse.Namespace) -> Exit:
    from retina_monai.datasets.demo import builtin_photograph

    arguments = ["segment", str(builtin_photograph()), f"--out={options.out}"]
    return _segment(build_parser().parse_args(arguments))


def _export(options: argparse.Namespace) -> Exit:
    from retina_monai.publishing.export import export_bundle

    print(f"Bundle: {export_bundle(options.source, options.out)}")
    return Exit.DONE


def _explain(options: argparse.Namespace) -> Exit:
    from retina_monai.figures.file import check_free, save_figure
    from retina_monai.imaging.read import read_photograph

    check_free(options.out)
    pixels = read_photograph(options.photograph).pixels
    from retina_monai.figures.attention import explain, plot_explanation  # slow: it needs MONAI

    x, y = options.at
    save_figure(plot_explanation(explain(pixels, x, y, options.bundle or "rtnet")), options.out)
    print(f"Figure: {options.out}")
    return Exit.DONE


def _fail(code: Exit, message: str) -> int:
    print(*map(printable, f"retina-monai: {message}".split("\n")), sep="\n", file=sys.stderr)
    return int(code)
