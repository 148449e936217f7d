"""Finding a data set's files."""

from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.imaging.discover import is_photograph_file


def pictures(folder: Path, pattern: str = "*") -> list[Path]:
    """The photographs or masks that match, sorted; none if the folder does not exist."""
    return sorted(p for p in folder.glob(pattern) if p.is_file() and is_photograph_file(p))


def required_mask(path: Path, image: Path) -> Path:
    if not path.is_file():
        raise InputError(f"The mask of '{image.name}' is missing: expected '{path}'.")
    return path


def optional_mask(path: Path) -> Path | None:
    return path if path.is_file() else None
