"""Each allowance for what a small sample can lack, on a sample that lacks it."""

import re
from dataclasses import replace

import numpy as np
import pytest
from populations import Population
from pytest import approx
from scipy import stats
from simulation import predictions_of
from sklearn.metrics import average_precision_score

from evalreport import evaluate
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.runs import mean_over
from evalreport.metrics import grouping, intervals, small_samples
from evalreport.metrics.estimates import Estimate
from evalreport.report.language import Language
from evalreport.report.sections.interval_words import interval_sentences


def bounds(estimate):
    return intervals.interval(estimate, 0.95)[1:]


def without_high_negatives():
    """The top 150 of 200 positives outscore every negative."""
    truth = np.repeat([1, 0], [200, 400])
    scores = np.concatenate([np.linspace(0.35, 0.95, 200), np.linspace(0.05, 0.5, 400)])
    return truth, scores


def test_average_precision_allows_for_two_negatives_at_the_very_top():
    truth, scores = without_high_negatives()
    setback = Evaluation(predictions_of(truth, np.array([1 - scores, scores]))).estimate("average_precision").setback
    precision = evaluate(truth, scores=scores).metrics["average_precision"]
    scores[-2:] = 1
    lowered = average_precision_score(truth, scores)
    assert setback == approx(precision.value - lowered)
    assert lowered - 0.005 < precision.low <= lowered


def test_averages_over_classes_and_runs_keep_that_allowance():
    truth, scores = without_high_negatives()
    evaluation = Evaluation(predictions_of(truth, np.array([1 - scores, scores])), paired=True)
    first, second = (estimate.setback for estimate in evaluation.by_class("average_precision"))
    assert evaluation.estimate("average_precision_macro").setback == approx(np.hypot(first, second) / 2)
    perfect = Evaluation(predictions_of(truth, np.array([1.0 - truth, truth])), paired=True)
    mean = mean_over({"a": evaluation, "b": perfect}).estimate("average_precision")
    assert mean.setback == approx((second + perfect.estimate("average_precision").setback) / 2)


def test_a_variance_that_a_few_negatives_make_lowers_the_bound_of_an_average_precision():
    cases = Population((200, 80), 2.0, is_fixed=True, weights="by-class").draw(np.random.default_rng(3))
    estimate = replace(Evaluation(cases).estimate("average_precision"), setback=0, grain=1e-3)
    assert estimate.tail_freedom < 30
    low, high = bounds(estimate)
    plain_low, plain_high = bounds(replace(estimate, tail_freedom=None))
    assert low < plain_low - 0.005
    assert high == plain_high


@pytest.mark.parametrize(("scale", "value", "side"), [("proportion", 0.8, 1), ("proportion", 0.2, 0), ("loss", 0.8, 0)])
def test_clustered_misses_have_a_correction_for_continuity(scale, value, side):
    by_rows = Estimate(value, 0.05**2, 30, scale, freedom=29, grain=0.02)
    clustered = replace(by_rows, rows_in_a_miss=5)
    assert abs(bounds(clustered)[side] - value) == approx(abs(bounds(by_rows)[side] - value) + 0.02 * (4 / 5) / 2)


def test_a_calibration_slope_reaches_down_for_the_confident_mistakes_that_a_sample_lacks():
    cases = Population((40, 40), 2.2, is_fixed=True).draw(np.random.default_rng(1))
    estimate = Evaluation(cases).estimate("calibration_slope")
    low, high = bounds(estimate)
    assert estimate.value - low > 1.05 * (high - estimate.value)


def test_a_calibration_intercept_that_few_unsure_cases_decide_has_few_degrees_of_freedom():
    truth = np.arange(206) % 2
    scores = np.where(truth, 1 - 1e-9, 1e-9)
    scores[:6] = 0.5
    intercept = evaluate(truth, scores=scores).metrics["calibration_intercept"]
    error = np.sqrt(6 / 4) / (6 / 4) / (1 - 1 / 6)  # HC3
    assert intercept.high == approx(stats.t.ppf(0.975, 6) * error, rel=0.01)


