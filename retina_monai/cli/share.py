"""Write the last run's report as one zip file, to pass on.

It holds the page, the tables and the photographs that the page shows, under
their file names. It holds nothing of earlier runs, and no path or DICOM tag.
"""

import argparse
from pathlib import Path

from retina_monai.cli.arguments import folder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=folder, metavar="OUT", help="a folder that segment wrote")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="ZIP", required=True, help="a new file"
    )


def run(options: argparse.Namespace) -> None:
    from retina_monai.batch.sharing import share_report

    count = share_report(options.out, options.output)
    print(f"{options.output} holds the report of {count} photograph{'s' * (count != 1)}.")
