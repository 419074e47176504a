import numpy as np
from helpers import Known
from pytest import approx
from sklearn import metrics

from evalreport import evaluate

TWO = Known(["0", "1"], rows=400)
P = TWO.scores[:, 1].round(2)
RESULT = evaluate(TWO.truth, scores=P, prevalence=0.02)


def test_each_point_is_the_best_that_reaches_its_target():
    false, true, _ = metrics.roc_curve(TWO.truth, P, drop_intermediate=False)
    points = {(point.rule, point.target): point for point in RESULT.thresholds.points}
    for target in (0.9, 0.95, 0.99):
        assert points["sensitivity", target].specificity.value == approx(1 - false[true >= target].min())
        assert points["specificity", target].recall.value == approx(true[1 - false >= target - 1e-12].max())
    youden = points["youden", None]
    assert youden.recall.value + youden.specificity.value - 1 == approx((true - false).max())
    assert points["file", None].recall.value == RESULT.metrics["recall"].value


def test_a_threshold_from_the_table_gives_its_figures_again():
    for point in RESULT.thresholds.points:
        again = evaluate(TWO.truth, scores=P, threshold=point.threshold).metrics
        assert (again["recall"].value, again["specificity"].value) == approx(
            (point.recall.value, point.specificity.value)
        )


def test_net_benefit():
    curve = RESULT.thresholds.decision
    called, place = P >= 0.2, curve.thresholds.index(0.2)
    assert curve.model[place] == approx(
        (np.sum(called & (TWO.truth == 1)) - np.sum(called & (TWO.truth == 0)) / 4) / 400
    )
    assert curve.treat_all[place] == approx(0.5 - 0.5 / 4)


def test_a_float32_score_reaches_the_threshold_that_it_was_saved_as():
    curve = evaluate([1, 1, 0, 0], scores=np.float32([0.7, 0.9, 0.1, 0.2])).thresholds.decision
    assert curve.model[curve.thresholds.index(0.7)] == approx(0.5)


def test_a_yes_or_no_test_has_a_decision_curve_too():
    curve = evaluate([1] * 20 + [0] * 80, [1] * 15 + [0] * 65 + [1] * 20).thresholds.decision
    assert curve.model[curve.thresholds.index(0.2)] == approx((15 - 20 / 4) / 100)


def test_prevalence_follows_bayes_rule():
    found, cleared = (RESULT.metrics[key].value for key in ("recall", "specificity"))
    precision, npv = RESULT.thresholds.population.precision, RESULT.thresholds.population.npv
    assert precision.value == approx(0.02 * found / (0.02 * found + 0.98 * (1 - cleared)))
    assert npv.value == approx(0.98 * cleared / (0.98 * cleared + 0.02 * (1 - found)))
    assert precision.low < precision.value < precision.high and npv.low < npv.value < npv.high


def test_no_false_alarm_in_the_sample_is_no_promise_of_none():
    precision = evaluate([0, 1] * 30, [0, 1] * 30, prevalence=0.01).thresholds.population.precision
    assert (precision.value, precision.high) == (1, 1)
    assert 0.05 < precision.low < 0.1


def test_reliability_and_referral():
    found = RESULT.calibration
    assert sum(each.rows for each in found.bins) == sum(found.hits) + sum(found.misses) == 400
    third = found.bins[2]
    assert third.observed.value == approx(TWO.truth[(P > 0.2) & (P <= 0.3)].mean())
    assert (found.error_by_share_kept.x[-1], found.error_by_share_kept.y[-1]) == approx(
        (1, 1 - RESULT.metrics["accuracy"].value)
    )