def test_a_miss_in_log_loss_costs_more_among_more_classes():
    truth = np.arange(50) % 10
    scores = np.where(truth == np.arange(10)[:, None], 0.91, 0.01)
    loss = Evaluation(predictions_of(truth, scores)).estimate("log_loss")
    assert loss.step == approx(np.log(0.91 / 0.01) / 50)


def test_a_missed_case_in_a_case_control_study_weighs_as_a_case_does():
    truth, predicted = np.repeat([1, 1, 0, 0], [70, 10, 180, 20]), np.repeat([1, 0, 0, 1], [70, 10, 180, 20])
    cases = predictions_of(truth, np.array([1.0 - predicted, predicted]), weights=np.where(truth, 1.0, 20.0))
    assert Evaluation(cases).estimate("npv").step == approx(1 / (180 * 20 + 10))


def test_a_low_scoring_positive_weighs_what_low_scores_do():
    is_positive = np.arange(120) < 20
    scores = np.linspace(1, 0, 120)
    by_score = np.where(np.arange(120) < 40, 1.0, 6.0)  # one in six of the low scores was checked
    assert small_samples.share_of_a_miss(by_score, is_positive, scores) == approx(5 / 20)
    by_truth = np.where(is_positive, 1.0, 6.0)
    assert small_samples.share_of_a_miss(by_truth, is_positive, scores) == approx(1 / 20)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_method_section_states_what_each_miss_costs(language):
    truth, scores = without_high_negatives()
    words = " ".join(interval_sentences(Language(language), [evaluate(truth, scores=scores)]))
    stated = set(map(float, re.findall(r"0\.\d+", words)))
    assert stated == set(intervals.COST_OF_A_MISS.values())


def test_an_auc_that_two_heavy_cases_lower_has_two_degrees_of_freedom():
    truth = np.repeat([1, 1, 0], [2, 100, 300])
    scores = np.concatenate([[0.0, 0.0], np.full(100, 0.9), np.full(300, 0.5)])
    weights = np.where(scores == 0, 8.0, 1.0)
    estimate = Evaluation(predictions_of(truth, np.array([1 - scores, scores]), weights=weights)).estimate("roc_auc")
    assert estimate.tail_freedom == approx(2, rel=0.05)
    assert bounds(estimate)[0] < bounds(replace(estimate, tail_freedom=None))[0] - 0.1


def all_positives_found(is_false_alarm, **options):
    """In each of 20 sites, the first 10 of 50 cases are positive."""
    truth = (np.arange(1000) % 50 < 10).astype(int)
    return evaluate(truth, truth | is_false_alarm, **options).metrics["recall"]


def test_a_rate_without_a_miss_takes_its_clustering_from_the_other_mistakes():
    sites = np.arange(1000) // 50
    scattered = np.arange(1000) % 11 == 0
    assert all_positives_found(scattered).low == approx(200 / (200 + 1.96**2), abs=1e-4)
    assert all_positives_found(scattered, group=sites).low == all_positives_found(scattered).low
    assert 0.9 < all_positives_found(scattered | (np.arange(1000) < 25), group=sites).low < 0.97
    of_whole_sites = approx(20 / (20 + 1.96**2), abs=0.005)
    assert all_positives_found(sites < 2, group=sites).low == of_whole_sites
    assert all_positives_found(sites < 0, group=sites).low == of_whole_sites


