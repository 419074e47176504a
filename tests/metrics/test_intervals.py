from dataclasses import replace

import intervals
import least_width
import numpy as np
import populations
import pytest
import scenarios
from populations import Population
from pytest import approx
from scipy import stats
from simulation import Classifier

from evalreport import evaluate
from evalreport.analysis.evaluation import Evaluation


@pytest.mark.parametrize(("right", "level"), [(45, 0.95), (50, 0.95), (0, 0.9), (46, 0.99)])
def test_a_proportion_has_wilsons_interval(right, level):
    accuracy = evaluate([0] * 50, [0] * right + [1] * (50 - right), classes="0,1", level=level).metrics["accuracy"]
    expected = stats.binomtest(right, 50).proportion_ci(level, "wilson")
    assert (accuracy.low, accuracy.high, accuracy.method) == (approx(expected.low), approx(expected.high), "wilson")


def test_after_one_miss_the_upper_bound_is_poissons():
    accuracy = evaluate([0] * 50, [0] * 49 + [1], classes="0,1").metrics["accuracy"]
    assert accuracy.low == approx(stats.binomtest(49, 50).proportion_ci(method="wilson").low)
    assert accuracy.high == approx(1 - stats.chi2.ppf(0.05, 2) / 2 / 50, abs=3e-4)


def test_the_variance_of_an_auc_is_delongs():
    data = Classifier((0.6, 0.4), 0.75).draw(np.random.default_rng(0), 80)
    data.scores[:] = data.scores.round(1)
    beats = np.sign(data.scores[1][data.truth == 1, None] - data.scores[1][data.truth == 0]) / 2
    expected = sum(beats.mean(axis=axis).var(ddof=1) / beats.shape[1 - axis] for axis in (0, 1))
    assert Evaluation(data).estimates["roc_auc"].variance == approx(expected)


def test_every_variance_is_near_the_jackknifes():
    data = Classifier((0.5, 0.3, 0.2), 0.7).draw(np.random.default_rng(0), 300)
    without = [Evaluation(data.subset(np.delete(np.arange(300), row))).estimates for row in range(300)]
    for key, estimate in Evaluation(data).estimates.items():
        if estimate.variance is not None:
            assert estimate.variance == approx(299 * np.var([each[key].value for each in without]), rel=0.06), key


def test_a_perfect_score_on_few_cases_is_still_unsure():
    result = evaluate([0, 1] * 10, scores=[0.1, 0.9] * 10)
    for key in ("accuracy", "f1_macro", "mcc", "roc_auc", "average_precision"):
        assert (result.metrics[key].value, result.metrics[key].high) == (1, 1)
        assert 0.6 < result.metrics[key].low < 0.9


def test_copies_in_a_group_add_no_certainty():
    data = Classifier((0.5, 0.3, 0.2), 0.75).draw(np.random.default_rng(0), 150)
    rows = np.arange(150).repeat(10)
    once = evaluate(data.truth, scores=data.scores.T)
    copied = evaluate(data.truth[rows], scores=data.scores.T[rows], group=rows)
    pairs = [(once.metrics[key], copied.metrics[key]) for key in ("accuracy", "f1_macro", "roc_auc_macro", "log_loss")]
    pairs += [
        (getattr(once.per_class["1"], key), getattr(copied.per_class["1"], key)) for key in ("recall", "npv", "roc_auc")
    ]
    for alone, grouped in pairs:
        assert 0.98 < (grouped.high - grouped.low) / (alone.high - alone.low) < 1.15


def test_groups_that_share_nothing_cost_little_width():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=6000)
    predicted = np.where(rng.random(6000) < 0.9, truth, 1 - truth)
    alone, grouped = evaluate(truth, predicted), evaluate(truth, predicted, group=np.arange(6000) % 30)
    for key in ("accuracy", "recall", "npv", "f1_macro", "mcc", "lr_positive"):
        assert 1 < width(grouped.metrics[key]) / width(alone.metrics[key]) < 1.4, key


