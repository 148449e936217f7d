"""A user's own ``images/`` and ``masks/``."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from retina_monai.datasets.files import pictures, pictures_below, subfolders
from retina_monai.datasets.label_maps import read_key, task_of_maps
from retina_monai.datasets.mask_files import Label, label_map_tasks
from retina_monai.datasets.mask_names import UNNAMED, match_masks, without_extension
from retina_monai.datasets.record import MaskSource, Record, Split, label_map_sources
from retina_monai.datasets.source import own_source
from retina_monai.datasets.splits import SPLIT_NAMES, with_validation
from retina_monai.errors import InputError
from retina_monai.tasks import TASKS, categories
from retina_monai.tasks.lesions import LESIONS
from retina_monai.tasks.vessels import VESSELS


def read_plain(folder: Path) -> list[Record]:
    source = own_source(folder)
    records: list[Record] = []
    files: dict[Path, dict[str, Path]] = {}
    strays: list[Path] = []
    for prefix, split, images, masks in _parts(folder):
        photographs = pictures_below(images)
        matched, unmatched = match_masks(photographs, images, masks)
        files |= matched
        strays += unmatched
        names = _names([photograph.relative_to(images) for photograph in photographs])
        for name, photograph in zip(names, photographs, strict=True):
            if not files[photograph]:
                raise InputError(
                    f"The mask of '{photograph}' is missing: expected, say, '{masks / name}.png'. "
                    "A photograph with nothing to mark needs an all-black mask."
                )
            records.append(Record(prefix + name, source, split, photograph))

    if records and all(record.split == "train" for record in records):
        _refuse_splits_in_table(folder / "labels.csv")

    unnamed = [roles[UNNAMED] for roles in files.values() if UNNAMED in roles]
    key = read_key(folder)
    task = None if key else task_of_maps(unnamed)
    unnamed_role = task.name if task else VESSELS
    labelled = [
        replace(record, masks=_sources(files[record.image], unnamed_role, key))
        for record in records
    ]
    return with_validation(_with_absent_lesions(labelled, strays))


def _refuse_splits_in_table(table: Path) -> None:
    """Passing over them would put test photographs into training."""
    if table.is_file() and re.search(rb"(?i)\bsplit\b", table.read_bytes().replace(b"\0", b"")):
        raise InputError(
            f"'{table}' names splits, but beside 'masks' only folders do: sort the photographs "
            "into train, val and test, or move the table away."
        )


def _parts(folder: Path) -> Iterator[tuple[str, Split, Path, Path]]:
    """The start of its records' names, the split, and the folders of photographs and masks."""
    top = _children(folder)
    if "images" in top and "masks" in top:
        yield from _inner_parts(top["images"], top["masks"])
    for name, part in top.items():
        if name in SPLIT_NAMES and "images" in (inner := _children(part)):
            yield f"{name}/", SPLIT_NAMES[name], inner["images"], inner.get("masks", part / "masks")


def _inner_parts(images: Path, masks: Path) -> Iterator[tuple[str, Split, Path, Path]]:
    inner = _children(images)
    if not inner.keys() & SPLIT_NAMES.keys():
        yield "", "train", images, masks
        return
    others = [path for name, path in inner.items() if name not in SPLIT_NAMES]
    if others := others + pictures(images):
        raise InputError(f"'{others[0]}' is in no split: move it to train, validation or test.")
    for name, part in inner.items():
        yield f"{name}/", SPLIT_NAMES[name], part, masks / part.name


def _children(folder: Path) -> dict[str, Path]:
    return {path.name.lower(): path for path in subfolders(folder)}


def _names(paths: list[Path]) -> list[str]:
    """Without their extensions, unless only those tell them apart."""
    counts = Counter(map(without_extension, paths))
    return [name if counts[name := without_extension(p)] == 1 else p.as_posix() for p in paths]


def _sources(
    files: dict[str, Path], unnamed_role: str, key: dict[str, Label]
) -> dict[str, MaskSource]:
    sources: dict[str, MaskSource] = {}
    for role, path in files.items():
        found = _keyed(path, role, key) or _named(path, role or unnamed_role)
        if twice := sorted(found.keys() & sources.keys()):
            other = sources[twice[0]].path
            raise InputError(f"'{other}' and '{path}' both label '{twice[0]}': remove one.")
        sources |= found
    return sources


def _named(path: Path, role: str) -> dict[str, MaskSource]:
    if TASKS.get(role) in label_map_tasks():
        return label_map_sources(path, TASKS[role])
    if categories()[role].overlap:
        raise InputError(f"'{path}' is not read: draw an overlap in the masks of its classes.")
    return {role: MaskSource(path)}


def _keyed(path: Path, role: str, key: dict[str, Label]) -> dict[str, MaskSource]:
    """The classes that ``classes.json`` names in a file. What ``segment`` wrote needs no key."""
    named = TASKS.get(role) in label_map_tasks() and without_extension(Path(path.name)) != role
    values: dict[str, list[int]] = {}
    for value, name in enumerate(key, start=1):
        if role == UNNAMED or (named and name in TASKS[role].values):
            for each in categories()[name].classes if name in categories() else [name]:
                values.setdefault(each, []).append(value)
    return {name: MaskSource(path, (*of,), (*key.values(),)) for name, of in values.items()}


def _with_absent_lesions(records: list[Record], strays: list[Path]) -> list[Record]:
    """A photograph with a mask for one lesion is free of those that only others have masks for."""
    kinds = [kind for kind in LESIONS if any(kind in record.masks for record in records)]
    completed = [
        replace(record, masks={**dict.fromkeys(kinds), **record.masks})
        if record.masks.keys() & kinds
        else record
        for record in records
    ]
    # A misspelt file name must not turn a lesion into healthy retina.
    if strays and completed != records:
        raise InputError(
            f"The mask '{strays[0]}' fits no photograph and class: rename or remove it."
        )
    return completed
