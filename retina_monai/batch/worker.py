"""Bring one photograph's outputs up to date."""

import errno
import hashlib
import json
import logging
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from retina_monai import __version__
from retina_monai.batch.edited_masks import adopt_edits
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.inputs import Input, as_text
from retina_monai.batch.outputs import OutputOptions, write_outputs
from retina_monai.batch.raw import save_findings
from retina_monai.batch.record import Record, digest_of
from retina_monai.batch.summary import without_folders
from retina_monai.errors import InputError, printable
from retina_monai.imaging.quality import Status

if TYPE_CHECKING:
    from retina_monai.inference.segmenter import Segmenter

logger = logging.getLogger(__name__)

# These would fail every photograph alike, so they stop the run.
_DISK_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}


class Outcome(NamedTuple):
    name: str
    status: str
    message: str
    reused: bool


class Worker:
    """Call it with an `Input`, from any thread. A photograph's trouble becomes a failed row."""

    def __init__(self, segmenter: Segmenter, folder: OutputFolder, options: OutputOptions) -> None:
        self._segmenter = segmenter
        self._folder = folder
        self._options = options
        self._recipe = _recipe_digest(segmenter.describe(), segmenter.columns, options)

    def __call__(self, photograph: Input) -> Outcome:
        # Taken first: if the file changes while it is being read, the next run will notice.
        digest = digest_of(Path(photograph.source))
        record = self._folder.record(photograph.name)
        if record is not None and not self._folder.is_intact(record):
            with suppress(InputError):  # What is no mask goes to `earlier`, like any stray file.
                record = adopt_edits(self._folder, record)
            if not self._folder.is_intact(record):
                record = None
        if record is not None and self._is_current(record, digest):
            return Outcome(photograph.name, record.row["status"], record.row["message"], True)

        record = Record(photograph.source, digest, self._recipe, row={"file": photograph.name})
        try:
            record = self._segment(record)
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise
            logger.debug("%s failed", photograph.name, exc_info=True)
            failure = {"status": Status.FAILED, "message": _explain(error, photograph)}
            record = replace(record, row=record.row | failure)
            with self._folder.staging() as nothing:
                self._folder.install(record, nothing)
        return Outcome(photograph.name, record.row["status"], record.row["message"], False)

    def _is_current(self, record: Record, digest: str | None) -> bool:
        return (
            (record.photograph, record.recipe) == (digest, self._recipe)
            and record.row["status"] != Status.FAILED  # The cause may have passed.
            and bool(record.findings)
        )

    def _segment(self, record: Record) -> Record:
        source = Path(record.source)
        if record.photograph is None:
            raise InputError(f"Cannot be read: {_why_unreadable(source)}.")
        result = self._segmenter.segment(source)
        row = {**record.row, "status": result.status, "message": result.message}
        row |= {"corrected": 0, "reviewed": 0}
        reported, pixels = result.reported, result.photograph.pixels
        record = replace(record, row=row, artefacts=sorted(reported.decisions.set_aside))
        with self._folder.staging() as staged:
            notes = save_findings(staged, record.name, reported.findings, pixels)
            record = replace(record.reporting(reported), findings=notes)
            write_outputs(staged, record, result, self._options)
            self._folder.install(record, staged)
        return record


def _recipe_digest(description: dict[str, Any], columns: list[str], options: OutputOptions) -> str:
    recipe = [__version__, without_folders(description), columns, asdict(options)]
    return hashlib.sha256(json.dumps(recipe, sort_keys=True).encode()).hexdigest()


def _why_unreadable(path: Path) -> str:
    try:
        path.stat()
    except OSError as error:
        return str(error.strerror).lower()
    if path.is_dir():
        return "a folder that cannot be listed"
    return "no permission, or a faulty disk" if path.is_file() else "not a regular file"


def _explain(error: Exception, photograph: Input) -> str:
    """A line for ``results.csv``, which gets passed on and so must not say where files lie."""
    if isinstance(error, InputError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "There was not enough memory. Free some, and run the command again."
    elif isinstance(error, OSError) and error.strerror:
        message = f"{error.strerror}."
    else:
        message = f"Unexpected {type(error).__name__}: {error}".removesuffix(": ")
    for spelling in (photograph.source, repr(photograph.source)[1:-1]):
        message = message.replace(spelling, photograph.name)
    return printable(as_text(message).replace("\n", " "))
