import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from retina_monai.evaluation.histogram import ScoreHistogram, average_precision, roc_area


def pixels(seed, shift=0.0, spread=2.0, size=70_000):
    random = np.random.default_rng(seed)
    truth = random.random(size) < 0.1
    logits = shift + spread * (random.normal(size=size) + 1.5 * truth)
    return (1 / (1 + np.exp(-logits))).astype(np.float32), truth


@pytest.mark.parametrize(
    ("shift", "spread"), [(0, 0.5), (-3, 2), (-40, 5), (-75, 2), (14, 2), (0, 30)]
)
def test_areas_equal_scikit_learns(shift, spread):
    probability, truth = pixels(0, shift, spread)
    histogram = ScoreHistogram.of(probability, truth)
    assert histogram.average_precision() == pytest.approx(
        average_precision_score(truth, probability), abs=1e-4
    )
    assert histogram.roc_area() == pytest.approx(roc_auc_score(truth, probability), abs=1e-4)


def test_ties_are_scored_as_scikit_learn_scores_them():
    probability, truth = pixels(1)
    probability = probability.round(1)
    histogram = ScoreHistogram.of(probability, truth)
    assert histogram.average_precision() == pytest.approx(
        average_precision_score(truth, probability)
    )
    assert histogram.roc_area() == pytest.approx(roc_auc_score(truth, probability))
    for threshold in np.float32([0, 0.3, 0.5, 0.9, 1]):
        assert histogram.dice(threshold) == pytest.approx(f1_score(truth, probability >= threshold))


def test_adding_pools_the_pixels_inside():
    probability, truth = pixels(2)
    inside = np.random.default_rng(2).random(truth.size) < 0.4
    pooled = ScoreHistogram() + ScoreHistogram.of(probability, truth, inside)
    assert pooled.counts.sum(axis=1).tolist() == [(inside & ~truth).sum(), (inside & truth).sum()]
    pooled += ScoreHistogram.of(probability, truth, ~inside)
    assert np.array_equal(pooled.counts, ScoreHistogram.of(probability, truth).counts)


def test_coarse_counts_give_nearly_the_same_areas():
    histogram = ScoreHistogram.of(*pixels(3, shift=-3))
    assert average_precision(histogram.coarse()) == pytest.approx(
        histogram.average_precision(), abs=2e-3
    )
    assert roc_area(histogram.coarse()) == pytest.approx(histogram.roc_area(), abs=1e-4)


@pytest.mark.parametrize(("low", "high"), [(0.2, 0.6), (0.9, 1.0), (0.0, 0.01)])
def test_best_threshold_is_the_middle_of_the_plateau(low, high):
    histogram = ScoreHistogram.of(np.array([low, low, high]), np.array([0, 0, 1]))
    assert histogram.best_threshold() == pytest.approx((low + high) / 2, abs=2e-4)


def test_best_threshold_is_nearly_as_good_as_any():
    histogram = ScoreHistogram.of(*pixels(4, shift=-3))
    best = max(histogram.dice(threshold) for threshold in np.linspace(0.1, 0.9, 33))
    assert histogram.dice(histogram.best_threshold()) >= 0.99 * best


def test_undefined_scores_are_nan():
    for histogram in (ScoreHistogram(), ScoreHistogram.of(np.zeros(4), np.zeros(4))):
        assert np.isnan([histogram.average_precision(), histogram.roc_area()]).all()
        assert np.isnan(histogram.dice(0.5))
        assert histogram.best_threshold() == 0.5


def test_rounding_errors_outside_the_unit_interval_are_harmless():
    histogram = ScoreHistogram.of(np.array([-1e-9, -0.0, 1.0000002]), np.array([0, 0, 1]))
    assert histogram.confusion(1).tolist() == [[2, 0], [0, 1]]


def test_nan_and_mismatched_shapes_are_refused():
    with pytest.raises(ValueError, match="NaN"):
        ScoreHistogram.of(np.array([0.5, np.nan]), np.zeros(2))
    with pytest.raises(ValueError, match="differ"):
        ScoreHistogram.of(np.zeros((2, 3)), np.zeros((3, 2)))
