"""All measurements of one photograph."""

from collections.abc import Collection

import numpy as np

from retina_monai.classes import LESIONS, VESSELS
from retina_monai.geometry.components import find_lesions
from retina_monai.geometry.landmarks import Landmarks, side_of
from retina_monai.geometry.regions import MacularGrid
from retina_monai.geometry.units import Row, Units, check_pixel_size
from retina_monai.geometry.vessel_tree import GRID_DIAMETER, VESSEL_COLUMNS, VesselTree
from retina_monai.imaging.field import Field
from retina_monai.imaging.grid import Grid
from retina_monai.measurements.lesions import (
    EXUDATE_COLUMNS,
    REGION_COLUMNS,
    TOTAL_COLUMNS,
    Confidence,
    LesionSurvey,
    lesion_burden,
)

#: Groups of columns in their order, each with the tasks that it needs.
_GROUPS: tuple[tuple[set[str], tuple[str, ...]], ...] = (
    (set(), ("lesion_burden", "disc_x", "disc_y", "fovea_x", "fovea_y")),
    ({"landmarks"}, ("side", "disc_diameter_px", "disc_diameter_um")),
    ({"lesions"}, TOTAL_COLUMNS),
    ({"lesions", "landmarks"}, EXUDATE_COLUMNS),
    ({"vessels"}, VESSEL_COLUMNS),
    ({"lesions", "landmarks"}, REGION_COLUMNS),
)


def columns(tasks: Collection[str]) -> list[str]:
    """The measurements that ``tasks``, among vessels, lesions and landmarks, give."""
    return [column for needs, group in _GROUPS if needs <= set(tasks) for column in group]


def measure(
    field: Field,
    *,
    vessels: np.ndarray | None = None,
    lesions: np.ndarray | None = None,
    landmarks: Landmarks | None = None,
    pixel_size_um: float | None = None,
    confidence: Confidence | None = None,
    unreliable: Collection[str] = (),
) -> tuple[Row, list[Row]]:
    """Measure one photograph.

    Args:
        field: its field of view.
        vessels: the vessel mask at its size.
        lesions: the label map at its size, as in ``lesions.png``.
        landmarks: its disc and fovea.
        pixel_size_um: micrometres of retina per pixel.
        confidence: gives the probabilities behind the label map.
        unreliable: classes that this photograph cannot show; their measurements are blank.

    Returns:
        The values of ``columns`` for the tasks given, None where blank, and a row per lesion.

    Raises:
        InputError: when no eye fits ``pixel_size_um``.
    """
    if pixel_size_um is not None:
        check_pixel_size(pixel_size_um, field)
    found = (landmarks or Landmarks()).within(field)
    units = Units(found.disc_diameter, pixel_size_um)
    grid = Grid(field, GRID_DIAMETER)

    row: Row = {"side": found.side, **units.express("disc_diameter", found.disc_diameter)}
    row["disc_x"], row["disc_y"] = found.disc or (None, None)
    row["fovea_x"], row["fovea_y"] = found.fovea or (None, None)

    tree = None
    if vessels is not None and VESSELS not in unreliable:
        tree = VesselTree(vessels, grid)
        row |= tree.measure(units)

    table: list[Row] = []
    if lesions is not None:
        macula = None
        if found.fovea and found.disc_diameter:
            # Nasal is towards the disc, even if a file names the other eye.
            side = side_of(found.disc, found.fovea) or found.side
            macula = MacularGrid(found.fovea, found.disc_diameter, side)
        photographed = macula.photographed(grid) if macula else set()
        survey = LesionSurvey(units, found.fovea, macula, photographed, tree, confidence)
        kinds = {kind: of for kind, of in find_lesions(lesions).items() if kind not in unreliable}
        for kind, components in kinds.items():
            row |= survey.totals(kind, components)
            table += survey.table(kind, components)
        # Zero would call the eye clean, which needs every kind to have been looked for.
        if table or len(kinds) == len(LESIONS):
            row["lesion_burden"] = lesion_burden(kinds.values(), field)

    given = {"vessels": vessels, "lesions": lesions, "landmarks": landmarks}
    tasks = [task for task, value in given.items() if value is not None]
    return {column: row.get(column) for column in columns(tasks)}, table
