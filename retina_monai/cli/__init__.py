"""The ``retina-monai`` command. Each subcommand has a module with ``add_arguments`` and ``run``.

A command imports what it needs when it runs, so that ``--help`` answers at once.
"""

import argparse
import sys
from collections.abc import Sequence

from retina_monai import __version__
from retina_monai.cli import (
    demo,
    evaluate,
    explain,
    export,
    figure,
    label,
    measure,
    review,
    segment,
    share,
    study,
)
from retina_monai.cli.arguments import Exit
from retina_monai.errors import InputError, printable

COMMANDS = (segment, review, measure, share, demo, evaluate, export, label, explain, study, figure)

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
    options = build_parser().parse_args(arguments)
    try:
        return int(options.run(options) or Exit.DONE)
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
    for command in COMMANDS:
        name, description = command.__name__.rpartition(".")[2], str(command.__doc__)
        summary = description[0].lower() + description.splitlines()[0][1:].removesuffix(".")
        own = commands.add_parser(
            name, help=summary, description=description, formatter_class=layout
        )
        own.set_defaults(run=command.run)
        command.add_arguments(own)
    return parser


def _fail(code: Exit, message: str) -> int:
    print(*map(printable, f"retina-monai: {message}".split("\n")), sep="\n", file=sys.stderr)
    return int(code)
