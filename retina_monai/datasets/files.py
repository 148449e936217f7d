"""Finding a data set's files."""

import os
from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.imaging.discover import is_photograph_file


def pictures(folder: Path, pattern: str = "*") -> list[Path]:
    """The photographs or masks that match, sorted; none if the folder does not exist."""
    return sorted(filter(is_photograph_file, folder.glob(pattern)))


def pictures_below(folder: Path) -> list[Path]:
    """The photographs or masks in a folder and in those inside it."""
    inner = [
        sub for sub in subfolders(folder) if not folder.resolve().is_relative_to(sub.resolve())
    ]
    return pictures(folder) + [path for sub in inner for path in pictures_below(sub)]


def subfolders(folder: Path) -> list[Path]:
    """Sorted, without those that are hidden, closed to us, or left by an archiver."""
    return sorted(
        path
        for path in folder.glob("[!.]*")
        if os.access(path, os.R_OK | os.X_OK) and path.is_dir() and path.name != "__MACOSX"
    )


def required_mask(path: Path, image: Path) -> Path:
    if not path.is_file():
        raise InputError(f"The mask of '{image.name}' is missing: expected '{path}'.")
    return path


def optional_mask(path: Path) -> Path | None:
    return path if path.is_file() else None
