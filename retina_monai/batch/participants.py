"""The user's own table about the photographs, joined to the results by file name."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from retina_monai.errors import InputError
from retina_monai.tables import read_table

#: What people call the column that names the photograph, best first.
FILE_HEADINGS = ("file", "filename", "file_name", "image", "image_name", "photograph", "path")


@dataclass(frozen=True)
class Participants:
    """``cells`` holds the texts of ``columns`` by photograph; ``strays`` names the other rows."""

    columns: list[str]
    cells: dict[str, list[str]]
    strays: list[str]

    @classmethod
    def read(cls, path: Path, names: Sequence[str], taken: Collection[str]) -> Self:
        """Join a table to ``names``. A heading among ``taken`` gets ``participant_`` in front."""
        table, index = read_table(path, FILE_HEADINGS), NameIndex(names)
        key = next(table.names.index(name) for name in FILE_HEADINGS if name in table.names)
        kept = [
            n
            for n, heading in enumerate(table.headings)
            if n != key and (heading or any(cells[n] for _, cells in table.rows))
        ]
        headings = (table.headings[n] or f"column_{n + 1}" for n in kept)
        columns = [f"participant_{name}" if name in taken else name for name in headings]
        if twice := [name for name in columns if columns.count(name) > 1]:
            raise InputError(f"'{path}' has two columns called {twice[0]!r}.")
        joined: dict[str, list[str]] = {}
        strays = []
        for line, cells in table.rows:
            own = [cells[n] for n in kept]
            if (name := index.find(cells[key], f"Line {line} of '{path}'")) is None:
                strays.append(cells[key] or f"line {line}")
            elif joined.setdefault(name, own) != own:
                raise InputError(
                    f"Line {line} of '{path}' is a second, different row for {name!r}."
                )
        if not joined:
            raise InputError(
                f"No row of '{path}' names one of the photographs, such as {names[0]!r}."
            )
        return cls(columns, joined, strays)

    def of(self, name: str) -> dict[str, str]:
        return dict(zip(self.columns, self.cells.get(name, ()), strict=False))


class NameIndex:
    """Finds a photograph by its name as people type it: in any case, folder or extension."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = set(names)
        self._by_ending: dict[str, set[str]] = defaultdict(set)
        for name in names:
            for ending in _endings(name):
                for spelling in (ending, ending.removesuffix(PurePosixPath(ending).suffix)):
                    self._by_ending[spelling].add(name)

    def find(self, typed: str, where: str) -> str | None:
        if typed in self._exact:
            return typed
        for number, ending in enumerate(_endings(typed)):
            # A longer path may lead to a photograph, but another folder's file is another one.
            matches = sorted(
                n
                for n in self._by_ending.get(ending, ())
                if not number or next(_endings(n)) == ending
            )
            if len(matches) > 1:
                raise InputError(f"{where}: {typed!r} may be {matches[0]!r} or {matches[1]!r}.")
            if matches:
                return matches[0]
        return None


def _endings(name: str) -> Iterator[str]:
    """The path, then the same without its first folder, and so on."""
    parts = PurePosixPath(unicodedata.normalize("NFC", name).casefold().replace("\\", "/")).parts
    return ("/".join(parts[start:]) for start in range(len(parts)))
