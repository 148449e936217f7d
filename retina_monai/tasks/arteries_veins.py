"""Which of the vessels are arteries, and which veins."""

from collections.abc import Iterator, Mapping
from typing import Any

import cv2
import numpy as np

from retina_monai.geometry import equivalents
from retina_monai.geometry.skeleton import Skeleton
from retina_monai.geometry.units import Row
from retina_monai.geometry.vessel_tree import VesselTree
from retina_monai.imaging.prediction import Prediction
from retina_monai.imaging.quality import Detail
from retina_monai.tasks.columns import Column, scaled
from retina_monai.tasks.eye import Eye
from retina_monai.tasks.task import Category, Task

ARTERY, VEIN, CROSSING = 1, 2, 3
#: Each class's plural, the name of its central equivalent, and that one's factor.
_KINDS = {
    "artery": ("arteries", "crae", equivalents.ARTERY_FACTOR),
    "vein": ("veins", "crve", equivalents.VEIN_FACTOR),
}
#: A zone is measured if the field holds this much of it.
_LEAST_ZONE = 0.5
#: How much a pixel's own log odds count beside the mean of its vessel's.
_OWN_WEIGHT = 0.5


def _columns() -> Iterator[Column]:
    needs = ("landmarks",)
    for kind, (plural, name, _) in _KINDS.items():
        meaning = f"Central retinal {kind} equivalent of the six widest {plural} in zone B"
        yield from scaled(name, meaning, compared="px", needs=needs)
        yield Column(f"{name}_vessel_count", "count", f"Number of {plural} combined", needs=needs)
    yield Column("avr", "ratio", "CRAE over CRVE", compared=True, needs=needs)
    for zone, where in (("", "the field"), ("_zone_c", "zone C")):
        options: dict[str, Any] = {"needs": needs if zone else ()}
        for kind, (plural, _, _) in _KINDS.items():
            name, these = f"{kind}{zone}", f"the {plural} in {where}"
            covered = f"Fraction of {where} that {plural} cover"
            yield Column(
                f"{name}_density_percent", "percent", covered, compared=not zone, **options
            )
            yield from scaled(f"{name}_calibre", f"Mean width of {these}", **options)
            yield Column(
                f"{name}_fractal_dimension", "", f"Box-counting dimension of {these}", **options
            )
            winding = f"Mean length over chord of {these}, in stretches of about 3.5% of the field"
            yield Column(f"{name}_tortuosity", "ratio", winding, 6, compared=not zone, **options)
            yield from scaled(f"{name}_curvature", f"Mean curvature of {these}", -1, **options)


