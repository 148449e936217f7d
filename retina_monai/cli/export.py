"""Write a model as a standard MONAI bundle (folder and zip), with ONNX."""

import argparse

from retina_monai.cli.arguments import folder
from retina_monai.shipped import BUNDLES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="BUNDLE_OR_RUN", help=f"{', '.join(BUNDLES)}, or a training's run folder"
    )
    parser.add_argument(
        "-o", "--out", type=folder, metavar="DIR", required=True, help="folder to write it in"
    )


def run(options: argparse.Namespace) -> None:
    from retina_monai.publishing.export import export_bundle

    print(f"Bundle: {export_bundle(options.source, options.out)}")
