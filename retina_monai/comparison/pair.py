"""Two photographs of one eye in; their registration, and what changed, out."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from retina_monai.comparison.changes import Change, find_changes
from retina_monai.comparison.registration import (
    NotComparableError,
    Registration,
    Vessels,
    Warp,
    register,
)
from retina_monai.findings import Reported
from retina_monai.imaging.read import PhotographSource
from retina_monai.inference.segmenter import Segmenter
from retina_monai.measurements import measure
from retina_monai.tasks import TASKS
from retina_monai.tasks.columns import Column
from retina_monai.tasks.lesions import LESIONS

#: The measurements that do not depend on the camera's pixels. Each has the difference that 95% of
#: pairs of one eye's photographs stay within, where docs/measurements.md gives one.
FOLLOWED: dict[str, float | None] = {
    "lesion_burden": None,
    **{f"{kind}_area_dd2": None for kind in LESIONS},
    "vessel_density_percent": 1.3,
    "vessel_calibre_dd": 0.0089,
    "vessel_fractal_dimension": 0.047,
    "crae_dd": 0.025,
    "crve_dd": 0.034,
    "avr": 0.17,
    "artery_tortuosity": 0.0048,
    "vein_tortuosity": 0.0037,
    "artery_curvature_per_dd": 0.16,
    "vein_curvature_per_dd": 0.15,
}


@dataclass(frozen=True, eq=False)
class Comparison:
    """Attributes:
    registration: ``to_later`` and ``to_earlier`` take points (..., 2) to the other photograph.
    changes: the rows of ``changes.csv``.
    summary: the figures of ``visits.csv``.
    """

    registration: Registration
    changes: list[dict[str, Any]]
    summary: dict[str, Any]


def compare(
    earlier: PhotographSource, later: PhotographSource, segmenter: Segmenter | None = None
) -> Comparison:
    """Segment two photographs of one eye, and compare them.

    Raises:
        InputError: if one is unreadable or unsuitable, or they do not show the same retina.
    """
    segmenter = segmenter or Segmenter()
    results = {"earlier": segmenter.segment(earlier), "later": segmenter.segment(later)}
    for which, result in results.items():
        if result.status == "unsuitable":
            raise NotComparableError(f"the {which} photograph is unsuitable: {result.message}")
    return compare_findings(results["earlier"].reported, results["later"].reported)


def compare_findings(earlier: Reported, later: Reported) -> Comparison:
    if not {"vessels", "lesions"} <= earlier.found.keys() & later.found.keys():
        raise NotComparableError("a comparison needs the models of vessels and of lesions")
    registration = register(
        *(Vessels(each.found["vessels"], each.field) for each in (earlier, later))
    )
    changes = find_changes(earlier, later, registration)
    summary: dict[str, Any] = {
        "overlap": registration.overlap,
        "residual_px": registration.residual_px,
    }
    counts = Counter((row["kind"], row["change"]) for row in changes)
    for kind in LESIONS:
        # Zero new lesions would be an all-clear, which needs both photographs to show them.
        is_judged = kind not in (*earlier.unmeasured, *later.unmeasured)
        for change in Change:
            summary[f"{kind}_{change}"] = (
                counts[kind, change] if is_judged or change == Change.NOT_SEEN else None
            )
    before = _measure_common(earlier, later, registration.to_earlier)
    after = _measure_common(later, earlier, registration.to_later)
    for name, chance in FOLLOWED.items():
        first, second = before.get(name), after.get(name)
        summary[f"{name}_change"] = None if first is None or second is None else second - first
        summary[f"{name}_chance"] = chance
    return Comparison(registration, changes, summary)


def summary_columns() -> Iterator[Column]:
    known = {column.name: column for task in TASKS.values() for column in task.columns}
    yield Column("overlap", "0 to 1", "Fraction of the later field that the earlier shows", 3)
    yield Column("residual_px", "pixels", "Median distance between the vessels' centre lines", 3)
    for kind in TASKS["lesions"].categories:
        for change in Change:
            yield Column(f"{kind.name}_{change}", "count", f"{kind.title.capitalize()}: {change}")
    for name, chance in FOLLOWED.items():
        yield Column(
            f"{name}_change", known[name].unit, "Later less earlier, over the common area", 3
        )
        if chance is not None:
            yield Column(
                f"{name}_chance", known[name].unit, "95% of repeat photographs differ less", 3
            )


def _measure_common(own: Reported, other: Reported, from_other: Warp) -> dict[str, Any]:
    """One photograph's measurements within the part that the other shows too."""
    corners = other.field.outline
    # Straight edges bend on the way.
    rim = np.concatenate(
        [np.linspace(*edge, 4) for edge in zip(corners, np.roll(corners, -1, 0), strict=True)]
    )
    own_hull, other_hull = (
        cv2.convexHull(points.astype(np.float32)) for points in (own.field.outline, from_other(rim))
    )
    common = replace(
        own.field,
        outline=cv2.intersectConvexConvex(own_hull, other_hull)[1].reshape(-1, 2).astype(float),
    )
    found = {**own.found, "lesions": own.found["lesions"] * common.mask()}
    return measure(common, unreliable=own.findings.unreliable, **found)[0]
