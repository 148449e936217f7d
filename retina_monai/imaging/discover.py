"""Which of a folder's files are photographs."""

from pathlib import Path

_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".ppm", ".gif", ".webp")


def is_photograph_file(path: str | Path) -> bool:
    """Whether to try this file, rather than pass over it."""
    name = Path(path).name.lower()
    return not name.startswith(".") and name.endswith(_SUFFIXES)
