"""What every group of scores has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from retina_monai.evaluation.case import Case
from retina_monai.evaluation.tables import Table

#: One photograph's own figures, by column of ``photographs.csv``.
Figures = dict[str, Any]


class Section[Observation](ABC):
    """A group of scores, in two steps, so that processes can share the first."""

    @abstractmethod
    def observe(self, case: Case) -> tuple[Observation, Figures]:
        """The little that the tables need of one photograph, and its own figures."""

    @abstractmethod
    def tables(self, observations: Sequence[Observation]) -> dict[str, Table]:
        """Tables by title, from the observations of all photographs in order."""