@pytest.mark.parametrize("healthy_rows", [1, 20])
def test_a_patients_rows_may_be_missed_as_one_though_false_alarms_are_scattered(healthy_rows):
    patients = np.concatenate([np.arange(200) // 20, 10 + np.arange(3000) // healthy_rows])
    truth = (patients < 10).astype(int)
    recall = evaluate(truth, truth | (np.arange(3200) % 10 == 0), group=patients).metrics["recall"]
    assert recall.low == approx(10 / (10 + 1.96**2), abs=0.01)


def test_one_miss_in_unrelated_sites_costs_about_what_it_does_without_them():
    truth = np.arange(1000) % 5
    predicted = np.append(1, truth[1:])
    alone = evaluate(truth, predicted).metrics["accuracy"]
    grouped = evaluate(truth, predicted, group=np.arange(1000) // 50).metrics["accuracy"]
    assert 1 < (1 - grouped.low) / (1 - alone.low) < 1.4


@pytest.mark.parametrize("weights", [None, 1 + np.arange(1000) % 3])
def test_a_lone_miss_is_no_cluster_however_small_its_group(weights):
    truth = np.arange(1000) % 2
    predicted = np.append(1, truth[1:])
    sites = np.append([0, 0], 1 + np.arange(998) // 100)
    evaluation = Evaluation(
        predictions_of(truth, np.array([1.0 - predicted, predicted]), groups=sites, weights=weights)
    )
    for estimate in (evaluation.estimate("accuracy"), evaluation.by_class("recall")[0]):
        assert estimate.design_effect < 1.3


def test_unseen_misses_cluster_as_with_three_times_the_variance_between_groups():
    # Two rows to a group, which agree in 3 groups of 4: as much variance lies between the groups as within them.
    influence = np.tile([2.0, -2, 2, -2, 2, -2, 0, 0], 1000)
    twos = np.full(8000, 2.0)
    sums = grouping.GroupSums(*(term.sum() for term in grouping.terms(influence, twos, twos, twos)))
    estimate = grouping.between_groups(Estimate(0.5, 16_000, 8000), sums)
    assert estimate.design_effect == approx(1 + 1 / 2, abs=1e-3)
    assert estimate.rows_in_a_miss == approx(1 + 3 / 4, abs=1e-3)


@pytest.mark.parametrize(("scale", "value", "side"), [("area", 0.999, 0), ("proportion", 0.9999, 0), ("loss", 0.1, 1)])
def test_few_degrees_of_freedom_do_not_multiply_the_further_misses(scale, value, side):
    sure = Estimate(value, 1e-6, 100, scale, freedom=1000)
    assert bounds(replace(sure, freedom=5))[side] == approx(bounds(sure)[side], abs=1e-3)


def test_few_degrees_of_freedom_never_take_a_bound_to_0():
    assert bounds(Estimate(0.2, 0.2 * 0.8 / 20, 20, "proportion", freedom=2))[0] > 0.02


def test_an_intercept_has_the_models_own_interval_where_no_case_surprises_it():
    truth = np.arange(30) % 2
    intercept = evaluate(truth, scores=np.where(truth, 0.8, 0.2)).metrics["calibration_intercept"]
    assert intercept.high == approx(stats.norm.ppf(0.975) / np.sqrt(30 * 0.8 * 0.2))


def test_a_small_class_does_not_lower_the_degrees_of_freedom_of_a_fit():
    truth = (np.arange(100) < 10).astype(int)
    intercept = evaluate(truth, scores=np.full(100, 0.1)).metrics["calibration_intercept"]
    error = 1 / np.sqrt(100 * 0.1 * 0.9) / (1 - 1 / 100)  # HC3
    assert intercept.high == approx(stats.t.ppf(0.975, 100) * error, rel=1e-3)


def test_a_miss_lowers_a_mean_of_areas_through_the_class_it_is_taken_for_too():
    truth = np.arange(30) % 3
    scores = np.where(truth == np.arange(3)[:, None], 0.8, 0.1)
    before = Evaluation(predictions_of(truth, scores)).estimate("roc_auc_macro")
    scores[:, 0] = [0.0, 0.9, 0.1]
    after = Evaluation(predictions_of(truth, scores)).estimate("roc_auc_macro")
    assert before.step == approx(before.value - after.value)
