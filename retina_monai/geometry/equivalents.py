"""Central retinal artery and vein equivalents (Knudtson et al., Curr Eye Res 27(3):143, 2003)."""

from collections.abc import Iterable

import numpy as np

from retina_monai.geometry.centre_lines import CentreLines

ARTERY_FACTOR, VEIN_FACTOR = 0.88, 0.95
#: Radii from the disc's centre, in disc diameters: zone B is 0.5 to 1 from the disc's margin.
ZONE_B, ZONE_C = (1.0, 1.5), (1.0, 2.5)
MOST_VESSELS, FEWEST_VESSELS = 6, 3
_CIRCLES = 11
#: A vessel's width at a circle is the mean over this many points to either side.
_REACH = 12


def combine(widths: Iterable[float], factor: float) -> float:
    """Join the widest with the narrowest, and so on, until one trunk is left."""
    trunks = sorted(widths)
    while len(trunks) > 1:
        half = len(trunks) // 2
        joined = factor * np.hypot(trunks[:half], trunks[: -half - 1 : -1])
        trunks = sorted([*joined.tolist(), *trunks[half:-half]])
    return trunks[0]


def equivalent(
    lines: CentreLines, disc: np.ndarray, disc_diameter: float, factor: float
) -> tuple[float | None, int]:
    """The equivalent of the six widest vessels in zone B, and how many there were.

    It is the median over circles through the zone, on each of which every vessel counts once. So
    a trunk is never combined with its own branches, and a gap at a crossing does not matter.
    """
    radii, next_radii = (np.hypot(*(at - disc).T) for at in (lines.points, lines.along(1)))
    known = ~np.isnan(lines.widths)
    sums, shares = (lines.running_mean(v, _REACH) for v in (np.nan_to_num(lines.widths), known))
    circles = []
    for radius in np.linspace(*ZONE_B, _CIRCLES) * disc_diameter:
        crossings = np.flatnonzero(((radii < radius) != (next_radii < radius)) & (shares > 0))
        crossings = crossings[np.unique(lines.lines[crossings], return_index=True)[1]]
        circles.append(np.sort(sums[crossings] / shares[crossings])[-MOST_VESSELS:])
    count = int(np.percentile([len(widths) for widths in circles], 70, method="nearest"))
    if count < FEWEST_VESSELS:
        return None, count
    fullest = [widths[-count:] for widths in circles if len(widths) >= count]
    return float(np.median([combine(widths, factor) for widths in fullest])), count
