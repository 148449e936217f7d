"""What the models find. Each task has a module; other code loops over ``TASKS``."""

from collections.abc import Collection, Iterable

from retina_monai.errors import InputError
from retina_monai.tasks.arteries_veins import ArteriesVeins
from retina_monai.tasks.landmarks import DiscAndFovea
from retina_monai.tasks.lesions import Lesions
from retina_monai.tasks.quality import Quality
from retina_monai.tasks.task import Category, Task
from retina_monai.tasks.vessels import Vessels

#: By name, in the order in which they run. Each comes after those that it needs.
TASKS: dict[str, Task] = {
    task.name: task for task in (DiscAndFovea(), Quality(), Lesions(), Vessels(), ArteriesVeins())
}


def task_of(classes: Collection[str]) -> Task:
    """The task that a model of these classes does. No two tasks share a class."""
    for task in TASKS.values():
        if task.accepts(classes):
            return task
    choices = "; or ".join(
        f"{'any of ' * task.partial}{', '.join(task.classes)}" for task in TASKS.values()
    )
    raise InputError(f"A model finds {choices}; got {', '.join(sorted(classes))}.")


def categories() -> dict[str, Category]:
    """The categories of every task, by name."""
    return {category.name: category for task in TASKS.values() for category in task.categories}


def with_needs(names: Iterable[str]) -> list[Task]:
    """These tasks and those that they cannot run without, in running order."""
    wanted = set(names)
    if not wanted:
        raise InputError(f"The models must be among {', '.join(TASKS)}, but none was named.")
    if unknown := sorted(wanted - set(TASKS)):
        raise InputError(f"The models must be among {', '.join(TASKS)}, got {unknown[0]!r}.")
    for task in reversed(TASKS.values()):
        if task.name in wanted:
            wanted.update(task.needs)
    return [task for task in TASKS.values() if task.name in wanted]
