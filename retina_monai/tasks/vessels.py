"""All vessels, whether arteries or veins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from retina_monai.geometry.units import Row
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Detail
from retina_monai.tasks.columns import Column, scaled
from retina_monai.tasks.eye import Eye
from retina_monai.tasks.task import Category, Task

VESSELS = "vessels"


class Vessels(Task):
    name = VESSELS
    classes = (VESSELS,)
    categories = (
        Category(
            VESSELS,
            "vessels",
            (0, 105, 100),
            "shade",
            Detail.VESSELS,
            snomed=("59820001", "Blood vessel"),
        ),
    )
    bundle = "subpixel_unet"
    margin = 8  # A straight edge without surround would be taken for a vessel.
    scores = ("ranking", "vessel_masks", "agreement")
    data_set = "DRIVE"
    columns = (
        Column(
            "vessel_density_percent",
            "percent",
            "Fraction of the field of view that is vessel",
            compared=True,
        ),
        *scaled("vessel_length_density", "Length of centre line per area of field", -1, "per_px"),
        *scaled("vessel_calibre", "Mean width of the vessels", compared="px"),
        Column(
            "vessel_tortuosity",
            "ratio",
            "Length over chord of the vessels; 1 is straight",
            digits=5,
            compared=True,
        ),
        Column("vessel_branch_points", "count", "Bifurcations and crossings", compared=True),
        Column(
            "vessel_fractal_dimension",
            "",
            "Box-counting dimension of the centre lines",
            compared=True,
        ),
    )

    def find(self, prediction: Prediction, found: Mapping[str, Any]) -> np.ndarray:
        return self.label_map(prediction).view(bool)

    def restore(self, stored: np.ndarray) -> np.ndarray:
        return stored.view(np.uint8) > 0

    def measure(self, eye: Eye) -> tuple[Row, list[Row]]:
        return eye.tree.measure(eye.units) if eye.tree else {}, []
