"""Serve the report to this machine, and save corrections straight into its folder."""

import argparse
import signal
from contextlib import suppress

from retina_monai.cli.arguments import folder
from retina_monai.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", type=folder, metavar="OUT", help="a folder that segment wrote")
    parser.add_argument("--port", type=int, default=0, help="default: any that is free")


def run(options: argparse.Namespace) -> None:
    from retina_monai.batch.measuring import measure_folder
    from retina_monai.batch.serving import ReviewServer

    if not 0 <= options.port < 2**16:
        raise InputError(f"--port must be from 1 to 65535, got {options.port}.")
    measure_folder(options.out)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ReviewServer(options.out, options.port) as server, suppress(KeyboardInterrupt):
        print(f"Open {server.address} in a browser. Ctrl-C ends the review.", flush=True)
        server.serve_forever()
