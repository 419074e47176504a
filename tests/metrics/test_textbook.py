"""`--intervals textbook`, against the formulas and a bootstrap that is written out here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from populations import Population
from pytest import approx
from scipy import stats

from evalreport import compare, evaluate, evaluate_file
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.errors import InputError
from evalreport.core.options import EvaluationOptions
from evalreport.report.language import Language
from evalreport.report.sections import interval_words

TEXTBOOK = EvaluationOptions(intervals="textbook")
CASES = Population((50, 30), 1.2, is_fixed=True, decimals=1).draw(np.random.default_rng(0))


def bootstrap(statistic, groups):
    rng = np.random.default_rng(0)
    members = [np.flatnonzero(groups == group) for group in range(groups.max() + 1)]
    values = []
    for _ in range(1000):
        drawn = rng.integers(len(members), size=len(members))
        values.append(statistic(np.concatenate([members[group] for group in drawn])))
    return approx(tuple(np.quantile(values, [0.025, 0.975])))


def test_a_proportion_has_wilsons_own_interval_even_after_one_miss():
    truth = np.arange(50) % 2
    cases = replace(CASES.subset(np.arange(50)), truth=truth, predicted=np.append(1, truth[1:]))
    accuracy = Evaluation(cases, TEXTBOOK).metric("accuracy")
    assert (accuracy.low, accuracy.high) == approx(stats.binomtest(49, 50).proportion_ci(method="wilson"))


def test_an_auc_has_delongs_interval():
    wins = (1 + np.sign(CASES.scores[1][CASES.truth == 1, None] - CASES.scores[1][CASES.truth == 0])) / 2
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / 30 + wins.mean(axis=0).var(ddof=1) / 50)
    area = Evaluation(CASES, TEXTBOOK).metric("roc_auc")
    assert (area.low, area.high) == approx(stats.norm.interval(0.95, wins.mean(), error))
    assert area.method == "delong"


def test_other_metrics_have_the_percentile_bootstrap():
    def f1(rows):
        truth, predicted = CASES.truth[rows], CASES.predicted[rows]
        return 2 * (truth * predicted).sum() / (truth.sum() + predicted.sum())

    evaluation = Evaluation(CASES, TEXTBOOK)
    for metric in (evaluation.metric("f1"), evaluation.sampling.metric(evaluation.by_class("f1")[1])):
        assert (metric.low, metric.high) == bootstrap(f1, np.arange(80))


def test_groups_are_resampled_whole_with_their_weights():
    groups, weights = np.arange(80) // 5, 1.0 + np.arange(80) % 3
    is_right = CASES.truth == CASES.predicted
    evaluation = Evaluation(replace(CASES, groups=groups, weights=weights), TEXTBOOK)
    as_proportion = evaluation.sampling.proportion(is_right, np.ones(80, bool), "no-rows")
    for accuracy in (evaluation.metric("accuracy"), evaluation.sampling.metric(as_proportion)):
        expected = bootstrap(lambda rows: np.average(is_right[rows], weights=weights[rows]), groups)
        assert (accuracy.low, accuracy.high) == expected
        assert accuracy.method == "bootstrap-grouped"


@pytest.mark.parametrize(
    ("options", "named", "not_named"),
    [
        ({}, "Poisson", "Kish"),
        ({"group": np.arange(80) // 4}, "Kish", "bootstrap"),
        ({"intervals": "textbook"}, "bootstrap", "Poisson"),
    ],
)
def test_the_words_name_the_methods_that_were_used(options, named, not_named):
    result = evaluate(CASES.truth, CASES.predicted, prevalence=0.1, **options)
    words = " ".join(interval_words.interval_sentences(Language(), [result]))
    assert named in words
    assert not_named not in words


def test_a_flawless_model_is_compared_by_the_textbook(tmp_path):
    table = tmp_path / "two.csv"
    table.write_text("y_true,pred_a,pred_b\n" + "0,0,0\n1,1,0\n1,1,1\n" * 8)
    comparison = compare(table, intervals="textbook", prevalence=0.1)
    accuracy = comparison.differences["a"]["b"]["accuracy"]
    assert (accuracy.method, accuracy.p) == ("bootstrap", approx(2 / 2**8))
    assert 0 < accuracy.low < 1 / 3 < accuracy.high


@pytest.mark.parametrize(
    ("rows", "classes", "slices", "words"),
    [
        (200_001, 2, 2, "up to 200,000 rows, and here are 200,001"),
        (10_001, 500, 2, "up to 5,000,000 scores, and here are 5,000,500"),
        (404, 2, 101, "up to 100 slices, and here are 101"),
    ],
)
def test_what_would_take_minutes_to_resample_is_refused(rows, classes, slices, words):
    truth = np.arange(rows) % classes
    sites = np.char.add("site ", (np.arange(rows) % slices).astype(str))
    scores = np.full((rows, classes), 1 / classes)
    with pytest.raises(InputError, match=words):
        evaluate(truth, truth, scores=scores, by={"site": sites}, intervals="textbook")


def test_too_many_periods_to_resample_are_refused_before_any_resampling(monkeypatch):
    monkeypatch.delattr("evalreport.analysis.bootstrap.Bootstrap._work_out")
    table = pd.DataFrame({"y_true": np.arange(101) % 2, "y_pred": 1, "day": pd.date_range("2026-01-01", periods=101)})
    with pytest.raises(InputError, match="up to 100 periods, and here are 101"):
        evaluate_file(table, time="day", every="day", intervals="textbook")
