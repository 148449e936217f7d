"""How near lesions lie to each other and to vessels, against chance: the paper's Figure 1c."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from tqdm import tqdm

from retina_monai.datasets import Record
from retina_monai.datasets.labels import read_label
from retina_monai.errors import InputError
from retina_monai.evaluation.bootstrap import estimate_pooled
from retina_monai.evaluation.histogram import ratio
from retina_monai.evaluation.tables import Table
from retina_monai.geometry.components import Components, marked_pixels
from retina_monai.geometry.skeleton import Skeleton
from retina_monai.imaging.field import Field, find_field
from retina_monai.imaging.read import read_photograph
from retina_monai.inference.model import Model
from retina_monai.tasks.lesions import LESIONS
from retina_monai.tasks.vessels import VESSELS

#: From the centre of each of the first, to the nearest of the second.
PAIRS = {
    "SE to HE": ("se", "he"),
    "EX cluster to MA": ("ex", "ma"),
    "SE to vessel midline": ("se", VESSELS),
    "MA to vessel midline": ("ma", VESSELS),
}
#: Hard exudates closer than this share of the field's diameter form one cluster.
CLUSTER_GAP = 0.02
#: In step with a photograph's lesions, so that it weighs the same in both distributions.
RANDOM_PER_LESION = 50


@dataclass(frozen=True)
class Distances:
    """In one photograph's pixels, from its lesions and from random points of its field."""

    lesions: np.ndarray
    random: np.ndarray

    @property
    def nearer(self) -> np.ndarray:
        """For each lesion, the share of the random points that are farther away."""
        return 1 - np.searchsorted(np.sort(self.random), self.lesions) / len(self.random)


def survey(records: Sequence[Record], vessel_model: Model) -> dict[str, list[Distances]]:
    """For each pair, the distances in the photographs that show both."""
    if vessel_model.spec.classes != (VESSELS,):
        raise InputError(f"'{vessel_model.folder}' is not a model of vessels.")
    found: dict[str, list[Distances]] = {}
    generator = np.random.default_rng(0)
    for record in tqdm(records, leave=False, disable=None):
        pixels = read_photograph(record.image).pixels
        field = find_field(pixels)
        masks = {name: read_label(record.masks.get(name), field.shape) for name in LESIONS}
        masks[VESSELS] = vessel_model.predict(pixels, field).label_map()
        for pair, distances in measure(masks, field, generator).items():
            found.setdefault(pair, []).append(distances)
    if not found:
        raise InputError("No photograph shows any of the pairs of lesions and vessels.")
    return {pair: found[pair] for pair in PAIRS if pair in found}


def measure(
    masks: dict[str, np.ndarray], field: Field, generator: np.random.Generator
) -> dict[str, Distances]:
    """Of one photograph, from the masks of its lesions and vessels."""
    points = {name: _centres(masks[name]) for name in ("he", "ma", "se")}
    points["ex"] = _cluster_centres(masks["ex"], CLUSTER_GAP * field.diameter)
    points[VESSELS] = Skeleton(masks[VESSELS]).points
    inside = np.flatnonzero(field.mask())
    measured = {}
    for pair, (source, target) in PAIRS.items():
        if len(points[source]) and len(points[target]):
            drawn = generator.choice(inside, RANDOM_PER_LESION * len(points[source]))
            anywhere = np.column_stack(np.divmod(drawn, field.shape[1])[::-1])
            tree = KDTree(points[target])
            measured[pair] = Distances(tree.query(points[source])[0], tree.query(anywhere)[0])
    return measured


def summary(found: dict[str, list[Distances]]) -> Table:
    """Medians, and the chance that a lesion is nearer than a random point of its photograph."""
    table: Table = {}
    for pair, photographs in found.items():
        lesions, random = _pooled(photographs)
        tallies = [(each.nearer.sum(), len(each.lesions)) for each in photographs]
        table[pair] = {
            "photographs": len(photographs),
            "lesions": len(lesions),
            "median_px": float(np.median(lesions)),
            "random_median_px": float(np.median(random)),
            "nearer": estimate_pooled(tallies, lambda sums: ratio(sums[:, 0], sums[:, 1])),
        }
    return table


def plot_distances(found: dict[str, list[Distances]]) -> Figure:
    figure = Figure(figsize=(3.6 * len(found), 3.2), dpi=110, layout="constrained")
    panels = figure.subplots(1, len(found), squeeze=False)[0]
    for axes, (pair, photographs) in zip(panels, found.items(), strict=True):
        lesions, random = _pooled(photographs)
        end = max(np.quantile(lesions, 0.98), np.quantile(random, 0.98), 1)
        edges = np.linspace(0, end, 26).tolist()
        for values, label, kind in ((lesions, "lesions", "bar"), (random, "random points", "step")):
            shares = np.full(len(values), 1 / len(values))
            axes.hist(values, edges, weights=shares, histtype=kind, label=label, linewidth=1.5)
        axes.set(title=f"{pair} (n = {len(lesions)})", xlabel="Pixels")
    panels[0].set_ylabel("Share")
    panels[0].legend()
    return figure


def _pooled(photographs: Sequence[Distances]) -> tuple[np.ndarray, np.ndarray]:
    lesions = np.concatenate([each.lesions for each in photographs])
    return lesions, np.concatenate([each.random for each in photographs])


def _centres(mask: np.ndarray) -> np.ndarray:
    return np.column_stack(Components(*marked_pixels(mask)).centres)


def _cluster_centres(mask: np.ndarray, gap: float) -> np.ndarray:
    away = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
    clusters = Components(*marked_pixels(away <= gap / 2))
    # The centre of the exudates themselves, without the margin that joined them.
    marked = mask[clusters.ys, clusters.xs]
    sums = [clusters.mean(marked * along) for along in (clusters.xs, clusters.ys)]
    return np.column_stack(sums) / clusters.mean(marked)[:, None]
