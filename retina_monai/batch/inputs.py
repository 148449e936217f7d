"""Find the photographs under the paths given, and give each a name of its own."""

import os
import re
import unicodedata
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from retina_monai.batch.layout import is_output
from retina_monai.errors import InputError
from retina_monai.imaging.discover import is_photograph_file

# How Python hands over the bytes of a file name that are not valid UTF-8.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Input(NamedTuple):
    """A file to try. ``name`` is its ``file`` in the tables and its folder under ``images``."""

    name: str
    source: str


@dataclass(frozen=True)
class Inputs:
    """What was found under ``roots``; ``passed_over`` counts the files that are not photographs."""

    roots: list[Path]
    photographs: list[Input]
    passed_over: int


def find_inputs(paths: Sequence[str | Path], out: Path) -> Inputs:
    """List the photographs in ``paths``, in a fixed order, leaving out any run's outputs.

    Names are relative to the folder given. If two paths hold the same name, every name starts with
    as many of the enclosing folders as it takes to tell them apart.
    """
    roots = [_existing_input(path) for path in paths]
    walk = _Walk(out)
    found = [(root, file) for root in roots for file in walk.photographs(root)]
    if not found:
        raise InputError(
            f"No photographs in {', '.join(repr(str(path)) for path in paths[:3])}"
            f"{' and the other paths' if len(paths) > 3 else ''} "
            f"({walk.passed_over} other files passed over; outputs of a run are never read)."
        )
    names = _relative_names(found)
    photographs = [Input(name, str(file)) for name, (_, file) in zip(names, found, strict=True)]
    return Inputs(roots, sorted(photographs), walk.passed_over)


def with_distinct_names(photographs: Sequence[Input], ignore_case: bool) -> list[Input]:
    """Number the names that the output's file system would take for one: ``a.jpg (2)``."""

    def folded(name: str) -> str:
        return unicodedata.normalize("NFC", name).casefold() if ignore_case else name

    taken: set[str] = set()
    distinct = []
    for name, source in photographs:
        candidate, number = name, 1
        while folded(candidate) in taken:
            number += 1
            candidate = f"{name} ({number})"
        taken.add(folded(candidate))
        distinct.append(Input(candidate, source))
    return distinct


def as_text(text: str) -> str:
    """Spell the bytes of a file name that are not UTF-8 as ``%E9``."""
    return _STRAY_BYTE.sub(lambda byte: f"%{ord(byte[0]) & 0xFF:02X}", text)


def _existing_input(given: str | Path) -> Path:
    path = Path(given)
    if given == "" or not path.exists():
        raise InputError(f"No such file or folder: {str(given)!r}.")
    # A link keeps its own name, which is the one that the user knows.
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _relative_names(found: Sequence[tuple[Path, Path]]) -> list[str]:
    starts = [min(len(root.parts), len(file.parts) - 1) for root, file in found]
    for extra in range(max(starts)):
        names = [
            "/".join(file.parts[max(1, start - extra) :])
            for (_, file), start in zip(found, starts, strict=True)
        ]
        if len(set(names)) == len(names):
            break
    return [as_text(name) for name in names]


def _is_within_output(path: Path) -> bool:
    return any(map(is_output, (path, *path.parents)))


class _Walk:
    """Visits each folder once, however many links or arguments lead to it."""

    def __init__(self, out: Path) -> None:
        self.passed_over = 0
        self._out = out.resolve()
        self._visited: set[Path] = set()

    def photographs(self, root: Path) -> Iterator[Path]:
        if _is_within_output(root):
            return
        if not root.is_dir():
            yield from self._file(root, root.parent.resolve())
            return
        # Links wait until the end, so that a folder goes by its real name where it has one.
        pending = deque([root])
        while pending:
            folder = pending.popleft()
            real = folder.resolve()
            if folder == root or not self._leads_astray(real, root):
                yield from self._folder(folder, real, pending)

    def _leads_astray(self, real: Path, root: Path) -> bool:
        return real == self._out or root.resolve().is_relative_to(real) or _is_within_output(real)

    def _folder(self, folder: Path, real: Path, pending: deque[Path]) -> Iterator[Path]:
        if not self._first_visit(real):
            return
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            yield folder  # It gets a failed row, so that nobody takes the table for complete.
            return
        for entry in entries:
            path = folder / entry.name
            if is_output(path):
                continue
            if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise)
                yield from self._file(path, real)
            elif entry.name.startswith("."):  # a wastebasket, or a cache of thumbnails
                self.passed_over += 1
            elif entry.is_symlink():
                pending.append(path)
            else:
                pending.appendleft(path)

    def _file(self, path: Path, real_folder: Path) -> Iterator[Path]:
        if not self._first_visit(real_folder / path.name):
            return
        try:
            worth_trying = is_photograph_file(path)
        except OSError:
            worth_trying = True  # Its failed row will say why it cannot be looked at.
        if worth_trying:
            yield path
        else:
            self.passed_over += 1

    def _first_visit(self, real: Path) -> bool:
        first = real not in self._visited
        self._visited.add(real)
        return first
