"""What is remembered of one photograph between runs."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from retina_monai.atomic import write_bytes
from retina_monai.findings import Reported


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
        findings: the notes of `save_findings`; empty for a failure, and in records of 0.4.0.
        artefacts: the numbers of the lesions that are taken for the camera's.
        decided: the digest of the review and the edited masks that its outputs reflect.
        set_aside: its rows in ``set_aside.csv``.
        unrevised: the digests of its files and rows as they were first written, if revised since.
    """

    source: str
    photograph: str | None
    recipe: str
    row: dict[str, Any]
    lesions: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, str | None] = field(default_factory=dict)
    findings: dict[str, Any] = field(default_factory=dict)
    artefacts: list[int] = field(default_factory=list)
    decided: str = ""
    set_aside: list[dict[str, Any]] = field(default_factory=list)
    unrevised: dict[str, str | None] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.row["file"])

    @property
    def identity(self) -> tuple[str, str]:
        """Short digests of the photograph, and of the lesions that were found in it."""
        spots = hashlib.sha256(self.findings.get("spots", "").encode()).hexdigest()
        return (self.photograph or "")[:16], spots[:16]

    @property
    def stamp(self) -> str:
        """Differs whenever a page that was open before would show something else."""
        shown = [self.photograph, self.findings, self.artefacts, self.decided.partition("/")[0]]
        return hashlib.sha256(_as_json(shown).encode()).hexdigest()[:10]

    @classmethod
    def read(cls, path: Path) -> Record | None:
        """Return None if there is no record, or only what a power cut left of one."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return None

    def reporting(self, reported: Reported) -> Self:
        """This record with the rows of ``reported``."""
        row = self.row | reported.measurements
        if reported.lesions is not None:
            row["set_aside_count"] = len(reported.set_aside)
        return replace(self, row=row, lesions=reported.lesion_table, set_aside=reported.set_aside)

    def repeats(self, earlier: Record) -> bool:
        """Whether this holds all of ``earlier``'s results, so that replacing it loses nothing."""
        # A failure has no files. Revisions do not count, since they can be made again.
        return not earlier.files or earlier.first_digests().items() <= self.first_digests().items()

    def first_digests(self) -> dict[str, str | None]:
        rows = hashlib.sha256(_as_json([self.row, self.lesions]).encode()).hexdigest()
        return self.unrevised or self.files | {"rows": rows}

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
