"""The output folder. Only this module replaces, moves or deletes anything in it.

Files are written in a staging folder and renamed into place, and the digest of each is noted
first. So whenever a run stops, the next can tell what is finished, what is its own to replace,
and what somebody else wrote or edited.
"""

import json
import os
import shutil
import time
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from retina_monai.atomic import write_bytes
from retina_monai.batch import layout
from retina_monai.batch.inputs import Input
from retina_monai.batch.record import Record, digest_of
from retina_monai.errors import InputError
from retina_monai.review.file import ReviewFile


class OutputFolder:
    """The folder ``path``, as one run sees it. Threads and ranks may share it by photograph.

    Attributes:
        earlier: where this run moves results that it would otherwise destroy; made when needed.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.earlier = path / time.strftime(layout.EARLIER)
        while self.earlier.exists():
            time.sleep(0.2)
            self.earlier = path / time.strftime(layout.EARLIER)
        self._state = path / layout.STATE
        self._staging = self._state / "staging"
        self.review = ReviewFile(path / layout.REVIEW, self._state / "review.lock")

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out, or raise `InputError` if the folder is not ours to write in."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"The output folder {str(self.path)!r} is a file.")
        if not self._state.is_dir():
            for name in layout.RESERVED:
                self._refuse_unless_ours(name, digests=())
        self._state.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._state / "lock").acquire(timeout=0)
        except Timeout:
            raise InputError(
                f"Another run is writing to {str(self.path)!r}. "
                "Wait for it, or choose another output folder."
            ) from None
        with lock:
            self.check_summaries()
            shutil.rmtree(self._staging, ignore_errors=True)  # what a killed run left
            yield

    def ignores_case(self) -> bool:
        """Whether the file system takes ``A.jpg`` and ``a.jpg`` for one name."""
        return self._state.with_name(layout.STATE.upper()).exists()

    def switch_to(self, photographs: Sequence[Input], roots: Sequence[Path]) -> None:
        """Keep what the last run found for photographs that this one will not list.

        Its tables go to `earlier`, and so do the masks of photographs that have left ``roots``.
        Masks of photographs from elsewhere stay, ready for the next run that names them.
        """
        sources, searched = dict(photographs), set(roots)
        dropped = {
            name: Path(source)
            for name, source in self.load("inputs").items()
            if sources.get(name) != source and not self._has_moved(name, sources.get(name))
        }
        if dropped:
            self._withdraw_summaries()
        for name, source in dropped.items():
            if not searched.isdisjoint([source, *source.parents]) and (old := self.record(name)):
                self._remove(old.files, keep=True)
                self._record_path(name).unlink()
        self.save("inputs", sources)

    def record(self, name: str) -> Record | None:
        return Record.read(self._record_path(name))

    def records(self, names: Iterable[str]) -> Iterator[Record]:
        """The records of photographs that are done, one at a time."""
        for name in names:
            if (record := self.record(name)) is None:
                raise InputError(
                    f"The results for {name!r} are not in {str(self.path)!r}. "
                    "Several hosts must share the output folder."
                )
            yield record

    def is_intact(self, record: Record) -> bool:
        """Whether every file of ``record`` is still as it was written."""
        return all(self._digest(name) == digest for name, digest in record.files.items())

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield an empty folder to lay out like the output folder, for `install` or `publish`."""
        staged = self._staging / uuid.uuid4().hex[:12]
        staged.mkdir(parents=True)
        try:
            yield staged
        finally:
            shutil.rmtree(staged, ignore_errors=True)

    def install(self, record: Record, staged: Path) -> None:
        """Replace all that the folder holds for one photograph with the files in ``staged``.

        Earlier results go to `earlier`, all together, unless the new ones repeat them exactly.
        """
        files = _digests_under(staged)
        record = replace(record, files=files)
        if old := self.record(record.name):
            if is_lost := not record.repeats(old):
                self._withdraw_summaries()  # They would contradict the new masks.
            self._remove(old.files, keep=is_lost)
        self._move_in(record, files, staged)

    def revise(self, record: Record, staged: Path) -> None:
        """Replace only the files in ``staged``. The old ones can be made again, and are deleted."""
        (old,), files = self.records([record.name]), _digests_under(staged)
        self._remove({name: old.files.get(name) for name in files}, keep=False)
        record = replace(record, files=old.files | files, unrevised=old.first_digests())
        self._move_in(record, files, staged)

    def accept(self, record: Record, name: str) -> Record:
        """Take one of a record's files as it now is, since a copy of it has been kept."""
        files = record.files | {name: self._digest(name)}
        record = replace(record, files=files, unrevised=record.first_digests())
        record.write(self._record_path(record.name))
        return record

    def publish(self, staged: Path) -> None:
        """Replace the tables and the report with those in ``staged``."""
        self.check_summaries()  # again, since the run may have taken hours
        for name in layout.SUMMARIES:  # Any that are still here list nothing that the new lack.
            (self.path / name).unlink(missing_ok=True)
        self.save("summaries", _digests_under(staged))
        for name in layout.SUMMARIES:
            _move(staged / name, self.path / name)

    def _move_in(self, record: Record, files: Collection[str], staged: Path) -> None:
        path = self._record_path(record.name)
        for name in files:
            self.set_aside(name)
        record.write(staged / path.name)
        _move(staged / path.name, path)
        for name in files:
            _move(staged / name, self.path / name)

    def _has_moved(self, name: str, new_source: str | None) -> bool:
        """Whether the photograph last seen as ``name`` is the one now at ``new_source``."""
        if new_source is None or (record := self.record(name)) is None:
            return False
        return digest_of(Path(new_source)) == record.photograph

    def check_summaries(self) -> None:
        written = self.load("summaries")
        for name in layout.SUMMARIES:
            self._refuse_unless_ours(name, list(written.values()))

    def _refuse_unless_ours(self, name: str, digests: Sequence[str]) -> None:
        if os.path.lexists(self.path / name) and self._digest(name) not in digests:
            raise InputError(
                f"{str(self.path / name)!r} was not written by retina-monai, or was changed since. "
                "Move or rename it, or choose another output folder."
            )

    def _withdraw_summaries(self) -> None:
        for name, digest in self.load("summaries").items():
            if self._digest(name) == digest:
                self.set_aside(name)

    def _remove(self, files: Mapping[str, str | None], keep: bool) -> None:
        for name, digest in files.items():
            if keep or self._digest(name) != digest:  # It may have been corrected by hand.
                self.set_aside(name)
            else:
                (self.path / name).unlink(missing_ok=True)
        for folder in {(self.path / name).parent for name in files}:
            with suppress(OSError):  # not empty
                folder.rmdir()

    def set_aside(self, name: str) -> None:
        """Move a file or folder to `earlier`, if it exists."""
        if (self.path / name).exists():
            with suppress(FileNotFoundError):  # Another thread or rank moved a table first.
                _move(self.path / name, self.earlier / name)

    def _digest(self, name: str) -> str | None:
        return digest_of(self.path / name)

    def _record_path(self, name: str) -> Path:
        return self._state / "records" / f"{layout.key_of(name)}.json"

    def load(self, note: str) -> dict[str, Any]:
        """What `save` stored under a name, or nothing."""
        try:
            return dict(json.loads((self._state / f"{note}.json").read_bytes()))
        except FileNotFoundError, ValueError:
            return {}

    def save(self, note: str, content: dict[str, Any]) -> None:
        write_bytes(self._state / f"{note}.json", json.dumps(content).encode())


def _digests_under(folder: Path) -> dict[str, str | None]:
    files = filter(Path.is_file, folder.rglob("*"))
    return {file.relative_to(folder).as_posix(): digest_of(file) for file in files}


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.replace(target)
