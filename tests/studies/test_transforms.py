"""Merging, aggregating, recalibrating and choosing thresholds."""

import numpy as np
import pandas as pd
import pytest
from helpers import Known, findings, softmax, write
from pytest import approx
from scipy.optimize import minimize_scalar
from sklearn import metrics

from evalreport import InputError, UsageError, evaluate, evaluate_file

GRADES = Known(list("01234"), rows=200)
#          scores, falling:  .9 .8 .7 .6 .5 .4 .3 .2
TUNING = {"y_true": [1, 1, 0, 1, 0, 0, 1, 0], "y_score": [0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2]}
VOTES = {
    "patient": list("aaabbcc"),
    "y_true": list("xxxyyzz"),
    "y_pred": list("xyyxyyz"),
}


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("youden", 0.8),  # level with 0.6, and the higher
        ("f1", 0.6),
        ("sensitivity=0.75", 0.6),
        ("sensitivity=76%", 0.3),
        ("specificity=0.5", 0.5),  # a negative case's score
        ("precision=0.6", 0.5),
        ("cost=10:1", 0.3),
        ("cost=1:10", 0.8),
    ],
)
def test_a_rule_picks_among_the_tuning_scores(tmp_path, cohort, rule, expected):
    test = cohort("internal")[["y_true", "y_score"]]
    result = evaluate_file(test, threshold=rule, tune_on=write(tmp_path / "val.csv", TUNING))
    assert (result.threshold.value, result.threshold.rule, result.threshold.tuned_on) == (expected, rule, "val.csv")
    assert result.metrics["accuracy"].value == approx(np.mean((test.y_score >= expected) == test.y_true))
    assert not result.threshold.optimistic


def test_a_target_out_of_reach_is_refused():
    with pytest.raises(InputError, match=r"no threshold reaches precision=0.9 .* 0\.5"):
        evaluate([0, 1, 0, 1], scores=[0.9, 0.8, 0.7, 0.6], threshold="precision=0.9")


def test_a_cost_rule_gives_the_expected_cost():
    result = evaluate(TUNING["y_true"], scores=TUNING["y_score"], threshold="cost=10:1")
    assert result.threshold.optimistic
    cost = result.threshold.expected_cost
    assert cost.low < cost.value == approx(3 / 8) and cost.value < cost.high


def test_a_budget_gives_the_lift_and_counts_ties():
    result = evaluate([1, 1, 0, 0, 0, 0, 1, 0], scores=[0.9, 0.8, 0.8, 0.3, 0.2, 0.2, 0.1, 0.1], threshold="top=2")
    review = result.threshold.review
    assert (result.threshold.value, review.budget, review.flagged) == (0.8, 2, 3)
    assert review.lift.value == approx((2 / 3) / (3 / 8))
    assert np.interp(3 / 8, review.gains.x, review.gains.y) == approx(2 / 3, abs=1e-4)
    assert not result.threshold.optimistic
    with pytest.raises(InputError, match="more than its 2 cases"):
        evaluate([0, 1], scores=[0.2, 0.7], threshold="top=3")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"threshold": "best"}, "youden"),
        ({"threshold": "sensitivity=90"}, "at most 1"),
        ({"threshold": "cost=10"}, "cost=10:1"),
        ({"calibrate": True}, "--tune-on"),
        ({"tune_on": "val.csv", "threshold": 0.4}, "something to fit"),
        ({"aggregate": "vote", "threshold": 0.4}, "set the vote aside"),
        ({"sets": "a", "folds": "a"}, "of their own"),
        ({"merge": "a="}, "NAME=A,B"),
    ],
)
def test_wrong_usage_says_why(options, cause):
    with pytest.raises(UsageError, match=cause):
        evaluate_file(pd.DataFrame(TUNING), **options)


def test_merged_probabilities_add_up_and_predictions_follow():
    merge = {"mild": [0, 1], "referable": "2,3,4"}
    result = evaluate(GRADES.truth, GRADES.predicted, GRADES.scores, merge=merge, positive="referable", verify=True)
    truth = GRADES.truth >= 2
    assert (result.classes, result.positive) == (("mild", "referable"), "referable")
    assert result.metrics["roc_auc"].value == approx(metrics.roc_auc_score(truth, GRADES.scores[:, 2:].sum(axis=1)))
    assert result.metrics["recall"].value == approx(metrics.recall_score(truth, GRADES.predicted >= 2))
    from_scores = evaluate(GRADES.truth, scores=GRADES.scores, merge=merge, positive="referable")
    called = GRADES.scores[:, 2:].sum(axis=1) > 0.5
    assert from_scores.metrics["recall"].value == approx(metrics.recall_score(truth, called))


def test_classes_that_are_not_merged_stay():
    assert evaluate(GRADES.truth, GRADES.predicted, merge="middle=1,3").classes == ("0", "middle", "2", "4")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"merge": "a=0,9"}, "no class '9'"),
        ({"merge": ["a=0,1", "b=1,2"]}, "both 'a' and 'b'"),
        ({"merge": "2=0,1"}, "already"),
        ({"merge": "a=0,1,2,3,4"}, "only one class"),
        ({"merge": "a=0,1", "positive": "a"}, "one of two classes"),
        ({"merge": "a=0,1", "score_type": "raw"}, "--score-type logit"),
    ],
)
def test_a_merge_that_cannot_be_made_is_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        evaluate(GRADES.truth, scores=GRADES.scores, **options)


