"""What every task says about itself."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from retina_monai.geometry.units import Row
from retina_monai.imaging.field import Field
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Detail, Doubt
from retina_monai.imaging.read import Photograph
from retina_monai.imaging.write import Colour
from retina_monai.tasks.columns import Column
from retina_monai.tasks.eye import Eye


@dataclass(frozen=True)
class Category:
    """What one value of a task's label map stands for, and how it is shown.

    Attributes:
        name: a class of the task, unless ``overlap`` is given.
        title: for people to read.
        colour: in the label map's palette and in overlays.
        style: filled, outlined, ringed because an outline would hide it, or not drawn.
        detail: what a photograph must resolve for this to be measured.
        snomed: its code and meaning in DICOM's subset of SNOMED CT, where that has one.
        overlap: the classes that such a pixel belongs to at once.
    """

    name: str
    title: str
    colour: Colour
    style: Literal["shade", "outline", "ring", "hidden"] = "outline"
    detail: Detail = Detail.COARSE
    overlap: tuple[str, ...] = ()
    snomed: tuple[str, str] | None = None

    @property
    def classes(self) -> tuple[str, ...]:
        return self.overlap or (self.name,)


class Task:
    """A subclass sets these attributes, and overrides :meth:`measure` and perhaps :meth:`find`.

    Attributes:
        name: in ``--models``, in a bundle's config and in MONAI Label.
        classes: the network's output channels.
        categories: the values 1, 2, ... of its label map. Classes exclude each other unless a
            category, listed after theirs, stands for their overlap. A task whose answer is a
            number has none.
        bundle: the shipped model. A task without one runs only when it is given weights.
        partial: whether an eye may lack classes, and so a model may know only some of them.
        needs: the tasks whose findings :meth:`find` uses.
        guards: whether it runs with every other task, since its doubts protect their numbers.
        unsuitable: the finding in a picture that no network is shown, if there is one.
        margin: pixels of surround that the network must see where the frame cuts the field.
        columns: what :meth:`measure` gives.
        scores: the groups of scores that an evaluation reports.
        data_set: the folder under ``data`` that is scored when none is named.
    """

    name: str
    classes: tuple[str, ...]
    categories: tuple[Category, ...] = ()
    bundle: str | None = None
    partial: bool = False
    needs: tuple[str, ...] = ()
    guards: bool = False
    unsuitable: Any = None
    margin: int = 0
    columns: tuple[Column, ...] = ()
    scores: tuple[str, ...] = ("ranking", "masks")
    data_set: str = "IDRiD"

    def find(self, prediction: Prediction, found: Mapping[str, Any]) -> Any:
        """The finding in one photograph, given those of the earlier tasks by name."""
        return self.label_map(prediction)

    def check(
        self, found: Mapping[str, Any], photograph: Photograph, field: Field
    ) -> tuple[Any, list[Doubt]]:
        """The finding as it stands beside all others and the file's own data, and any doubts."""
        return found[self.name], []

    def measure(self, eye: Eye) -> tuple[Row, list[Row]]:
        """Values of ``columns`` for ``eye.found[self.name]``, and any rows for ``lesions.csv``."""
        return {}, []

    def explain(self, row: Row) -> Iterable[str]:
        """The reasons for those of its blanks in ``row`` that no doubt accounts for."""
        return ()

    def mask(self, finding: Any, field: Field) -> np.ndarray | None:
        """A finding's label map, if it has one."""
        return finding.view(np.uint8) if self.categories else None

    def notes(self, finding: Any) -> Any:
        """A finding as JSON, or None if its label map says it all."""
        return None if self.categories else finding

    def restore(self, stored: Any) -> Any:
        """The finding again, from its notes or else its label map."""
        return stored

    def from_drawing(self, labels: np.ndarray, finding: Any, field: Field) -> Any:
        """``finding`` after a person has changed its label map."""
        return self.restore(labels)

    def read_colours(self, pixels: np.ndarray) -> np.ndarray | None:
        """The label map of an RGB mask that follows a convention of the field, if it does."""
        return None

    @property
    def file(self) -> str:
        """The name of the label map's file, without an extension."""
        return self.name if len(self.categories) > 1 else self.categories[0].name

    @property
    def values(self) -> dict[str, int]:
        """Each category's value in the label map."""
        return {category.name: value for value, category in enumerate(self.categories, start=1)}

    @property
    def colours(self) -> tuple[Colour, ...]:
        return tuple(category.colour for category in self.categories)

    @property
    def is_drawable(self) -> bool:
        """Whether the label map says everything, so that a person can correct it and train."""
        return set(self.classes) <= set(self.values)

    def accepts(self, classes: Collection[str]) -> bool:
        """Whether a model of these classes does this task."""
        given, own = set(classes), set(self.classes)
        return given == own or (self.partial and set() < given < own)

    def titles(self, classes: Collection[str]) -> dict[str, int]:
        """The values that a model of these classes can give, by the names that people read."""
        known = (each for each in self.categories if set(each.classes) <= set(classes))
        return {category.title: self.values[category.name] for category in known}

    def values_of(self, name: str) -> tuple[int, ...]:
        """The values of the label map that belong to a class."""
        return tuple(self.values[each.name] for each in self.categories if name in each.classes)

    def values_in_style(self, *styles: str) -> dict[str, int]:
        """The values of the categories that are drawn in one of these ways."""
        return {c.name: self.values[c.name] for c in self.categories if c.style in styles}

    def label_map(self, prediction: Prediction) -> np.ndarray:
        """uint8 at the photograph's size. A class has its value even in a partial model."""
        drawn = [name for name in prediction.classes if name in self.values]
        if any(category.overlap for category in self.categories):
            return self.compose({name: prediction.only(name).label_map() > 0 for name in drawn})
        return prediction.only(*drawn).label_map([self.values[name] for name in drawn])

    def compose(self, masks: Mapping[str, np.ndarray]) -> np.ndarray:
        """The label map of one or more classes' masks."""
        labels = np.zeros(next(iter(masks.values())).shape, np.uint8)
        for value, category in enumerate(self.categories, start=1):
            if set(category.classes) <= set(masks):
                labels[np.logical_and.reduce([masks[name] for name in category.classes])] = value
        return labels
