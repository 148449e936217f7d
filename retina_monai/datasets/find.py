"""From folders to records: each folder's layout is recognised by the names in it."""

import os
from collections.abc import Sequence
from pathlib import Path

from retina_monai.datasets.chase import read_chase
from retina_monai.datasets.ddr import read_ddr
from retina_monai.datasets.deepdrid import read_deepdrid
from retina_monai.datasets.drive import read_drive
from retina_monai.datasets.files import subfolders
from retina_monai.datasets.fives import read_fives
from retina_monai.datasets.graded import read_graded
from retina_monai.datasets.hrf import read_hrf, read_hrf_av
from retina_monai.datasets.idrid import read_idrid
from retina_monai.datasets.plain import read_plain
from retina_monai.datasets.record import Record
from retina_monai.datasets.reviewed import read_reviewed
from retina_monai.datasets.rfmid import read_rfmid
from retina_monai.datasets.stare import read_stare
from retina_monai.errors import InputError
from retina_monai.tasks.lesions import LESIONS
from retina_monai.tasks.vessels import VESSELS

# Each returns no records for a folder that is not in its layout.
_READERS = (
    *(read_idrid, read_ddr, read_drive, read_stare, read_chase, read_hrf, read_fives),
    *(read_reviewed, read_hrf_av, read_plain, read_graded, read_rfmid, read_deepdrid),
)
# Archives unpack into a folder of their own, and IDRiD's and DDR's have another inside.
_WRAPPERS = 2


def find_records(
    folders: str | Path | Sequence[str | Path], classes: Sequence[str]
) -> list[Record]:
    """The records of all splits that label at least one of ``classes`` (all, if that is empty).

    Raises:
        InputError: if a folder is missing, is in no known layout, or lacks those labels.
    """
    if isinstance(folders, str | Path):
        folders = [folders]
    if not folders or "" in folders:
        raise InputError("The name of the data folder is empty.")
    paths = [Path(os.path.normpath(Path(folder).expanduser().absolute())) for folder in folders]
    # A set that is named twice counts once.
    records = {
        record.image: record
        for folder in paths
        for record in _labelling(folder, _records_of(folder), classes)
    }
    return list(records.values())


def _records_of(folder: Path) -> list[Record]:
    if not os.access(folder, os.R_OK) or not folder.is_dir():
        problem = (
            "is not a folder that can be read" if os.path.lexists(folder) else "does not exist"
        )
        raise InputError(f"The data folder '{folder}' {problem}.")
    sets = _sets_below(folder, _WRAPPERS)
    if not sets:
        raise InputError(
            f"'{folder}' is in no known layout. Expected photographs in 'images' and their masks "
            "in 'masks', or IDRiD, DDR, DRIVE, STARE, CHASE_DB1, HRF, HRF_AV or FIVES as published."
        )
    if len(sets) > 1:
        names = ", ".join(f"'{path.relative_to(folder)}'" for path in sets)
        raise InputError(f"'{folder}' holds several data sets ({names}): name those to use.")
    return next(iter(sets.values()))


def _sets_below(folder: Path, depth: int) -> dict[Path, list[Record]]:
    for read in _READERS:
        if records := read(folder):
            return {folder: records}
    inner = subfolders(folder) if depth else []
    return {path: found for sub in inner for path, found in _sets_below(sub, depth - 1).items()}


def _labelling(folder: Path, records: list[Record], classes: Sequence[str]) -> list[Record]:
    if not classes:
        return records
    names = ", ".join(classes)
    wanted = [record for record in records if record.classes & set(classes)]
    if not wanted:
        labelled = sorted({name for record in records for name in record.classes})
        message = (
            f"'{folder}' has no labels for {names}: it labels {', '.join(labelled) or 'nothing'}."
        )
        if VESSELS in labelled and set(classes) & set(LESIONS):
            message += (
                " Masks of one class count as vessels unless they are in a folder such as "
                "'masks/ex/', or 'masks/lesions/' for label maps."
            )
        elif any(any(record.masks.values()) for record in records):
            message += " A mask's folder can say what it shows, as 'masks/arteries_veins/' does."
        raise InputError(message)
    for record in records:
        if any(record.masks.values()) and not record.classes & set(classes):
            raise InputError(f"The mask of '{record.image}' for {names} is missing.")
    return wanted
