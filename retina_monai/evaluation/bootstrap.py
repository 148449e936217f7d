"""95% intervals, by drawing the photographs again with replacement."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 1000
_AT_A_TIME = 50

Statistic = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score of the photographs as they are, and of each resample."""

    value: float
    resampled: np.ndarray

    @property
    def interval(self) -> tuple[float, float]:
        """Percentiles of the resamples in which the score is defined."""
        defined = self.resampled[np.isfinite(self.resampled)]
        low, high = np.percentile(defined, [2.5, 97.5]) if defined.size else (np.nan, np.nan)
        return float(low), float(high)

    def moved_to(self, value: float) -> Estimate:
        """The same spread around a more exact value."""
        return Estimate(value, np.clip(self.resampled + (value - self.value), 0, 1))

    def __sub__(self, other: Estimate) -> Estimate:
        """The paired difference of two scores of the same photographs."""
        return Estimate(self.value - other.value, self.resampled - other.resampled)

    @staticmethod
    def mean(estimates: Sequence[Estimate]) -> Estimate:
        """The mean of scores of the same photographs, which were all resampled alike."""
        value = float(np.mean([estimate.value for estimate in estimates]))
        return Estimate(value, np.mean([estimate.resampled for estimate in estimates], axis=0))


def estimate(values: Sequence | np.ndarray, statistic: Statistic) -> Estimate:
    """``statistic`` scores each sample of ``values`` in ``(samples, photographs, ...)``."""
    values = np.asarray(values)
    count = len(values)
    if count == 0:
        return Estimate(np.nan, np.full(RESAMPLES, np.nan))
    random = np.random.default_rng(0)
    resampled = [
        statistic(values[random.integers(count, size=(_AT_A_TIME, count))])
        for _ in range(RESAMPLES // _AT_A_TIME)
    ]
    # Resamples of one photograph are all the same, which is not certainty.
    spread = np.concatenate(resampled) if count > 1 else np.full(RESAMPLES, np.nan)
    return Estimate(float(statistic(values[None])[0]), spread)


def estimate_mean(values: Sequence | np.ndarray) -> Estimate:
    return estimate(values, lambda samples: samples.mean(axis=1))


def estimate_pooled(tallies: Sequence | np.ndarray, score: Statistic) -> Estimate:
    """``score`` takes sums ``(samples, ...)`` of the photographs' ``tallies`` to a score each."""
    counts = np.asarray(tallies, np.float64)

    def of_sums(draws: np.ndarray) -> np.ndarray:
        times_drawn = np.array([np.bincount(draw, minlength=len(counts)) for draw in draws], float)
        return score(np.tensordot(times_drawn, counts, axes=1))

    return estimate(np.arange(len(counts)), of_sums)
