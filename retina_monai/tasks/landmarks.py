"""The optic disc, the fovea and the eye's side."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

import cv2
import numpy as np

from retina_monai.geometry.arcades import beside_vessels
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
#: As shares of the field's diameter, from a field of about 75 degrees to one of 25.
DISC_SIZES, LEAST_FOVEA_DISTANCE = (0.08, 0.28), 0.21


class DiscAndFovea(Task):
    """The network gives the disc's mask, and a blob on each of the two centres."""

    name = "landmarks"
    classes = LANDMARKS
    categories = (
        Category(
            "disc",
            "optic disc",
            (255, 255, 255),
            "hidden",
            Detail.NONE,
            snomed=("81016008", "Optic nerve head"),
        ),
    )
    bundle = "landmarks"
    guards = True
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
        self, found: Mapping[str, Any], photograph: Photograph, field: Field
    ) -> tuple[Landmarks, list[Doubt]]:
        landmarks: Landmarks = found[self.name]
        if "vessels" in found:
            landmarks = beside_vessels(landmarks, found["vessels"], field)
        doubts = list(_doubts_of_scale(landmarks, field))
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

    def from_drawing(self, labels: np.ndarray, finding: Landmarks, field: Field) -> Landmarks:
        if (pixels := cv2.findNonZero(labels)) is None:
            return Landmarks(fovea=finding.fovea, side=finding.side)
        return finding.moved(
            disc=pixels.reshape(-1, 2).mean(axis=0).tolist(),
            disc_diameter=float(2 * np.sqrt(len(pixels) / np.pi)),
            disc_outline=cv2.convexHull(pixels).reshape(-1, 2).tolist(),
        )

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


def _doubts_of_scale(landmarks: Landmarks, field: Field) -> Iterator[Doubt]:
    """The networks know the retina at one scale, which only the disc and the fovea can confirm."""
    disc, fovea = landmarks.disc, landmarks.fovea
    size = (landmarks.disc_diameter or np.nan) / field.diameter
    distance = np.nan
    if disc and fovea:
        distance = np.hypot(*np.subtract(disc, fovea) * field.stretch) / field.diameter
    # A small disc or a misplaced fovea does not make a wide field if the other says otherwise.
    hints = np.array([size / DISC_SIZES[0], distance / LEAST_FOVEA_DISTANCE])
    if hints[hints > 0].prod() < 1:
        yield Doubt(
            "a wide field, at whose scale vessels and lesions are not measured", Detail.NONE
        )
    elif size > DISC_SIZES[1]:
        yield Doubt("a close-up, at whose scale vessels and lesions are not measured", Detail.NONE)
    elif not (disc or fovea) or (not field.is_round and np.isnan(hints).all()):
        yield Doubt("nothing shows the scale of this view of the retina", Detail.NONE)
    elif not disc:
        yield Doubt("the scale cannot be checked without the optic disc")
