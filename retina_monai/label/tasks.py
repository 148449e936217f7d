"""What the app labels, and with which weights it starts."""

from collections.abc import Sequence
from pathlib import Path

from retina_monai.classes import LESIONS, VESSELS, task_of
from retina_monai.errors import InputError
from retina_monai.model_spec import ModelSpec
from retina_monai.shipped import SHIPPED, bundle_folder

#: The classes of each task. Its name is also that of its model, its trainer and its labels' tag.
TASKS = {"vessels": (VESSELS,), "lesions": LESIONS}


def starting_bundles(tasks: Sequence[str], runs: Sequence[str]) -> dict[str, Path]:
    """For each task the shipped bundle, unless one of ``runs`` does that task."""
    if unknown := [task for task in tasks if task not in TASKS]:
        raise InputError(f"The models must be among {', '.join(TASKS)}, got {unknown[0]!r}.")
    bundles = {task: bundle_folder(SHIPPED[task]) for task in tasks}
    for run in map(Path, runs):
        task = task_of(ModelSpec.read(run).classes)
        if task not in bundles:
            raise InputError(f"'{run}' finds {task}, which is not among the models asked for.")
        bundles[task] = run
    return bundles
