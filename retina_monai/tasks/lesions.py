"""The four lesions of diabetic retinopathy: one by one, and their totals by kind and region."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from retina_monai.geometry.components import Components, regions_by_value
from retina_monai.geometry.landmarks import side_of
from retina_monai.geometry.regions import QUADRANTS, REGIONS, RINGS, MacularGrid
from retina_monai.geometry.units import Row
from retina_monai.imaging.field import Field
from retina_monai.imaging.quality import Detail, Doubt
from retina_monai.imaging.read import Photograph
from retina_monai.tasks.columns import Column, scaled
from retina_monai.tasks.eye import Eye
from retina_monai.tasks.task import Category, Task

#: The colours stand out on a fundus, and from each other with red-green colour blindness.
_KINDS = (
    Category("ex", "hard exudates", (255, 225, 0)),
    Category("he", "haemorrhages", (0, 200, 255), snomed=("50960005", "Hemorrhage")),
    Category("ma", "microaneurysms", (255, 255, 255), "ring", Detail.FINE),
    Category("se", "soft exudates", (50, 60, 255)),
)
LESIONS = tuple(kind.name for kind in _KINDS)

#: A lesion at least this fraction of the field's diameter across adds a full point to the burden.
FULL_POINT_DIAMETER = 0.01
#: Of so many detections, most must have at least this share of the clarity of the clear parts.
_MANY, _CLOUDED = 20, 0.91

#: The columns of ``lesions.csv``.
LESION_TABLE = (
    Column("kind", "", "; ".join(f"{kind.name}: {kind.title}" for kind in _KINDS)),
    Column("x", "pixels", "Centroid, from the left", digits=5),
    Column("y", "pixels", "Centroid, from the top", digits=5),
    *scaled("area", "Area of the lesion", 2),
    Column("confidence", "", "The model's mean probability over it; not calibrated", digits=3),
    Column("quadrant", "", f"Quadrant of the centroid: {', '.join(QUADRANTS)}"),
    Column("ring", "", f"ETDRS ring of the centroid: {', '.join(RINGS)}, periphery"),
    *scaled("fovea_distance", "From its nearest pixel to the fovea"),
    *scaled("vessel_distance", "From its nearest pixel to a vessel; 0 on a vessel"),
)
LESION_COLUMNS = tuple(column.name for column in LESION_TABLE)


def _columns() -> Iterator[Column]:
    burden = "Count of lesions in which those under 1% of the field across weigh less; not a grade"
    yield Column("lesion_burden", "", burden, compared=True)
    for kind in _KINDS:
        yield Column(f"{kind.name}_count", "count", f"Number of {kind.title}", compared=True)
        yield from scaled(f"{kind.name}_area", f"Total area of {kind.title}", 2, "px2")
    needs = ("landmarks",)
    nearest = "From the fovea to the nearest hard exudate; blank if there is none"
    yield from scaled(
        "ex_fovea_distance", nearest, compared="dd", needs=needs, counted_by="ex_count"
    )
    for kind in _KINDS:
        for region in REGIONS:
            name = f"{kind.name}_{region}"
            where = f"{kind.title} in the {region} {'ring' if region in RINGS else 'quadrant'}"
            yield Column(f"{name}_count", "count", f"Number of {where}", needs=needs, regional=True)
            yield from scaled(f"{name}_area", f"Area of {where}", 2, needs=needs, regional=True)[:2]


class Lesions(Task):
    name = "lesions"
    classes = LESIONS
    categories = _KINDS
    bundle = "rtnet"
    partial = True
    scores = ("ranking", "masks", "detection", "agreement", "screening")
    columns = tuple(_columns())

    def check(
        self, found: Mapping[str, Any], photograph: Photograph, field: Field
    ) -> tuple[np.ndarray, list[Doubt]]:
        """Glints look like exudates, and cloud the places where they lie. Exudates do not."""
        labels, clarity = found[self.name], found.get("quality")
        centres = np.hstack([regions.centres for regions in find_lesions(labels).values()]).T
        if clarity is None or len(centres) < _MANY:
            return labels, []
        clouded = clarity.at(centres) < _CLOUDED * np.quantile(clarity.cells[:, 2], 0.75)
        doubt = Doubt("most detections lie in unclear places, as under glints", Detail.VESSELS)
        return labels, [doubt] if clouded.mean() > 0.5 else []

    def measure(self, eye: Eye) -> tuple[Row, list[Row]]:
        survey = _Survey(eye)
        regions = find_lesions(eye.found[self.name])
        kinds = {kind: lesions for kind, lesions in regions.items() if kind not in eye.unreliable}
        row: Row = {}
        table: list[Row] = []
        for kind, lesions in kinds.items():
            row |= survey.totals(kind, lesions)
            table += survey.table(kind, lesions)
        # Zero would call the eye clean, which needs every kind to have been looked for.
        if table or len(kinds) == len(LESIONS):
            row["lesion_burden"] = lesion_burden(kinds.values(), eye.field)
        return row, table


def find_lesions(label_map: np.ndarray) -> dict[str, Components]:
    """The lesions of each kind in a map with the values of ``lesions.png``."""
    return dict(zip(LESIONS, regions_by_value(label_map, len(LESIONS)), strict=True))


def lesion_burden(kinds: Iterable[Components], field: Field) -> float:
    """A count of lesions in which small ones weigh less, and no single one more than 1."""
    diameters = 2 * np.sqrt(np.concatenate([kind.areas for kind in kinds]) / np.pi)
    return float(burden_points(diameters, field).sum())


def burden_points(diameters: np.ndarray, field: Field) -> np.ndarray:
    return np.minimum(diameters / (FULL_POINT_DIAMETER * field.diameter), 1)


class _Survey:
    """Measures lesions against whatever else is known of the photograph."""

    def __init__(self, eye: Eye) -> None:
        found = eye.landmarks
        self.units, self.tree = eye.units, eye.tree
        self.fovea, self.macula = found.fovea, None
        self.stretch = tuple(eye.field.stretch.tolist())
        if found.fovea and found.disc_diameter:
            # Nasal is towards the disc, even if a file names the other eye.
            side = side_of(found.disc, found.fovea) or found.side
            self.macula = MacularGrid(found.fovea, found.disc_diameter, side, self.stretch)
        self.photographed = self.macula.photographed(eye.grid) if self.macula else set()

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
        (x, y), (across, down) = self.fovea, self.stretch
        return np.sqrt(
            lesions.least(((lesions.xs - x) * across) ** 2 + ((lesions.ys - y) * down) ** 2)
        )

    def _vessel_distances(self, lesions: Components) -> np.ndarray | None:
        distances = self.tree.distances(lesions.xs, lesions.ys) if self.tree else None
        return None if distances is None else lesions.least(distances)
