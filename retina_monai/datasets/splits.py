"""Names of the splits, and validation photographs for sets that name none."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace

from retina_monai.datasets.labels import shows
from retina_monai.datasets.record import Record, Split

#: What people call the splits, in lower case.
SPLIT_NAMES: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}

_EYE = re.compile(r"([ _/-](left|right|od|os|l|r)|(?<=\d)[lr])$", re.IGNORECASE)


def with_validation(records: list[Record]) -> list[Record]:
    """The same records; if none is for validation, some of those for training become so."""
    if any(record.split == "validation" for record in records):
        return records
    chosen = _validation_names(record.name for record in records if record.split == "train")
    if chosen and not any(shows(record) for record in records if record.name in chosen):
        # Healthy eyes alone cannot tell good weights from bad. One that shows a class joins them.
        ranked = sorted((r for r in records if r.split == "train"), key=lambda r: _digest(r.name))
        showing = (_EYE.sub("", record.name) for record in ranked if shows(record))
        if (first := next(showing, None)) and any(other != first for other in showing):
            chosen |= {record.name for record in ranked if _EYE.sub("", record.name) == first}
    return [replace(r, split="validation") if r.name in chosen else r for r in records]


def _validation_names(names: Iterable[str]) -> set[str]:
    """A sixth of the names, and at least one unless that would leave none to train on.

    Two eyes named alike (``12_left``, ``12_right``) stay together. Choosing by a hash of the name
    gives the same split on every machine, and one that adding photographs hardly changes.
    """
    person_of = {name: _EYE.sub("", name) for name in names}
    people = sorted(set(person_of.values()), key=_digest)
    chosen = set(people[: max(1, round(len(people) / 6))] if len(people) > 1 else [])
    return {name for name, person in person_of.items() if person in chosen}


def _digest(name: str) -> bytes:
    return hashlib.sha256(name.encode(errors="surrogateescape")).digest()
