"""What the tasks share when they measure one photograph."""

from collections.abc import Collection, Mapping
from typing import Any

from retina_monai.geometry.landmarks import Landmarks
from retina_monai.geometry.units import Units
from retina_monai.geometry.vessel_tree import GRID_DIAMETER, VesselTree
from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid


class Eye:
    """Every task's finding, by its name, with the landmarks and vessels to measure against.

    Attributes:
        unreliable: the classes that this photograph cannot show.
        tree: None if the vessels were not looked for, or are unreliable.
    """

    def __init__(
        self,
        field: Field,
        found: Mapping[str, Any],
        pixel_size_um: float | None,
        unreliable: Collection[str],
    ) -> None:
        self.field = field
        self.found = found
        self.unreliable = unreliable
        self.grid = Grid(field, GRID_DIAMETER)
        self.landmarks: Landmarks = found.get("landmarks", Landmarks()).within(field)
        self.units = Units(self.landmarks.disc_diameter, pixel_size_um)
        has_vessels = "vessels" in found and "vessels" not in unreliable
        self.tree = VesselTree(found["vessels"], self.grid) if has_vessels else None
