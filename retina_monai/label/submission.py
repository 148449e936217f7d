"""A label as a viewer submits it, sorted into the tasks that it is about."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.classes import LESIONS, VESSELS
from retina_monai.datasets.labels import read_label
from retina_monai.datasets.mask_files import mask_content, read_label_map
from retina_monai.datasets.mask_names import class_name
from retina_monai.datasets.record import MaskSource
from retina_monai.errors import InputError
from retina_monai.imaging.read import photograph_size
from retina_monai.label.polygons import fill_polygons, read_asap
from retina_monai.label.tasks import TASKS
from retina_monai.label.volumes import is_volume, to_upright


def read_submission(
    path: Path, photograph: Path, tasks: Sequence[str], segments: Sequence[Mapping[str, Any]]
) -> dict[str, np.ndarray]:
    """The label map, upright and at the photograph's size, of each task that a file labels.

    Args:
        path: a mask or label map in any readable format, or QuPath's XML.
        photograph: what was labelled.
        tasks: those that the file may be about.
        segments: the ``name`` of each value ``idx`` in the file, as 3D Slicer sends them.
    """
    shape = photograph_size(photograph)
    if path.suffix.lower() == ".xml":
        drawn = [(name, fill_polygons(shapes, shape)) for name, shapes in read_asap(path).items()]
    else:
        drawn = _named(path, segments) if segments else _unnamed(path, tasks)
        if is_volume(path):
            drawn = [(name, to_upright(mask, photograph)) for name, mask in drawn]
    for _, mask in drawn:
        if mask.shape != shape:
            raise InputError(
                f"The label is {mask.shape[1]} x {mask.shape[0]} pixels, but '{photograph.name}' "
                f"is {shape[1]} x {shape[0]}."
            )
    return _by_task([(class_name(name), mask) for name, mask in drawn], tasks, shape)


def _named(path: Path, segments: Sequence[Mapping[str, Any]]) -> list[tuple[str, np.ndarray]]:
    try:
        names = {int(segment["idx"]): str(segment["name"]) for segment in segments}
    except KeyError, TypeError, ValueError:
        raise InputError(f"label_info must list each name and idx, got {segments!r}.") from None
    names.pop(0, None)  # the background
    if list(names) == [1] and class_name(names[1]) == VESSELS:  # its value may as well be 255
        return _unnamed(path, ["vessels"])
    labels = read_label_map(path, list(names))
    return [(name, labels == value) for value, name in enumerate(names.values(), start=1)]


def _unnamed(path: Path, tasks: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    clear = {"one class": "vessels", "lesion map": "lesions"}
    task = tasks[0] if len(tasks) == 1 else clear.get(mask_content(path).kind)
    if task == "vessels":
        return [(VESSELS, read_label(MaskSource(path), photograph_size(path)))]
    if task == "lesions":
        labels = read_label_map(path)
        return [(name, labels == value) for value, name in enumerate(LESIONS, start=1)]
    raise InputError("The label could be of vessels or of lesions: add tag=vessels or tag=lesions.")


def _by_task(
    drawn: list[tuple[str, np.ndarray]], tasks: Sequence[str], shape: tuple[int, int]
) -> dict[str, np.ndarray]:
    """Viewers list every class, so only a task with something drawn counts as labelled."""
    places = {name: (t, value) for t in tasks for value, name in enumerate(TASKS[t], start=1)}
    found: dict[str, np.ndarray] = {}
    for name, mask in drawn:
        if not mask.any():
            continue
        if name not in places:
            raise InputError(f"The label marks {name!r}, which is not one of {', '.join(places)}.")
        task, value = places[name]
        found.setdefault(task, np.zeros(shape, np.uint8))[mask] = value
    if found:
        return found
    if any(name in LESIONS and name in places for name, _ in drawn):
        return {"lesions": np.zeros(shape, np.uint8)}  # a healthy eye
    raise InputError("The label is empty, and every photograph shows vessels.")