class ArteriesVeins(Task):
    """Labels the pixels of the vessel mask, which a finer network has drawn."""

    name = "arteries_veins"
    classes = ("artery", "vein")
    categories = (
        Category(
            "artery",
            "arteries",
            (255, 0, 0),
            "shade",
            Detail.VESSELS,
            snomed=("51114001", "Artery"),
        ),
        Category(
            "vein", "veins", (0, 0, 255), "shade", Detail.VESSELS, snomed=("29092000", "Vein")
        ),
        Category("crossing", "crossings", (0, 255, 0), "shade", Detail.VESSELS, overlap=classes),
    )
    bundle = "arteries_veins"
    needs = ("vessels",)
    scores = ("ranking", "masks", "centre_lines", "agreement")
    data_set = "HRF_AV"
    columns = tuple(_columns())

    def find(self, prediction: Prediction, found: Mapping[str, Any]) -> np.ndarray:
        grid, vessels = prediction.grid, found["vessels"].view(np.uint8)
        artery, vein = prediction.only(*self.classes).maps
        odds = np.log((artery + 1e-6) / (vein + 1e-6))
        odds = _OWN_WEIGHT * odds + _mean_along_vessels(odds, grid.to_grid(vessels * np.uint8(255)))
        both = np.minimum(
            artery - prediction.thresholds["artery"], vein - prediction.thresholds["vein"]
        )
        # Resized as bytes, in which 128 is the border between two labels.
        is_vein, is_both = (
            grid.to_box(cv2.add(margin, (128.0,), dtype=cv2.CV_8U)) > 128
            for margin in (-20 * odds, 127 * both)
        )
        left, top, right, bottom = grid.field.box
        labels = np.zeros_like(vessels)
        kinds = (is_vein.view(np.uint8) + np.uint8(ARTERY)) | is_both.view(np.uint8) * np.uint8(
            CROSSING
        )
        labels[top:bottom, left:right] = kinds * vessels[top:bottom, left:right]
        return labels

    def measure(self, eye: Eye) -> tuple[Row, list[Row]]:
        row: Row = {}
        zone_b, zone_c = (_zone(eye, radii) for radii in (equivalents.ZONE_B, equivalents.ZONE_C))
        for kind, (_, name, factor) in _KINDS.items():
            if kind in eye.unreliable:
                continue
            # A crossing has the bits of both.
            tree = VesselTree((eye.found[self.name] & self.values[kind]) > 0, eye.grid)
            row |= tree.measure_within(kind, eye.grid.inside, eye.units)
            if zone_c is not None:
                row |= tree.measure_within(f"{kind}_zone_c", zone_c, eye.units)
            if zone_b is not None:
                width, count = equivalents.equivalent(tree.lines, *_disc(eye), factor)
                row |= eye.units.express(name, width and width / eye.grid.scale)
                row[f"{name}_vessel_count"] = count
        if (crae := row.get("crae_px")) and (crve := row.get("crve_px")):
            row["avr"] = float(crae) / float(crve)
        return row, []

    def explain(self, row: Row) -> Iterator[str]:
        if row.get("disc_diameter_px") and row["artery_density_percent"] is not None:
            if row["crae_vessel_count"] is None:
                yield "no CRAE or CRVE: the zone around the disc is mostly outside the frame"
            elif row["avr"] is None:
                yield "no AVR: too few arteries or veins were found around the disc"
            if row["artery_zone_c_density_percent"] is None:
                yield "zone C is mostly outside the frame"

    def read_colours(self, pixels: np.ndarray) -> np.ndarray | None:
        """Red arteries and blue veins on black. Any other colour is a crossing, or undecided."""
        lit = np.packbits(pixels > 127, axis=2, bitorder="little")[..., 0]
        labels = np.array([0, ARTERY, 3, 3, VEIN, 3, 3, 3], np.uint8).take(lit)
        none, arteries, veins, others = (np.count_nonzero(labels == value) for value in range(4))
        return labels if others < min(arteries, veins) and none > labels.size / 2 else None


def _mean_along_vessels(values: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """The mean of ``values`` over each vessel between junctions, on it and just beside it."""
    mask = coverage > 64
    skeleton = Skeleton(mask)
    skeleton.prune(3)
    junctions = np.zeros(mask.shape, np.uint8)
    junctions[*skeleton.points[skeleton.degrees() >= 3].T[::-1]] = 1
    near = cv2.dilate(junctions, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9)))
    count, pieces = cv2.connectedComponents((mask & (near == 0)).view(np.uint8))
    on_piece = pieces > 0
    numbers = pieces[on_piece].astype(np.intp)
    means = np.bincount(numbers, values[on_piece], count) / np.bincount(
        numbers, minlength=count
    ).clip(1)
    wide = cv2.dilate(pieces.astype(np.float32), np.ones((3, 3), np.uint8)).astype(np.intp)
    return np.where(wide > 0, means.take(np.where(on_piece, pieces, wide)), values).astype(
        np.float32
    )


def _disc(eye: Eye) -> tuple[np.ndarray, float]:
    """Its centre and diameter on the eye's grid."""
    centre = eye.grid.points_to_grid(np.array(eye.landmarks.disc))
    return centre, (eye.landmarks.disc_diameter or 0) * eye.grid.scale


def _zone(eye: Eye, radii: tuple[float, float]) -> np.ndarray | None:
    """A ring around the disc on the eye's grid, if enough of it was photographed."""
    if not (eye.landmarks.disc and eye.landmarks.disc_diameter):
        return None
    (centre, diameter), ring = _disc(eye), np.zeros(eye.grid.shape, np.uint8)
    inner, outer = (round(radius * diameter) for radius in radii)
    for radius, value in ((outer, 1), (inner, 0)):
        cv2.circle(ring, np.rint(centre).astype(int).tolist(), radius, (value,), cv2.FILLED)
    seen = ring.view(bool) & eye.grid.inside
    return seen if np.count_nonzero(seen) >= _LEAST_ZONE * np.pi * (outer**2 - inner**2) else None
