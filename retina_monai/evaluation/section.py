"""What every group of scores has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from retina_monai.datasets import Record
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.tables import Table
from retina_monai.tasks import Task

#: One photograph's own figures, by column of ``photographs.csv``.
Figures = dict[str, Any]


class Section[Observation](ABC):
    """A group of scores, in two steps, so that processes can share the first."""

    def __init__(self, task: Task, classes: Sequence[str], records: Sequence[Record]) -> None:
        self.task, self.records = task, records
        self.is_whole = len(classes) == len(task.classes)
        #: Those of the model's classes that the records have masks for.
        self.classes = [name for name in classes if any(name in r.masks for r in records)]

    @property
    def applies(self) -> bool:
        """Whether the labels allow these scores. Grades imply empty masks, which do not."""
        drawn = any(record.masks.get(name) for record in self.records for name in self.classes)
        return drawn or (bool(self.classes) and all(r.grade is None for r in self.records))

    @abstractmethod
    def observe(self, case: Case) -> tuple[Observation, Figures]:
        """The little that the tables need of one photograph, and its own figures."""

    def revise(self, observations: Sequence[Observation]) -> list[Figures]:
        """Those of each photograph's figures that change in the light of the others."""
        return [{} for _ in observations]

    @abstractmethod
    def tables(self, observations: Sequence[Observation]) -> dict[str, Table]:
        """Tables by title, from the observations of all photographs in order."""