@pytest.mark.parametrize("weights", [None, "uneven"])
def test_a_class_has_one_interval_whichever_way_it_is_worked_out(weights):
    population = Population((150, 40), 1.5, groups=40, unevenness=1, correlation=0.5, one_class=0.8, weights=weights)
    evaluation = Evaluation(population.draw(np.random.default_rng(0)))
    for key in ("recall", "specificity", "precision", "npv", "f1"):
        overall, own = evaluation.metric(key), evaluation.sampling.metric(evaluation.by_class(key)[1])
        assert (own.low, own.high) == approx((overall.low, overall.high)), key


def test_one_positive_case_says_little_about_the_auc():
    area = evaluate([0] * 100 + [1], scores=[*np.linspace(0, 1, 100), 0.87]).metrics["roc_auc"]
    assert area.low < 0.3
    assert area.high > 0.99


@pytest.mark.parametrize(("answer", "lows", "highs"), [(3, (0.65, 0.8), (0.93, 0.98)), (0, (0.4, 0.66), (0.85, 0.93))])
def test_a_class_of_one_row_widens_an_average_by_about_its_share(answer, lows, highs):
    truth = np.arange(900) % 3
    predicted = np.where(np.arange(900) % 10 == 0, (truth + 1) % 3, truth)
    balanced = evaluate([*truth, 3], [*predicted, answer]).metrics["balanced_accuracy"]
    assert lows[0] < balanced.low < lows[1]
    assert highs[0] < balanced.high < highs[1]


def test_a_miss_that_a_weighted_sample_lacks_weighs_what_it_would():
    truth, predicted = np.repeat([1, 0, 0], 40), np.repeat([1, 1, 0], 40)
    by_truth = evaluate(truth, predicted, weight=np.where(truth, 1, 10)).metrics["recall"]
    by_prediction = evaluate(truth, predicted, weight=np.where(predicted, 1, 10)).metrics["recall"]
    assert by_truth.low == approx(40 / (40 + 1.96**2), abs=1e-4)
    assert by_prediction.low == approx(4 / (4 + 1.96**2), abs=1e-4)


@pytest.mark.parametrize("name", ["10 positives that vary more", "30 uneven groups, strong", "uneven weights"])
def test_a_quick_cut_of_the_coverage_study(name, monkeypatch):
    monkeypatch.setattr(populations, "TRUTH_CELLS", 900_000)
    for key, outcome in intervals.coverage(populations.DEVELOPMENT[name], files=250).items():
        assert outcome.coverage >= 0.89, key  # 90%, and the luck of so few files


def test_a_quick_cut_of_the_study_of_scenarios(monkeypatch):
    monkeypatch.setattr(scenarios, "TRUTH_CELLS", 600_000)
    outcomes = intervals.coverage(scenarios.DEVELOPMENT["prototypes, 3 classes of 10"], files=150)
    assert "recall[class]" in outcomes
    assert min(outcome.coverage for outcome in outcomes.values()) >= 0.9


@pytest.mark.parametrize(("donors", "cost"), [(least_width.mislabelled, 0.5), (least_width.at_its_worst, 1)])
def test_the_least_width_of_a_nearly_perfect_auc_is_what_the_spoilt_cases_cost(donors, cost, monkeypatch):
    monkeypatch.setattr(scenarios, "TRUTH_CELLS", 300_000)
    scenario = replace(scenarios.AT_THE_LIMIT["nearly perfect, 40 positives"], is_fixed=True)
    share = least_width.spoilt_share(scenario, 1)
    assert (1 - share) ** 40 == approx(1 / 4)
    whole = scenario.true_evaluation()
    widths = least_width.least_widths(scenario, whole, lambda cases: [cases.estimate("roc_auc").value], donors)
    assert widths[0] == approx(cost * share, rel=0.06)


def test_only_a_rate_near_its_target_is_drawn_again():
    draws = iter(range(800))

    def draw(labels):
        events = {"clear": True, "near": next(draws) % 10 > 0}
        return {label: events[label] for label in labels}

    events = intervals.settled(draw, ["clear", "near"], target=0.9, files=100, doublings=3)
    assert (len(events["clear"]), len(events["near"])) == (100, 800)


def width(metric):
    return metric.high - metric.low
