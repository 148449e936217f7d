"""Lesions one by one, and their totals by kind and region."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from retina_monai.classes import LESIONS
from retina_monai.geometry.components import Components
from retina_monai.geometry.regions import QUADRANTS, REGIONS, RINGS, MacularGrid
from retina_monai.geometry.units import Row, Units, unit_columns
from retina_monai.geometry.vessel_tree import VesselTree
from retina_monai.imaging.field import Field

#: (kind, xs, ys) to the model's probabilities of that kind at those pixels of the photograph.
Confidence = Callable[[str, np.ndarray, np.ndarray], np.ndarray]

#: The columns of ``lesions.csv``.
LESION_COLUMNS = (
    "kind",
    "x",
    "y",
    *unit_columns("area", 2),
    "confidence",
    "quadrant",
    "ring",
    *unit_columns("fovea_distance"),
    *unit_columns("vessel_distance"),
)
TOTAL_COLUMNS = tuple(
    column for kind in LESIONS for column in (f"{kind}_count", *unit_columns(f"{kind}_area", 2))
)
EXUDATE_COLUMNS = tuple(unit_columns("ex_fovea_distance"))
REGION_COLUMNS = tuple(
    f"{kind}_{region}_{quantity}"
    for kind in LESIONS
    for region in REGIONS
    for quantity in ("count", "area_px2", "area_dd2")
)

#: A lesion at least this share of the field's diameter across adds a full point to the burden.
FULL_POINT_DIAMETER = 0.01


def lesion_burden(kinds: Iterable[Components], field: Field) -> float:
    """A count of lesions in which small ones weigh less, and no single one more than 1."""
    diameters = 2 * np.sqrt(np.concatenate([kind.areas for kind in kinds]) / np.pi)
    return float(np.minimum(diameters / (FULL_POINT_DIAMETER * field.diameter), 1).sum())


@dataclass(frozen=True)
class LesionSurvey:
    """Measures lesions against whatever else is known of the photograph."""

    units: Units
    fovea: tuple[float, float] | None
    macula: MacularGrid | None
    photographed: set[str]
    tree: VesselTree | None
    confidence: Confidence | None

    def totals(self, kind: str, lesions: Components) -> Row:
        """Counts and areas of one kind. A region holds lesions by centre and area by pixel."""
        row: Row = {f"{kind}_count": lesions.count}
        row |= self.units.express(f"{kind}_area", lesions.ids.size, 2)
        if kind == "ex" and (distances := self._fovea_distances(lesions)) is not None:
            row |= self.units.express("ex_fovea_distance", min(distances.tolist(), default=None))
        if self.macula is None:
            return row
        for regions, locate in ((QUADRANTS, self.macula.quadrant), (RINGS, self.macula.ring)):
            counts = np.bincount(locate(*lesions.centres), minlength=len(regions)).tolist()
            areas = np.bincount(locate(lesions.xs, lesions.ys), minlength=len(regions)).tolist()
            for index, region in enumerate(regions):
                if region in self.photographed:
                    row[f"{kind}_{region}_count"] = counts[index]
                    row |= self.units.express(f"{kind}_{region}_area", areas[index], 2)
        return row

    def table(self, kind: str, lesions: Components) -> list[Row]:
        """A row of ``LESION_COLUMNS`` for each lesion."""
        if not lesions.count:
            return []
        xs, ys = lesions.centres
        known = {"x": xs, "y": ys}
        if self.confidence:
            known["confidence"] = lesions.mean(self.confidence(kind, lesions.xs, lesions.ys))
        if self.macula:
            known["ring"] = np.take([*RINGS, "periphery"], self.macula.ring(xs, ys))
        if self.macula and self.macula.side:
            known["quadrant"] = np.take(QUADRANTS, self.macula.quadrant(xs, ys))
        distances = {
            "fovea_distance": self._fovea_distances(lesions),
            "vessel_distance": self._vessel_distances(lesions),
        }
        rows = []
        for index, area in enumerate(lesions.areas.tolist()):
            row: Row = dict.fromkeys(LESION_COLUMNS)
            row |= {"kind": kind, **self.units.express("area", area, 2)}
            row |= {column: values.item(index) for column, values in known.items()}
            for name, values in distances.items():
                if values is not None:
                    row |= self.units.express(name, values.item(index))
            rows.append(row)
        return rows

    def _fovea_distances(self, lesions: Components) -> np.ndarray | None:
        if self.fovea is None:
            return None
        x, y = self.fovea
        return np.sqrt(lesions.least((lesions.xs - x) ** 2 + (lesions.ys - y) ** 2))

    def _vessel_distances(self, lesions: Components) -> np.ndarray | None:
        distances = self.tree.distances(lesions.xs, lesions.ys) if self.tree else None
        return None if distances is None else lesions.least(distances)
