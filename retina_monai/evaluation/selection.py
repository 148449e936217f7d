"""From folders to the photographs that are scored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from retina_monai.datasets import Record, find_records
from retina_monai.datasets.demo import DEMO
from retina_monai.datasets.labels import check_records
from retina_monai.errors import InputError
from retina_monai.tasks.lesions import LESIONS


@dataclass(frozen=True)
class DataSet:
    """One split of one data set, under a ``name`` that no other in the evaluation has."""

    name: str
    folder: str | Path
    split: str
    records: list[Record]
    note: str

    @property
    def is_demo(self) -> bool:
        return self.records[0].source == DEMO


def select_data(folders: Sequence[str | Path], classes: Sequence[str], split: str) -> list[DataSet]:
    """The photographs of ``split`` in each set; its validation split where it has no test split."""
    if split not in ("test", "validation", "all"):
        raise InputError(f"split must be test, validation or all, got {split!r}.")
    selected: list[DataSet] = []
    for folder in folders:
        records = find_records(folder, classes)
        if tuple(classes) == LESIONS and any(record.grade is not None for record in records):
            # A diseased eye without masks labels no lesion, but its grade is scored.
            records = [
                record
                for record in find_records(folder, ())
                if record.grade is not None or record.classes & set(classes)
            ]
        name = records[0].source
        if any(data.name == name for data in selected):
            name += f"-{len(selected) + 1}"
        selected.append(_one_split(name, folder, records, split))
    return selected


def _one_split(name: str, folder: str | Path, records: list[Record], split: str) -> DataSet:
    note = ""
    if split == "test" and all(record.split != "test" for record in records):
        split, note = "validation", "It has no test split, so its validation split is scored."
    chosen = [record for record in records if split in (record.split, "all")]
    if not chosen:
        wanted = "test or validation" if note else split
        raise InputError(f"'{folder}' has no labelled photographs in a {wanted} split.")
    check_records(chosen)
    return DataSet(name, folder, split, chosen, note)
