import numpy as np
import pytest
from sklearn.metrics import auc, cohen_kappa_score, precision_score, recall_score, roc_auc_score

from retina_monai.evaluation.agreement import concordance
from retina_monai.evaluation.bootstrap import estimate_mean, estimate_pooled
from retina_monai.evaluation.detection import Matches, froc
from retina_monai.evaluation.histogram import ScoreHistogram
from retina_monai.evaluation.ranking import sampled_pr_area
from retina_monai.evaluation.screening import oedema_risk, quadratic_kappa, ranking_area
from retina_monai.evaluation.tables import format_table, table_as_json
from retina_monai.geometry.components import Components, marked_pixels


def test_the_interval_of_a_mean_is_two_standard_errors_each_way():
    values = np.random.default_rng(0).normal(size=200)
    reach = 1.96 * values.std() / np.sqrt(200)
    expected = (values.mean() - reach, values.mean() + reach)
    assert estimate_mean(values).interval == pytest.approx(expected, abs=0.15 * reach)
    pooled = estimate_pooled(values[:, None], lambda sums: sums[:, 0] / 200)
    assert pooled.interval == pytest.approx(estimate_mean(values).interval)


def test_one_photograph_has_no_interval_and_none_no_score():
    table = {"row": {"one": estimate_mean([0.25]), "none": estimate_mean([])}}
    assert format_table("title", table).split() == ["title", "one", "none", "row", "0.250", "-"]
    assert table_as_json(table)["row"]["one"] == {"value": 0.25, "low": None, "high": None}


@pytest.mark.parametrize("count", [11, 33])
def test_sampled_area_joins_even_thresholds(count):
    random = np.random.default_rng(count)
    probability = random.random(5000) ** 2
    truth = random.random(5000) < probability
    masks = [probability >= threshold for threshold in np.linspace(0, 1, count)]
    expected = auc(
        [recall_score(truth, mask) for mask in masks],
        [precision_score(truth, mask, zero_division=1) for mask in masks],
    )
    area = sampled_pr_area(ScoreHistogram.of(probability, truth), count)
    assert area == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_statistics_of_photographs_equal_their_references(seed):
    random = np.random.default_rng(seed)
    first = random.integers(3, size=40)
    second = np.where(random.random(40) < 0.6, first, random.integers(3, size=40))
    pairs = np.stack([first, second], axis=1)[None]
    assert quadratic_kappa(pairs)[0] == pytest.approx(
        cohen_kappa_score(first, second, weights="quadratic")
    )
    ranked = np.stack([first, second == 2], axis=1)[None]
    assert ranking_area(ranked)[0] == pytest.approx(roc_auc_score(second == 2, first))
    spread = first.var() + second.var() + (first.mean() - second.mean()) ** 2
    covariance = np.cov(first, second, bias=True)[0, 1]
    assert concordance(pairs)[0] == pytest.approx(2 * covariance / spread)


def test_froc_counts_lesions_and_marks_not_overlaps():
    truth = np.array([[c == "#" for c in "#.#.####.....#"]])
    marked = np.array([[c == "#" for c in "###.#..#.#.#.."]])
    confidence = np.array([0.9, 0.5, 0.7, 0.8, 0.6])
    matches = Matches.of(Components(*marked_pixels(marked)), confidence, truth)
    nothing = np.zeros((1, 1), bool)
    clean = Matches.of(Components(*marked_pixels(nothing)), np.array([]), nothing)
    false_marks, sensitivity = froc([matches, clean])
    assert false_marks.tolist() == [0, 0, 0.5, 0.5, 1]
    assert sensitivity.tolist() == [0, 0.5, 0.5, 0.75, 0.75]


@pytest.mark.parametrize(
    ("count", "distance", "risk"), [(0, None, 0), (2, 1.01, 1), (2, 1.0, 2), (2, None, None)]
)
def test_oedema_risk(count, distance, risk):
    assert oedema_risk({"ex_count": count, "ex_fovea_distance_dd": distance}) == risk
