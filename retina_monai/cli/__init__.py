"""The ``retina-monai`` command. Each subcommand has a module with ``add_arguments`` and ``run``.

A command imports what it needs when it runs, so that ``--help`` answers at once.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module

from retina_monai import __version__
from retina_monai.cli.arguments import Exit
from retina_monai.errors import InputError, printable

COMMANDS = {
    "segment": "segment photographs; write masks, tables and a report",
    "review": "correct the findings in a browser",
    "measure": "make the tables again from corrections",
    "share": "write a report as one zip file",
    "compare": "show what changed between two visits of one eye",
    "demo": "segment the built-in photograph",
    "train": "fine-tune a shipped model on your own labels",
    "evaluate": "score weights or other tools' predictions on labelled photographs",
    "export": "write a model as a standard MONAI bundle, with ONNX",
    "label": "start a MONAI Label server",
    "explain": "draw where RTNet attends, for one point of a photograph",
    "study": "train and score the rows of one of the papers' tables",
    "figure": "draw one of the papers' figures",
}

_DESCRIPTION = """\
Find vessels, diabetic retinopathy lesions, the optic disc and the fovea in
colour fundus photographs, and measure them. For research use only.
Nothing leaves this machine."""

_EXAMPLES = """\
examples:
  retina-monai demo
  retina-monai segment photographs/ -o results/
  retina-monai segment --help"""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    options = _parser(arguments[:1]).parse_args(arguments)
    try:
        return int(options.run(options) or Exit.DONE)
    except InputError as error:
        return _fail(Exit.BAD_INPUT, f"error: {error}")
    except OSError as error:
        return _fail(Exit.STOPPED, f"stopped: {error}. Put that right and run the command again.")
    except KeyboardInterrupt:
        return _fail(Exit.INTERRUPTED, "interrupted. The same command goes on from here.")


def _parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        prog="retina-monai", description=_DESCRIPTION, epilog=_EXAMPLES, formatter_class=layout
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        own = commands.add_parser(name, help=summary, formatter_class=layout)
        if name in chosen:
            command = import_module(f"{__name__}.{name}")
            own.description = command.__doc__
            own.set_defaults(run=command.run)
            command.add_arguments(own)
    return parser


def _fail(code: Exit, message: str) -> int:
    print(*map(printable, f"retina-monai: {message}".split("\n")), sep="\n", file=sys.stderr)
    return int(code)
