import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from textward.evaluation.figures import Estimate
from textward.evaluation.statistics import auc, paired_p_value, rate, roc

scores = st.lists(st.integers(15, 30), min_size=10, max_size=40).map(np.array)


@given(scores, scores)
def test_auc_equals_scikit_learn(clean, adversarial):
    estimate = auc(clean, adversarial)
    assert estimate.value == pytest.approx(
        metrics.roc_auc_score([0] * len(clean) + [1] * len(adversarial), [*clean, *adversarial])
    )
    assert 0 <= estimate.interval[0] <= estimate.value <= estimate.interval[1] <= 1


def test_the_auc_interval_covers_the_truth_95_times_in_100():
    rng, truth = np.random.default_rng(0), 0.8556  # for unit normals 1.5 apart
    intervals = [auc(rng.normal(0, 1, 100), rng.normal(1.5, 1, 60)).interval for _ in range(1000)]
    assert np.mean([low < truth < high for low, high in intervals]) == pytest.approx(0.95, abs=0.02)


def test_an_auc_from_too_few_attacks_is_missing():
    assert auc(np.arange(50), np.arange(9)) == Estimate(None, 9, None)


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_a_rate_has_wilsons_interval(hits):
    assert rate([True] * hits + [False] * (20 - hits)).interval == pytest.approx(
        binomtest(hits, 20).proportion_ci(method="wilson")
    )


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (3, 3), (0, 6), (1500, 1400)])
def test_the_paired_test_is_the_exact_binomial(wins, losses):
    first, second = ([True] * wins + [False] * losses + [True] * 5, [False] * wins + [True] * losses + [True] * 5)
    assert paired_p_value(first, second) == pytest.approx(binomtest(wins, wins + losses).pvalue)


def test_the_area_under_the_roc_curve_is_the_auc():
    rng = np.random.default_rng(0)
    clean, adversarial = rng.integers(0, 20, 50), rng.integers(5, 30, 40)
    curve = roc(clean, adversarial)
    assert metrics.auc(curve.fpr, curve.tpr) == pytest.approx(auc(clean, adversarial).value, abs=1e-4)
