"""Validation photographs for sets that name none."""

import hashlib
import re
from collections.abc import Iterable

_EYE = re.compile(r"([ _-](left|right|od|os|l|r)|(?<=\d)[lr])$", re.IGNORECASE)


def validation_names(names: Iterable[str]) -> set[str]:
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
