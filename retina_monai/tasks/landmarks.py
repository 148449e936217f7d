"""The optic disc, the fovea and the eye's side."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from retina_monai.geometry.landmarks import Landmarks, locate_landmarks
from retina_monai.geometry.units import Row
from retina_monai.imaging.field import Field, fill_outline
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Detail, Doubt, Status
from retina_monai.imaging.read import Photograph
from retina_monai.tasks.columns import Column, scaled
from retina_monai.tasks.eye import Eye
from retina_monai.tasks.task import Category, Task

LANDMARKS = ("disc", "disc_centre", "fovea")


class DiscAndFovea(Task):
    """The network gives the disc's mask, and a blob on each of the two centres."""

    name = "landmarks"
    classes = LANDMARKS
    categories = (Category("disc", "optic disc", (255, 255, 255), "hidden", Detail.NONE),)
    bundle = "landmarks"
    scores = ("masks", "centres")
    columns = (
        *(
            Column(f"{name}_{axis}", "pixels", f"Centre of the {title}, from the {edge}", digits=5)
            for name, title in (("disc", "optic disc"), ("fovea", "fovea"))
            for axis, edge in (("x", "left"), ("y", "top"))
        ),
        Column("side", "", "R for a right eye and L for a left eye"),
        *scaled("disc_diameter", "Diameter of a circle of the optic disc's area")[::2],
    )

    def find(self, prediction: Prediction, found: Mapping[str, Any]) -> Landmarks:
        return locate_landmarks(prediction).within(prediction.grid.field)

    def check(
        self, found: Mapping[str, Any], photograph: Photograph
    ) -> tuple[Landmarks, list[Doubt]]:
        landmarks, doubts = found[self.name], []
        if photograph.laterality:
            if landmarks.side not in (None, photograph.laterality):
                doubts.append(Doubt("the file names the other eye than the picture shows"))
            landmarks = replace(landmarks, side=photograph.laterality)
        if landmarks.message:
            doubts.append(Doubt(landmarks.message, status=Status.OK))
        return landmarks, doubts

    def mask(self, finding: Landmarks, field: Field) -> np.ndarray:
        if not finding.disc_outline:
            return np.zeros(field.shape, np.uint8)
        return fill_outline(np.array(finding.disc_outline), field.shape).view(np.uint8)

    def notes(self, finding: Landmarks) -> dict[str, Any]:
        return asdict(finding)

    def restore(self, stored: dict[str, Any]) -> Landmarks:
        return Landmarks().moved(**stored)

    def measure(self, eye: Eye) -> tuple[Row, list[Row]]:
        found = eye.landmarks
        row: Row = {"side": found.side, **eye.units.express("disc_diameter", found.disc_diameter)}
        row["disc_x"], row["disc_y"] = found.disc or (None, None)
        row["fovea_x"], row["fovea_y"] = found.fovea or (None, None)
        return row, []
