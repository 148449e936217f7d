"""Pixel scores in constant memory: how many true and false pixels got each probability.

The bins follow the bit pattern of a float32, mirrored at one half, so there are 4096 of them for
every halving of ``p`` and of ``1 - p``. Evenly spaced bins would lump together exactly the pixels
that a confident network ranks: those near 0 and near 1.
"""

import numpy as np

_DROPPED_BITS = 11  # of the 23 in a float32's mantissa
_HALF = int(np.float32(0.5).view(np.int32))
_LEAST_GAP = np.float32(2.0**-25)  # stands in for 1 - p = 0; the next float32 is twice as far
_BINS = ((2 * _HALF - int(_LEAST_GAP.view(np.int32))) >> _DROPPED_BITS) + 2**12
_CHUNK = 2**16  # pixels at a time, so that every temporary stays in the processor's cache
_PLATEAU = 0.99


class ScoreHistogram:
    """Counts of pixels by truth and probability. Histograms add, which pools their pixels.

    ``counts`` is an int64 array ``(2, bins)``: row 0 for the background, row 1 for the class, in
    order of rising probability. A score that the pixels leave undefined is NaN.

    Example:
        >>> pooled = ScoreHistogram()
        >>> pooled += ScoreHistogram.of(np.array([0.1, 0.4, 0.9]), np.array([False, True, True]))
        >>> pooled.average_precision()
        1.0
    """

    def __init__(self, counts: np.ndarray | None = None) -> None:
        self.counts = np.zeros((2, _BINS), np.int64) if counts is None else counts

    @classmethod
    def of(
        cls, probability: np.ndarray, truth: np.ndarray, inside: np.ndarray | None = None
    ) -> ScoreHistogram:
        """Count the pixels where ``inside`` is not zero, or all of them."""
        for mask in (truth, inside):
            if mask is not None and mask.shape != probability.shape:
                raise ValueError(f"mask {mask.shape} and probability {probability.shape} differ")
        scores = np.asarray(probability, np.float32).ravel()
        labels = np.asarray(truth, bool).ravel()
        wanted = None if inside is None else np.asarray(inside, bool).ravel()
        histogram = cls()
        flat_counts = histogram.counts.ravel()
        for start in range(0, scores.size, _CHUNK):
            part = slice(start, start + _CHUNK)
            keep = slice(None) if wanted is None else wanted[part]
            index = _bin_of(scores[part][keep])
            index[labels[part][keep]] += _BINS
            np.add.at(flat_counts, index, 1)
        return histogram

    def __add__(self, other: ScoreHistogram) -> ScoreHistogram:
        return ScoreHistogram(self.counts + other.counts)

    def average_precision(self) -> float:
        """Area under the precision-recall steps, as scikit-learn defines it."""
        return float(average_precision(self.occupied()))

    def roc_area(self) -> float:
        """Area under the ROC curve; ties count half."""
        return float(roc_area(self.occupied()))

    def dice(self, threshold: float) -> float:
        """Dice of the pixels whose probability is at least ``threshold``."""
        (_, false_positives), (false_negatives, true_positives) = self.confusion(threshold)
        return float(
            ratio(2 * true_positives, 2 * true_positives + false_positives + false_negatives)
        )

    def confusion(self, threshold: float) -> np.ndarray:
        """``[[TN, FP], [FN, TP]]`` when probabilities of at least ``threshold`` are marked."""
        first = _bin_of(np.array([threshold], np.float32))[0]
        return np.stack([self.counts[:, :first].sum(1), self.counts[:, first:].sum(1)], axis=1)

    def best_threshold(self) -> float:
        """The middle of the range in which Dice is within 1% of its best; 0.5 without positives.

        On a handful of validation photographs the peak itself is noise, and the range is not.
        """
        false_positives, true_positives = marked_by_threshold(self.counts)[:, ::-1]
        if true_positives[0] == 0:
            return 0.5
        dice = 2 * true_positives / (true_positives + false_positives + true_positives[0])
        best = dice.argmax()
        worse = np.flatnonzero(dice < _PLATEAU * dice[best])
        first = worse[worse < best].max(initial=-1) + 1
        last = worse[worse > best].min(initial=_BINS) - 1
        return (_lower_edge(first) + _lower_edge(last)) / 2

    def occupied(self) -> np.ndarray:
        """``counts`` without the empty bins, which no curve or area depends on."""
        return self.counts[:, self.counts.any(axis=0)]

    def coarse(self) -> np.ndarray:
        """``counts`` with every 64 bins merged: small enough to keep for each photograph."""
        return self.counts.reshape(2, -1, 64).sum(axis=-1)


def marked_by_threshold(counts: np.ndarray) -> np.ndarray:
    """False and true positives ``(..., 2, bins)`` as the threshold falls from bin to bin."""
    return np.cumsum(counts[..., ::-1], axis=-1)


def average_precision(counts: np.ndarray) -> np.ndarray:
    """Average precision of each histogram in ``counts``, ``(..., 2, bins)``."""
    marked = marked_by_threshold(counts)
    precision = marked[..., 1, :] / np.maximum(marked.sum(axis=-2), 1)
    positives = counts[..., 1, ::-1]
    return ratio((precision * positives).sum(axis=-1), positives.sum(axis=-1))


def roc_area(counts: np.ndarray) -> np.ndarray:
    """ROC area of each histogram in ``counts``, ``(..., 2, bins)``."""
    negatives, positives = np.moveaxis(counts.astype(np.float64), -2, 0)
    beaten = np.cumsum(negatives, axis=-1) - negatives / 2
    return ratio((positives * beaten).sum(axis=-1), positives.sum(axis=-1) * negatives.sum(axis=-1))


def ratio(part: np.ndarray | float, whole: np.ndarray | float) -> np.ndarray:
    """``part / whole``, and NaN without a warning where both are zero."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.true_divide(part, whole))


def _bin_of(probability: np.ndarray) -> np.ndarray:
    if np.isnan(probability.max(initial=0)):
        raise ValueError("a probability is NaN: the network has diverged")
    # Resizing can leave a probability a rounding error outside [0, 1], hence both maxima.
    bits = np.maximum(probability.view(np.int32), 0)
    high = probability > 0.5
    bits[high] = _HALF + (_HALF - np.maximum(1 - probability[high], _LEAST_GAP).view(np.int32))
    return (bits >> _DROPPED_BITS).astype(np.intp)


def _lower_edge(index: int) -> float:
    bits = int(index) << _DROPPED_BITS
    gap = float(np.int32(min(bits, 2 * _HALF - bits)).view(np.float32))
    return gap if bits <= _HALF else 1 - gap
