"""Show what changed between two visits of one eye.

Give two photographs, or a table of visits with the columns participant, eye,
date and file. OUT gets all that segment writes, and changes.html, changes.csv
and visits.csv. The exit code is 1 if a pair could not be compared.
"""

import argparse
from functools import partial
from pathlib import Path

from retina_monai.cli.arguments import Exit, folder
from retina_monai.errors import InputError, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("earlier", nargs="?", type=Path, metavar="EARLIER")
    option("later", nargs="?", type=Path, metavar="LATER")
    option(
        "--visits", type=Path, metavar="FILE", help="a CSV table; files are found from its folder"
    )
    option("-o", "--out", type=folder, required=True, help="output folder")
    option(
        "--bundle",
        type=folder,
        action="append",
        default=[],
        metavar="RUN_FOLDER",
        help="as in segment",
    )
    option("--camera-artefacts", metavar="FILE", help="as in segment")


def run(options: argparse.Namespace) -> Exit:
    from retina_monai.allocator import keep_freed_memory
    from retina_monai.batch import layout
    from retina_monai.comparison.run import compare_pairs
    from retina_monai.comparison.visits import Pair, read_visits
    from retina_monai.imaging.discover import is_photograph_file
    from retina_monai.inference.segmenter import Segmenter

    given = [path for path in (options.earlier, options.later) if path]
    if len(given) != (0 if options.visits else 2):
        raise InputError("Give either two photographs, EARLIER and LATER, or --visits FILE.")
    if wrong := [path for path in given if not path.is_file() or not is_photograph_file(path)]:
        raise InputError(f"{str(wrong[0])!r} is not a photograph's file.")
    pairs, single = read_visits(options.visits) if options.visits else ([Pair(*given)], [])
    keep_freed_memory()
    segmenter = partial(
        Segmenter, bundles=options.bundle, camera_artefacts=options.camera_artefacts
    )
    if (visits := compare_pairs(pairs, options.out, segmenter, single)) is None:
        return Exit.DONE
    refused = [visit for visit in visits if visit["status"] == "refused"]
    for visit in refused:
        print(
            printable(
                f"Not compared: {visit['earlier']!r} and {visit['later']!r}: {visit['message']}."
            )
        )
    if single:
        print(f"Eyes with a single visit: {len(single)}.")
    print(f"Pairs compared: {len(visits) - len(refused)} of {len(visits)}.")
    print(printable(f"Changes: {(options.out / layout.CHANGES_PAGE).absolute()}"))
    return Exit.SOME_FAILED if refused else Exit.DONE
