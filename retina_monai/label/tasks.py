"""What the app labels, and with which weights it starts."""

from collections.abc import Sequence
from pathlib import Path

from retina_monai.errors import InputError
from retina_monai.model_spec import ModelSpec
from retina_monai.shipped import SHIPPED, bundle_folder
from retina_monai.tasks import TASKS


def drawable_tasks() -> list[str]:
    """A task's name is also that of its model, its trainer and its labels' tag."""
    return [name for name, task in TASKS.items() if task.is_drawable]


def starting_bundles(tasks: Sequence[str] | None, runs: Sequence[Path]) -> dict[str, Path]:
    """For each task the shipped bundle, unless one of ``runs`` does that task."""
    given = {ModelSpec.read(run).task: run for run in runs}
    usable = [task for task in drawable_tasks() if task in SHIPPED or task in given]
    tasks = usable if tasks is None else tasks
    if unknown := [task for task in tasks if task not in usable]:
        raise InputError(f"The models must be among {', '.join(usable)}, got {unknown[0]!r}.")
    for task, run in given.items():
        if task not in tasks:
            raise InputError(f"'{run}' finds {task}, which is not among the models asked for.")
    return {task: given.get(task) or bundle_folder(SHIPPED[task]) for task in tasks}
