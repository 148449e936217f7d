"""What is remembered of one photograph between runs."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from retina_monai.atomic import write_bytes


@dataclass(frozen=True)
class Record:
    """One photograph's results, and what they were made from.

    Attributes:
        source: where the photograph was.
        photograph: the digest of its content; None if it could not be read.
        recipe: the digest of the version, weights and settings.
        row: its row in ``results.csv``.
        lesions: its rows in ``lesions.csv``.
        files: the digest of each file written for it, by path under the output folder.
    """

    source: str
    photograph: str | None
    recipe: str
    row: dict[str, Any]
    lesions: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Record | None:
        """Return None if there is no record, or only what a power cut left of one."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return None

    def repeats(self, earlier: Record) -> bool:
        """Whether this holds all of ``earlier``'s results, so that replacing it loses nothing."""
        if not earlier.files:  # A failure has none.
            return True
        same_tables = _as_json([self.row, self.lesions]) == _as_json([earlier.row, earlier.lesions])
        return same_tables and earlier.files.items() <= self.files.items()

    def write(self, path: Path) -> None:
        write_bytes(path, _as_json(vars(self)).encode())


def _as_json(value: object) -> str:
    return json.dumps(value, default=lambda scalar: scalar.item())


def digest_of(path: Path) -> str | None:
    """The SHA-256 of a file, or None if there is no file to read.

    Sizes and dates would miss some changes, and see one in every copy.
    """
    digest = hashlib.sha256()
    try:
        if not path.is_file():  # Reading a pipe could take for ever.
            return None
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    except OSError:
        return None
    return digest.hexdigest()
