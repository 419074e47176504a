"""Paired tests, and the agreement of every difference's interval with its p value."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from populations import Population
from pytest import approx
from scipy import stats
from simulation import predictions_of

from evalreport.analysis.contrasts import paired
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.options import EvaluationOptions
from evalreport.metrics.intervals import wilson
from evalreport.metrics.sign_flips import sign_flip_test
from evalreport.metrics.significance import unpaired_difference


def of_labels(truth, predicted, **fields):
    truth, predicted = np.array(truth), np.array(predicted)
    cases = predictions_of(truth, np.zeros((truth.max() + 1, len(truth))), predicted, **fields)
    return Evaluation(replace(cases, scores=None, score_kind=None), paired=True)


@pytest.mark.parametrize("seed", range(5))
def test_sign_flips_are_those_of_enumeration(seed):
    leans = np.random.default_rng(seed).standard_t(3, 12) + 0.7
    totals = np.array(list(itertools.product((-1, 1), repeat=12))) @ leans
    assert sign_flip_test(leans) == approx(np.mean(abs(totals) >= abs(leans.sum()) - 1e-12), rel=0.02)


@pytest.mark.parametrize(("ups", "downs", "within"), [(1, 0, 1e-9), (9, 2, 1e-9), (100, 10, 1e-9), (260, 200, 0.01)])
def test_equal_leans_give_the_sign_test(ups, downs, within):
    leans = np.array([0.1] * ups + [-0.1] * downs + [0.0] * 50)
    assert sign_flip_test(leans) == approx(stats.binomtest(ups, ups + downs).pvalue, rel=within)


@pytest.mark.parametrize("key", ["balanced_accuracy", "f1_macro", "recall", "f1"])
def test_one_row_decides_nothing(key):
    truth = [0] * 200 + [1]
    difference = paired(of_labels(truth, [1] + [0] * 199 + [1]), of_labels(truth, [1] + [0] * 200), key)
    assert difference.p == 1
    assert difference.low <= 0 < difference.value


def test_models_that_agree_on_a_sample_may_differ_beyond_it():
    truth, predicted = [0, 1] * 50, [0, 1, 1, 0] * 25
    difference = paired(of_labels(truth, predicted), of_labels(truth, predicted), "accuracy")
    assert (difference.value, difference.p) == (0, 1)
    assert (difference.low, difference.high) == approx((-0.028, 0.028), abs=0.001)


def test_misses_that_two_models_share_do_not_widen_their_difference():
    truth = np.repeat([1, 0], [40, 160])
    scores = np.append(np.linspace(0.9, 0.48, 40), np.linspace(0.5, 0.1, 160))
    first, second = (Evaluation(predictions_of(truth, np.array([1 - scores, scores])), paired=True) for _ in range(2))
    own = first.metric("roc_auc")
    assert paired(first, second, "roc_auc").high < (own.value - own.low) / 3


@pytest.mark.parametrize(("wrong_together", "fewest", "most"), [(10, 9, 10.5), (5, 3.5, 5.5), (1, 0.9, 1.1)])
def test_an_unseen_disagreement_has_as_many_rows_as_go_wrong_together(wrong_together, fewest, most):
    truth = np.arange(1000) % 2
    groups, places = np.divmod(np.arange(1000), 10)
    is_wrong = (groups < 10) & (places < wrong_together)
    grouped, alone = (of_labels(truth, truth ^ is_wrong, groups=codes) for codes in (groups, None))
    assert fewest < paired(grouped, grouped, "accuracy").high / paired(alone, alone, "accuracy").high < most


def test_groups_are_flipped_whole():
    truth = np.arange(400) % 2
    worse = np.where(np.arange(400) % 100 < 30, 1 - truth, truth)
    groups = np.arange(400) // 100
    difference = paired(of_labels(truth, truth, groups=groups), of_labels(truth, worse, groups=groups), "accuracy")
    assert difference.p == approx(2 / 2**4)
    assert difference.low < 0


def test_one_class_has_mcnemars_test():
    truth = [0] * 20 + [1] * 20 + [2] * 20
    worse = [1] * 3 + [0] * 17 + [1] * 20 + [0] * 8 + [2] * 12
    difference = paired(of_labels(truth, truth), of_labels(truth, worse), "recall", of_class=2)
    assert (difference.value, difference.p) == approx((0.4, 2 / 2**8))


def test_the_scale_of_the_scores_does_not_change_the_test_of_an_auc():
    first, second = Population((60, 12), 1.5, is_fixed=True).draw_models(np.random.default_rng(0), [0, 1.5])
    rescaled = replace(second, scores=1000 * np.log(second.scores), score_kind="raw")
    a, b, c = (Evaluation(cases, paired=True) for cases in (first, second, rescaled))
    assert paired(a, b, "roc_auc").p == approx(paired(a, c, "roc_auc").p)
    assert paired(a, b, "roc_auc").p < 0.5


@pytest.mark.parametrize(
    "population",
    [
        Population((40, 6), 1.5, is_fixed=True),
        Population((15, 8, 2, 1), 2.0, is_fixed=True),
        Population((60, 40), 1.5, groups=9, unevenness=0.8, correlation=0.3, weights="uneven"),
    ],
    ids=["few-positives", "tiny-classes", "groups-and-weights"],
)
def test_an_interval_leaves_out_zero_just_where_the_test_says_so(population):
    rng = np.random.default_rng(0)
    verdicts = set()
    for blur in (0.3, 1, 1, 2):
        first, second = (Evaluation(cases, paired=True) for cases in population.draw_models(rng, [0, blur]))
        for key, level in itertools.product(first.keys, (0.8, 0.95)):
            difference = paired(first, second, key, level=level)
            if difference.p is not None:
                assert difference.low <= difference.value <= difference.high, key
                assert (difference.low > 0 or difference.high < 0) == (difference.p < 1 - level), key
                verdicts.add(difference.p < 1 - level)
    assert verdicts == {True, False}


def test_equal_models_are_seldom_called_different_on_small_classes():
    population, rng = Population((60, 6, 3, 2), 2.0, is_fixed=True), np.random.default_rng(0)
    alarms = 0
    for _ in range(300):
        first, second = (Evaluation(cases, paired=True) for cases in population.draw_models(rng, [0.6, 0.6]))
        alarms += paired(first, second, "balanced_accuracy").p < 0.05
    assert alarms <= 0.06 * 300


def test_the_textbook_difference_of_two_aucs_is_delongs():
    models = Population((40, 20), 1.5, is_fixed=True).draw_models(np.random.default_rng(0), [0, 1])
    is_positive = models[0].truth == 1
    wins = [cases.scores[1][is_positive, None] > cases.scores[1][~is_positive] for cases in models]
    gaps = wins[0].astype(float) - wins[1]
    error = np.sqrt(gaps.mean(axis=1).var(ddof=1) / 20 + gaps.mean(axis=0).var(ddof=1) / 40)
    first, second = (Evaluation(cases, EvaluationOptions(intervals="textbook"), paired=True) for cases in models)
    difference = paired(first, second, "roc_auc")
    assert (difference.low, difference.high) == approx(stats.norm.interval(0.95, gaps.mean(), error))
    assert difference.p == approx(2 * stats.norm.sf(abs(gaps.mean()) / error))


def test_an_unpaired_difference_is_newcombes():
    difference = unpaired_difference(wilson(56 / 70, 70, 0.95), wilson(48 / 80, 80, 0.95))
    assert (difference.low, difference.high) == approx((0.0524, 0.3339), abs=5e-5)  # his own example
    for hits, level in itertools.product(range(21), (0.8, 0.95)):
        difference = unpaired_difference(wilson(hits / 20, 20, level), wilson(0.6, 35, level), level)
        assert (difference.low > 0 or difference.high < 0) == (difference.p < 1 - level)
