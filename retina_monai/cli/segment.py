"""Segment and measure colour fundus photographs, and write a report.

Reads JPEG, PNG, TIFF, BMP, PPM, GIF, WebP, NIfTI and DICOM. Folders are
searched to any depth; other files are passed over and counted.
After Ctrl-C or a crash, the same command goes on where it stopped.
"""

import argparse
from contextlib import suppress
from functools import partial

from retina_monai.cli.arguments import Exit, add_participants, folder, words
from retina_monai.errors import InputError

#: No camera is outside this range. Each photograph is checked more closely once it is read.
_PIXEL_SIZES_UM = (0.1, 1000.0)

_RUNTIMES = {"auto": "auto", "cpu": "openvino", "cuda": "torch"}

_EPILOG = """\
written under OUT:
  report.html    open it in a browser; it needs no network
  results.csv    a row per photograph: status (ok, warning, unsuitable or
                 failed), message and measurements; blank is not zero
  lesions.csv    a row per lesion
  columns.csv    the unit and definition of every column
  set_aside.csv  detections left out of masks and counts, with the reason:
                 dust and reflexes recur at one place in different eyes
  camera_artefacts.json
                 those places, for --camera-artefacts
  run.json       versions, settings and hashes of the weights
  images/<file>/
    vessels.png  0 or not 0, at the photograph's size
    lesions.png  0 none, 1 hard exudate, 2 haemorrhage, 3 microaneurysm,
                 4 soft exudate
    arteries_veins.png
                 0 none, 1 artery, 2 vein, 3 crossing
    disc.png     0 or not 0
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


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a photograph or a folder")
    parser.add_argument(
        "-o",
        "--out",
        type=folder,
        required=True,
        help="output folder; files of your own in it are never overwritten",
    )
    parser.add_argument(
        "--models",
        type=_model_names,
        metavar="LIST",
        help="which to run, with commas between, such as lesions,vessels (default: all)",
    )
    parser.add_argument(
        "--probabilities",
        action="store_true",
        help="also write <class>_prob.png, 16-bit, where 65535 is 1",
    )
    parser.add_argument(
        "--bundle",
        type=folder,  # As text, a run in a folder called pcat would mean the shipped model.
        action="append",
        default=[],
        dest="bundles",
        metavar="RUN_FOLDER",
        help="use a training's weights in place of the shipped ones for its task; repeatable",
    )
    parser.add_argument(
        "--format",
        choices=("png", "nifti", "dicom"),
        default="png",
        help="format of the masks; nifti writes .nii.gz, and dicom adds for each DICOM input a "
        "Segmentation, which names the patient (default: png)",
    )
    parser.add_argument(
        "--pixel-size-um",
        type=_micrometres,
        metavar="X",
        help="micrometres of retina per pixel, for measurements in micrometres "
        "(default: what a DICOM file says, otherwise none)",
    )
    parser.add_argument(
        "--device",
        choices=tuple(_RUNTIMES),
        default="auto",
        help="where the networks run (default: a GPU if there is one that works)",
    )
    add_participants(parser)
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


def run(options: argparse.Namespace) -> Exit:
    from retina_monai.allocator import keep_freed_memory
    from retina_monai.batch.outputs import OutputOptions
    from retina_monai.batch.run import segment_folders
    from retina_monai.inference.model import has_gpu
    from retina_monai.inference.segmenter import Segmenter

    if options.device == "cuda" and not has_gpu():
        raise InputError("--device cuda: this machine has no GPU that torch can use.")
    keep_freed_memory()
    summary = segment_folders(
        options.paths,
        options.out,
        partial(
            Segmenter,
            options.models,
            options.bundles,
            options.pixel_size_um,
            runtime=_RUNTIMES[options.device],
            camera_artefacts=options.camera_artefacts,
        ),
        OutputOptions(options.probabilities, options.format),
        options.keep_artefacts,
        options.participants,
    )
    if summary is None:  # Under torchrun, rank 0 speaks for all.
        return Exit.DONE
    print(summary)
    return Exit.SOME_FAILED if summary.statuses["failed"] else Exit.DONE


def _micrometres(text: str) -> float:
    least, most = _PIXEL_SIZES_UM
    with suppress(ValueError):
        if least <= float(text) <= most:
            return float(text)
    raise argparse.ArgumentTypeError(
        f"{text!r} is not a number of micrometres per pixel from {least:g} to {most:g}"
    )


def _model_names(text: str) -> list[str]:
    from retina_monai.tasks import TASKS

    for name in words(text) or [text]:
        if name not in TASKS:
            raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(TASKS)}")
    return words(text)
