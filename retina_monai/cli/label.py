"""Start a MONAI Label server that only this machine can reach."""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path

from retina_monai.atomic import write_bytes
from retina_monai.cli.arguments import words
from retina_monai.errors import InputError
from retina_monai.label.tasks import starting_bundles

HOST = "127.0.0.1"
#: In the studies' folder. MONAI Label writes its logs and models beside an app's ``main.py``.
APP_FOLDER = "monai-label"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    option = parser.add_argument
    option("studies", metavar="STUDIES", help="a folder of photographs; labels are saved in it")
    option("--port", type=int, default=8000, help="default: %(default)s")
    option("--models", metavar="LIST", help="default: all")
    option(
        "--bundle",
        action="append",
        type=Path,
        default=[],
        dest="bundles",
        metavar="RUN_FOLDER",
        help="start from a training's weights in place of the shipped ones; repeatable",
    )


def run(options: argparse.Namespace) -> None:
    studies = Path(options.studies).expanduser()
    if not options.studies or not studies.is_dir():
        raise InputError(f"STUDIES must be a folder of photographs, got '{options.studies}'.")
    bundles = starting_bundles(options.models and words(options.models), options.bundles)
    if find_spec("monailabel") is None:
        raise InputError(
            "MONAI Label is not installed here. In a clone, `make label-server STUDIES=...` "
            "builds its environment; docs/monai-label.md gives the steps for any other."
        )
    app = studies / APP_FOLDER
    write_bytes(app / "main.py", b"from retina_monai.label.app import RetinaApp\n")

    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"  # read when MONAI is imported
    from monailabel.main import Main

    arguments = ["start_server", f"--app={app}", f"--studies={studies}", f"--host={HOST}"]
    arguments += [f"--port={options.port}", "--uvicorn_app=retina_monai.label.server:app"]
    for task, bundle in bundles.items():
        arguments += ["--conf", task, str(bundle.resolve())]
    server = Main()
    server.action_start_server(server.args_parser().parse_args(arguments))
