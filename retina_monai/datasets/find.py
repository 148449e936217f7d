"""From folders to records: each folder's layout is recognised by the names in it."""

from collections.abc import Sequence
from pathlib import Path

from retina_monai.datasets.chase import read_chase
from retina_monai.datasets.graded import read_graded
from retina_monai.datasets.hrf import read_hrf
from retina_monai.datasets.idrid import read_idrid
from retina_monai.datasets.plain import read_plain
from retina_monai.datasets.record import Record
from retina_monai.errors import InputError

# Each returns no records for a folder that is not in its layout.
_READERS = (read_idrid, read_chase, read_hrf, read_plain, read_graded)


def find_records(
    folders: str | Path | Sequence[str | Path], classes: Sequence[str]
) -> list[Record]:
    """The records of all splits that label at least one of ``classes`` (all, if that is empty)."""
    if isinstance(folders, str | Path):
        folders = [folders]
    return [record for folder in folders for record in _labelling(Path(folder), classes)]


def _labelling(folder: Path, classes: Sequence[str]) -> list[Record]:
    if not folder.is_dir():
        raise InputError(f"The data folder '{folder}' does not exist.")
    records = _read(folder) or [r for sub in sorted(folder.iterdir()) for r in _read(sub)]
    wanted = [record for record in records if not classes or record.classes & set(classes)]
    if not wanted:
        raise InputError(f"'{folder}' has no labels for {', '.join(classes)}.")
    return wanted


def _read(folder: Path) -> list[Record]:
    return next((records for read in _READERS if (records := read(folder))), [])
