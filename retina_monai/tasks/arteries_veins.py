"""Which of the vessels are arteries, and which veins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from retina_monai.geometry.components import marked_pixels
from retina_monai.imaging.prediction import Prediction
from retina_monai.tasks.task import Category, Task

ARTERY, VEIN, CROSSING = 1, 2, 3


class ArteriesVeins(Task):
    """Labels the pixels of the vessel mask, which a finer network has drawn."""

    name = "arteries_veins"
    classes = ("artery", "vein")
    categories = (
        Category("artery", "arteries", (255, 0, 0), "shade"),
        Category("vein", "veins", (0, 0, 255), "shade"),
        Category("crossing", "crossings", (0, 255, 0), "shade", overlap=classes),
    )
    needs = ("vessels",)
    scores = ("ranking", "masks")
    data_set = "HRF_AV"

    def find(self, prediction: Prediction, found: Mapping[str, Any]) -> np.ndarray:
        xs, ys = marked_pixels(found["vessels"])
        artery, vein = (prediction.probability_at(name, xs, ys) for name in self.classes)
        both = (artery >= prediction.thresholds["artery"]) & (vein >= prediction.thresholds["vein"])
        labels = np.zeros(prediction.grid.field.shape, np.uint8)
        labels[ys, xs] = np.select([both, artery >= vein], [CROSSING, ARTERY], VEIN)
        return labels

    def read_colours(self, pixels: np.ndarray) -> np.ndarray | None:
        """Red arteries and blue veins on black. Any other colour is a crossing, or undecided."""
        lit = np.packbits(pixels > 127, axis=2, bitorder="little")[..., 0]
        labels = np.array([0, ARTERY, 3, 3, VEIN, 3, 3, 3], np.uint8).take(lit)
        none, arteries, veins, others = (np.count_nonzero(labels == value) for value in range(4))
        return labels if others < min(arteries, veins) and none > labels.size / 2 else None
