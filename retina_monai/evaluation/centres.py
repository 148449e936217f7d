"""How far the disc and the fovea are placed from their labelled centres."""

import math
from collections.abc import Sequence

import numpy as np

from retina_monai.evaluation.bootstrap import estimate_mean
from retina_monai.evaluation.case import Case
from retina_monai.evaluation.section import Figures, Section
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.components import marked_pixels
from retina_monai.geometry.landmarks import Point, side_of


class Centres(Section[Figures]):
    """A landmark that is not found has no error, and is counted as missed instead."""

    @property
    def applies(self) -> bool:
        return True

    def observe(self, case: Case) -> tuple[Figures, Figures]:
        found = case.found[self.task.name]
        disc, fovea = _true_disc(case), case.record.fovea
        figures: Figures = {}
        for name, point, true in (("disc", found.disc, disc), ("fovea", found.fovea, fovea)):
            if true is not None:
                error = None if point is None else math.dist(point, true)
                figures[f"{name}_error_px"] = error
        if true_side := side_of(disc, fovea):
            figures |= {"side": found.side, "true_side": true_side}
        return figures, figures

    def tables(self, observations: Sequence[Figures]) -> dict[str, Table]:
        centres: Table = {}
        for name in ("disc", "fovea"):
            column = f"{name}_error_px"
            if labelled := [seen[column] for seen in observations if column in seen]:
                errors = [error for error in labelled if error is not None]
                centres[name] = {
                    "photographs": len(labelled),
                    "missed": len(labelled) - len(errors),
                    "mean_error_px": estimate_mean(errors),
                    "median_error_px": float(np.median(errors or [np.nan])),
                    "largest_error_px": max(errors, default=np.nan),
                }
        tables = {"centres": centres}
        if sides := [seen["side"] == seen["true_side"] for seen in observations if "side" in seen]:
            tables["side"] = {"side": {"photographs": len(sides), "accuracy": estimate_mean(sides)}}
        return tables


def _true_disc(case: Case) -> Point | None:
    """The labelled centre, or else the centre of the labelled mask."""
    if case.record.disc_centre or "disc" not in case.truth:
        return case.record.disc_centre
    xs, ys = marked_pixels(case.truth["disc"])
    return (float(xs.mean()), float(ys.mean())) if xs.size else None
