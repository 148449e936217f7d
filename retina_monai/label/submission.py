"""A label as a viewer submits it, sorted into the tasks that it is about."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from retina_monai.datasets.labels import read_label
from retina_monai.datasets.mask_files import mask_content, read_label_map
from retina_monai.datasets.mask_names import class_name
from retina_monai.datasets.record import MaskSource
from retina_monai.errors import InputError
from retina_monai.imaging.read import photograph_size
from retina_monai.label.polygons import fill_polygons, read_asap
from retina_monai.label.volumes import is_volume, to_upright
from retina_monai.tasks import TASKS, categories


def read_submission(
    path: Path,
    photograph: Path,
    tasks: Sequence[str],
    segments: Sequence[Mapping[str, Any]],
    model: str = "",
) -> dict[str, np.ndarray]:
    """The label map, upright and at the photograph's size, of each task that a file labels.

    Args:
        path: a mask or label map in any readable format, or QuPath's XML.
        photograph: what was labelled.
        tasks: those that the file may be about.
        segments: the ``name`` of each value ``idx`` in the file, as 3D Slicer sends them.
        model: the task that the viewer was working on, which is labelled even if nothing is drawn.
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
    drawn = [(class_name(name), mask) for name, mask in drawn]
    found = _by_task(drawn, tasks, shape)
    if (
        model in tasks
        and TASKS[model].partial
        and any(name in TASKS[model].values for name, _ in drawn)
    ):
        found.setdefault(model, np.zeros(shape, np.uint8))
    return found


def _named(path: Path, segments: Sequence[Mapping[str, Any]]) -> list[tuple[str, np.ndarray]]:
    try:
        names = {int(segment["idx"]): str(segment["name"]) for segment in segments}
    except KeyError, TypeError, ValueError:
        raise InputError(f"label_info must list each name and idx, got {segments!r}.") from None
    names.pop(0, None)  # the background
    only = [task for task in TASKS.values() if list(task.values) == [class_name(names.get(1, ""))]]
    if only and len(names) == 1:  # Its value may as well be 255.
        return _unnamed(path, [only[0].name])
    labels = read_label_map(path, list(names))
    return [(name, labels == value) for value, name in enumerate(names.values(), start=1)]


def _unnamed(path: Path, tasks: Sequence[str]) -> list[tuple[str, np.ndarray]]:
    task = TASKS[tasks[0] if len(tasks) == 1 else _evident_task(path, tasks)]
    if len(task.categories) == 1:
        return [(task.file, read_label(MaskSource(path), photograph_size(path)))]
    labels = read_label_map(path, task)
    return [(name, labels == value) for name, value in task.values.items()]


def _evident_task(path: Path, tasks: Sequence[str]) -> str:
    content = mask_content(path)
    fitting = [content.task] if content.task else []
    if content.kind == "one class":
        fitting = [name for name in tasks if len(TASKS[name].categories) == 1]
    elif content.palette:  # Bare numbers fit every task that has as many.
        fitting = [name for name in tasks if len(TASKS[name].categories) >= max(content.palette)]
    if len(fitting) != 1:
        tags = " or ".join(f"tag={name}" for name in tasks)
        raise InputError(f"The label does not show which task it is for: add {tags}.")
    return fitting[0]


def _by_task(
    drawn: list[tuple[str, np.ndarray]], tasks: Sequence[str], shape: tuple[int, int]
) -> dict[str, np.ndarray]:
    """Viewers list every class, so only a task with something drawn counts as labelled."""
    places = {name: task for task in tasks for name in TASKS[task].values}
    masks: dict[str, dict[str, np.ndarray]] = {}
    for name, mask in drawn:
        if not mask.any():
            continue
        if name not in places:
            raise InputError(f"The label marks {name!r}, which is not one of {', '.join(places)}.")
        of_task = masks.setdefault(places[name], {})
        for each in categories()[name].classes:
            of_task[each] = of_task.get(each, False) | mask
    if masks:
        return {task: TASKS[task].compose(classes) for task, classes in masks.items()}
    for task in (places[name] for name, _ in drawn if name in places):
        if TASKS[task].partial:  # Its classes can be absent, as in a healthy eye.
            return {task: np.zeros(shape, np.uint8)}
    raise InputError(f"The label is empty, and every photograph shows {' and '.join(tasks)}.")