def test_renaming_onto_one_name_points_to_merge():
    with pytest.raises(UsageError, match="--merge"):
        evaluate(GRADES.truth, GRADES.predicted, rename={"0": "mild", "1": "mild"})


def test_a_vote_is_tied_by_the_mean_score_else_by_the_earlier_class():
    labels = evaluate_file(pd.DataFrame(VOTES), group="patient", aggregate="vote")
    assert labels.confusion == {"x": {"y": 1}, "y": {"x": 1}, "z": {"y": 1}}
    scores = {"x": [0.8, 0.1, 0.1, 0.5, 0, 0, 0], "y": [0.1, 0.8, 0.8, 0.4, 1, 0.6, 0], "z": [0.1] * 4 + [0, 0.4, 1]}
    scored = evaluate_file(pd.DataFrame(VOTES | scores), group="patient", aggregate="vote")
    assert scored.confusion == {"x": {"y": 1}, "y": {"y": 1}, "z": {"z": 1}}


def test_the_mean_decides_anew_and_both_levels_are_kept(cohort):
    rows = cohort("internal").assign(y_pred=0)
    result = evaluate_file(rows, group="patient", aggregate="mean")
    patients = rows.groupby("patient")[["y_true", "y_score"]].mean()
    assert result.metrics["recall"].value == approx(metrics.recall_score(patients.y_true, patients.y_score >= 0.5))
    assert (result.input.rows, result.groups, result.before_aggregation.rows) == (90, None, len(rows))
    assert result.before_aggregation.metrics["recall"].value == 0
    assert result.before_aggregation.metrics["roc_auc"].method.endswith("grouped")


def test_two_truths_in_a_group_are_refused_but_under_max():
    table = pd.DataFrame({"patient": list("aabb"), "y_true": [0, 1, 0, 0], "y_score": [0.7, 0.2, 0.1, 0.3]})
    with pytest.raises(InputError, match="truth differs"):
        evaluate_file(table, group="patient", aggregate="mean")
    assert evaluate_file(table, group="patient", aggregate="max").confusion == {"0": {"0": 1}, "1": {"1": 1}}


def test_a_group_in_two_slices_is_in_neither():
    by = {"eye": list("LRLLRR")}
    result = evaluate([0, 0, 1, 1, 0, 0], scores=[0.1] * 6, group=list("aabbcc"), by=by, aggregate="mean")
    assert {name: part.rows for name, part in result.slices["eye"].items()} == {"L": 1, "R": 1, "(mixed)": 1}


def test_aggregating_needs_groups_and_suitable_outputs():
    with pytest.raises(InputError, match="--group"):
        evaluate(GRADES.truth, scores=GRADES.scores, aggregate="mean")
    with pytest.raises(InputError, match="two classes"):
        evaluate(GRADES.truth, scores=GRADES.scores, aggregate="max", group=np.arange(200))
    with pytest.raises(InputError, match="--aggregate vote"):
        evaluate(GRADES.truth, GRADES.predicted, aggregate="mean", group=np.arange(200))


def test_the_temperature_is_the_one_of_the_lowest_log_loss(tmp_path):
    val, test = Known(rows=300, seed=1), Known(rows=300, seed=2)
    paths = [
        write(tmp_path / f"{name}.csv", {"actual": known.true_names, **known.columns(values=softmax(5 * known.logits))})
        for name, known in (("val", val), ("test", test))
    ]
    best = minimize_scalar(lambda t: metrics.log_loss(val.truth, softmax(5 * val.logits / t)), bounds=(0.5, 20)).x
    result = evaluate_file(paths[1], calibrate=True, tune_on=paths[0])
    assert result.recalibration.temperature == approx(best, rel=1e-3)
    assert result.metrics["log_loss"].value == approx(
        metrics.log_loss(test.truth, softmax(5 * test.logits / best)), rel=1e-4
    )
    before = result.before_calibration.metrics["log_loss"].value
    assert before == approx(metrics.log_loss(test.truth, softmax(5 * test.logits)))
    assert "overconfident" not in findings(result)


def test_raw_scores_become_probabilities_by_the_printed_line(tmp_path, cohort):
    val, test = (cohort(name).eval("y_score = 40 * y_score - 7")[["y_true", "y_score"]] for name in ("val", "internal"))
    result = evaluate_file(test, score_type="raw", calibrate=True, tune_on=write(tmp_path / "val.csv", val))
    line = result.recalibration
    probability = 1 / (1 + np.exp(-(line.intercept + line.slope * test.y_score)))
    assert line.of_raw_score
    assert result.metrics["brier"].value == approx(metrics.brier_score_loss(test.y_true, probability))
    result.save(tmp_path / "report.html")
    assert "logistic regression on the raw scores" in (tmp_path / "report.html").read_text()


def test_tuning_data_without_a_mistake_has_no_fit(tmp_path, cohort):
    val = write(tmp_path / "val.csv", {"y_true": [0, 0, 1, 1], "y_score": [0.1, 0.2, 0.8, 0.9]})
    with pytest.raises(InputError, match="no finite fit"):
        evaluate_file(cohort("internal"), calibrate=True, tune_on=val)
