"""How well a photograph shows the retina: one score, and which of its regions can be judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from retina_monai.geometry.landmarks import Landmarks
from retina_monai.geometry.units import Row
from retina_monai.imaging.field import Field
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Detail, Doubt, Status
from retina_monai.imaging.read import Photograph
from retina_monai.tasks.columns import Column
from retina_monai.tasks.eye import Eye
from retina_monai.tasks.task import Task

_CELLS = 20
#: The macula's radius, and that within which lesions mostly lie, as shares of the field's diameter.
_MACULA, _POSTERIOR_POLE = 0.11, 0.4
#: The clarity from which each can be measured. docs/inputs.md says how they were chosen.
ANYTHING, VESSELS, LESIONS = 0.1, 0.45, 0.65
#: The share of the posterior pole that may be less clear than that.
_OBSCURED = 0.25
#: The macula has little detail to judge by, so it must also be this clear beside the rest.
_DIP = 0.8


@dataclass(frozen=True, eq=False)
class Clarity:
    """``score`` is the chance that graders accept the photograph.

    ``cells`` has a row for each small region: its centre's x and y, and the share of lesion-sized
    detail that survives there, from 0 to 1.
    """

    score: float
    cells: np.ndarray

    def within(self, centre: tuple[float, float], radius: float, field: Field) -> np.ndarray:
        """The clarity of the regions up to ``radius`` field diameters from a point."""
        distances = np.hypot(*((self.cells[:, :2] - centre) * field.stretch).T)
        return self.cells[distances <= max(radius * field.diameter, distances.min()), 2]

    def at(self, points: np.ndarray) -> np.ndarray:
        """The clarity of the region nearest to each of the points (n, 2)."""
        return self.cells[
            ((points[:, None] - self.cells[:, :2]) ** 2).sum(axis=2).argmin(axis=1), 2
        ]


class Quality(Task):
    name = "quality"
    classes = ("gradable", "clear")
    bundle = "quality"
    guards = True
    unsuitable = Clarity(0.0, np.empty((0, 3)))
    scores = ("gradability",)
    data_set = "DeepDRiD_small"
    columns = (Column("quality", "0 to 1", "Chance that graders would accept the photograph", 3),)

    def find(self, prediction: Prediction, found: Mapping[str, Any]) -> Clarity:
        grid = prediction.grid
        gradable, clear, inside = (
            cv2.resize(plane, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
            for plane in (*prediction.only(*self.classes).maps, grid.inside.astype(np.float32))
        )
        seen = inside >= inside.max() / 2
        left, top, right, bottom = grid.field.box
        centres = (np.argwhere(seen)[:, ::-1] + 0.5) / _CELLS * (right - left, bottom - top) + (
            left,
            top,
        )
        cells = np.column_stack(
            [centres.round(), (clear[seen] / inside[seen]).astype(float).round(2)]
        )
        return Clarity(float(gradable.sum() / inside.sum()), cells)

    def check(
        self, found: Mapping[str, Any], photograph: Photograph, field: Field
    ) -> tuple[Clarity, list[Doubt]]:
        clarity: Clarity = found[self.name]
        pole = clarity.within(field.centre, _POSTERIOR_POLE, field)
        worst, best = np.quantile(pole, [_OBSCURED, 1 - _OBSCURED])
        landmarks = found.get("landmarks", Landmarks())
        # A fovea that was not found is hidden in the middle, unless the disc is there.
        is_disc_centred = (
            landmarks.disc
            and np.hypot(*np.subtract(landmarks.disc, field.centre)) < 0.2 * field.diameter
        )
        fovea = landmarks.fovea or (None if is_disc_centred else field.centre)
        cause = "blurred, hazy, dark or noisy"
        if best < ANYTHING:
            doubt = Doubt(f"too {cause} to show the retina", Detail.NONE, Status.UNSUITABLE)
        elif worst < VESSELS:
            doubt = Doubt(f"too {cause} to measure vessels or lesions", Detail.NONE)
        elif worst < LESIONS:
            doubt = Doubt(f"too {cause} to count lesions", Detail.VESSELS)
        elif fovea and clarity.within(fovea, _MACULA, field).mean() < max(LESIONS, _DIP * best):
            doubt = Doubt(f"the macula is too {cause} to count lesions", Detail.VESSELS)
        else:
            return clarity, []
        return clarity, [doubt]

    def measure(self, eye: Eye) -> tuple[Row, list[Row]]:
        return {"quality": eye.found[self.name].score}, []

    def notes(self, finding: Clarity) -> dict[str, Any]:
        return {"score": finding.score, "cells": finding.cells.ravel().tolist()}

    def restore(self, stored: dict[str, Any]) -> Clarity:
        return Clarity(stored["score"], np.reshape(stored["cells"], (-1, 3)))
