"""The quadrants and ETDRS rings around the fovea."""

from dataclasses import dataclass

import numpy as np

from retina_monai.imaging.grid import Grid

QUADRANTS = ("superior", "nasal", "inferior", "temporal")
RINGS = ("central", "inner", "outer")
REGIONS = QUADRANTS + RINGS

#: Outer radii in disc diameters: 0.5, 1.5 and 3 mm with the standard disc of 1.5 mm.
RING_RADII = (1 / 3, 1.0, 2.0)
#: A quadrant has no outer edge; whether it was photographed is judged out to this radius.
QUADRANT_RADIUS = 3.0


@dataclass(frozen=True)
class MacularGrid:
    """Names the region of a point. Quadrants are split by the diagonals through the fovea."""

    fovea: tuple[float, float]
    disc_diameter: float
    side: str | None
    stretch: tuple[float, float] = (1.0, 1.0)

    def quadrant(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """Index into ``QUADRANTS`` of each point."""
        right, down = self._offsets(xs, ys)
        nasal = right if self.side == "R" else -right
        vertical = np.abs(down) >= np.abs(nasal)
        return np.where(vertical, np.where(down > 0, 2, 0), np.where(nasal > 0, 1, 3))

    def ring(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        """Index into ``RINGS`` of each point; one more for the periphery."""
        return np.searchsorted(RING_RADII, self._radius(xs, ys))

    def photographed(self, grid: Grid) -> set[str]:
        """The regions that lie at least half inside the field of view."""
        steps = np.linspace(-QUADRANT_RADIUS, QUADRANT_RADIUS, 90) * self.disc_diameter
        points = (
            np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) / self.stretch + self.fovea
        )
        points = points[self._radius(*points.T) <= QUADRANT_RADIUS]
        cells = np.rint(grid.points_to_grid(points)).astype(int)
        seen = ((cells >= 0) & (cells < grid.shape[::-1])).all(axis=1)
        seen[seen] = grid.inside[cells[seen, 1], cells[seen, 0]]
        rings, quadrants = self.ring(*points.T), self.quadrant(*points.T)
        members = {name: rings == index for index, name in enumerate(RINGS)}
        if self.side:
            members |= {name: quadrants == index for index, name in enumerate(QUADRANTS)}
        return {name for name, member in members.items() if seen[member].mean() >= 0.5}

    def _radius(self, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
        right, down = self._offsets(xs, ys)
        return np.sqrt(right**2 + down**2) / self.disc_diameter

    def _offsets(self, xs: np.ndarray, ys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (xs - self.fovea[0]) * self.stretch[0], (ys - self.fovea[1]) * self.stretch[1]
