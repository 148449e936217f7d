"""Where a figure may be written."""

import os
from pathlib import Path

from matplotlib.figure import Figure

from retina_monai.atomic import atomic
from retina_monai.errors import InputError

SUFFIXES = (".png", ".jpg", ".jpeg", ".pdf", ".svg")


def check_free(path: Path) -> None:
    """Call this before the work. A file that is already there could be someone's photograph."""
    if os.path.lexists(path):
        raise InputError(f"'{path}' already exists, and is not overwritten. Name a new file.")
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"The figure's name must end in {', '.join(SUFFIXES)}, got '{path}'.")


def save_figure(figure: Figure, path: Path) -> None:
    with atomic(path) as temporary:
        figure.savefig(temporary)
