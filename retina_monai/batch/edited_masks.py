"""Masks that a person changed in another program. A copy of each is kept in ``corrections``."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from retina_monai.atomic import write_bytes
from retina_monai.batch import layout
from retina_monai.batch.folder import OutputFolder
from retina_monai.batch.record import Record, digest_of
from retina_monai.datasets.mask_files import read_label_map, read_mask
from retina_monai.errors import InputError
from retina_monai.findings import Findings
from retina_monai.imaging.read import photograph_size
from retina_monai.tasks import TASKS, Task

#: Beside the copies, the digest of the photograph on which they were drawn.
_OWNER = "photograph.sha256"
_ENDINGS = (".png", ".nii.gz")


def adopt_edits(folder: OutputFolder, record: Record) -> Record:
    """Keep the masks that have changed since they were written, and return the new record."""
    images = f"{layout.IMAGES}/{record.name}"
    for task, file in _mask_files():
        name, path = f"{images}/{file}", folder.path / images / file
        if name not in record.files or digest_of(path) in (None, record.files[name]):
            continue
        _read(
            path,
            task,
            record.findings.get("field", {}).get("shape") or photograph_size(record.source),
        )
        kept = folder.path / layout.CORRECTIONS / record.name
        for other in _ENDINGS:
            folder.set_aside(f"{layout.CORRECTIONS}/{record.name}/{task.file}{other}")
        write_bytes(kept / _OWNER, str(record.photograph).encode())
        write_bytes(kept / file, path.read_bytes())
        record = folder.accept(record, name)
    return record


def kept_edits(folder: OutputFolder, record: Record) -> dict[str, Path]:
    """The edited mask of each task that has one."""
    kept = folder.path / layout.CORRECTIONS / record.name
    if not kept.is_dir():
        return {}
    return {task.name: kept / file for task, file in _mask_files() if (kept / file).is_file()}


def fit(folder: OutputFolder, record: Record) -> bool:
    """Whether the kept masks, if any, were drawn on this very photograph."""
    owner = folder.path / layout.CORRECTIONS / record.name / _OWNER
    return not owner.is_file() or owner.read_text() == record.photograph


def with_edits(findings: Findings, edits: dict[str, Path]) -> Findings:
    """What a person drew can be measured, whatever the photograph's quality."""
    found, unreliable = dict(findings.found), findings.unreliable
    for task in (TASKS[name] for name in edits if name in found):
        labels = _read(edits[task.name], task, findings.field.shape)
        found[task.name] = task.from_drawing(labels, found[task.name], findings.field)
        unreliable -= set(task.classes)
    return replace(findings, found=found, unreliable=unreliable)


def _mask_files() -> Iterator[tuple[Task, str]]:
    drawn = (task for task in TASKS.values() if task.categories)
    return ((task, task.file + ending) for task in drawn for ending in _ENDINGS)


def _read(path: Path, task: Task, shape: tuple[int, ...]) -> np.ndarray:
    if (size := photograph_size(path)) != tuple(shape):
        raise InputError(
            f"The edited mask '{path}' is {size[1]} x {size[0]}, "
            f"but its photograph is {shape[1]} x {shape[0]}."
        )
    if len(task.categories) == 1:
        return read_mask(path).view(np.uint8)
    try:  # Editors keep the colours, and often not the numbers.
        return read_label_map(path, task.colours)
    except InputError:
        return read_label_map(path, task)
