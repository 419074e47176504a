"""What requirements judge, and when meeting them earns "Good enough"."""

import pytest
from helpers import site_columns, summary_line, write
from pytest import approx

from evalreport import UsageError, evaluate, evaluate_confusion, evaluate_file
from evalreport.writers.terminal import summary_text

SOUND = (180, 20, 40, 760)


@pytest.fixture
def sites(tmp_path):
    return lambda **counts_by_site: write(tmp_path / "sites.csv", site_columns(**counts_by_site))


def reasons(result):
    codes = [note.code for note in result.reservations]
    assert result.passed
    assert ("Good enough" in summary_text(result)) == (not codes)
    return codes


def test_it_is_earned_by_a_clear_pass(sites):
    result = evaluate_file(sites(a=SOUND, b=SOUND), by="site", require=["recall>=0.7", "rows>=100"])
    assert reasons(result) == []


def test_a_weaker_slice_that_clears_the_limit_does_not_withhold_it(sites):
    result = evaluate_file(sites(a=(490, 10, 40, 760), b=(400, 100, 40, 760)), by="site", require="recall>=0.7")
    assert result.slices["site"]["b"].weak and reasons(result) == []


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("recall>=0.88", "narrow"),
        ("accuracy.high>=0.5", "lenient-bound"),
        ("rows>=10", "nothing-of-merit"),
        ("accuracy<0.999", "nothing-of-merit"),
    ],
)
def test_weak_rules_do_not_earn_it(sites, rule, reason):
    assert reasons(evaluate_file(sites(a=SOUND), require=rule)) == [reason]


def test_a_rule_without_an_interval_does_not_earn_it():
    result = evaluate([0, 1] * 20, scores=[0.02, 0.98] * 19 + [0.6, 0.4], require="ece<=0.2")
    assert reasons(result) == ["no-interval"] and not result.gates[0].clear


@pytest.mark.parametrize(
    ("matrix", "rule", "reason"),
    [
        ([[1980, 0], [20, 0]], "accuracy>=0.95", "class-never-predicted"),
        ([[1975, 5], [19, 1]], "accuracy>=0.95", "met-by-guessing"),
        ([[100, 300], [320, 80]], "accuracy>=0.1", "worse-than-chance"),
    ],
)
def test_a_useless_model_does_not_earn_it(matrix, rule, reason):
    assert reasons(evaluate_confusion(matrix, require=rule))[0] == reason


@pytest.mark.parametrize("rule", ["recall>=0.7", "recall.low>=0.7", "recall[*]>=0.7", "f1>=0.7", "lr_negative<=0.3"])
def test_a_slice_clearly_beyond_a_limit_withholds_it(sites, rule):
    result = evaluate_file(sites(a=SOUND, b=SOUND, c=(20, 20, 40, 760)), by="site", require=rule)
    assert reasons(result) == ["slice-beyond-limit"]
    assert "where site is c" in summary_line(result)


def test_a_slice_that_loses_a_class_withholds_it_under_any_rule(sites):
    result = evaluate_file(sites(a=SOUND, b=(1, 39, 0, 960)), by="site", require="accuracy>=0.9")
    assert reasons(result) == ["class-lost-in-slice"]


def test_a_saved_result_is_judged_in_the_same_way(sites, tmp_path):
    evaluate_file(sites(a=SOUND, b=SOUND, c=(20, 20, 40, 760)), by="site").save(tmp_path / "r.json")
    assert reasons(evaluate_file(tmp_path / "r.json", require="recall>=0.7")) == ["slice-beyond-limit"]
    assert not evaluate_file(tmp_path / "r.json", require="recall>=0.7 in site").passed
    for rule in ("mcc>=0.1 in site", "recall>=0.1 in age"):
        with pytest.raises(UsageError, match="table of predictions"):
            evaluate_file(tmp_path / "r.json", require=rule)


@pytest.mark.parametrize(
    ("rule", "passed", "value"),
    [
        ("recall>=0.7 in site", False, 0.5),
        ("recall >= 50% in Site", True, 0.5),
        ("recall[*]>=0.7 in site", False, 0.5),
        ("precision[1]>=0.3 in site", True, 1 / 3),
        ("f1>=0.5 in site", False, 0.4),
        ("rows>=900 in site", False, 840),
        ("support[*]>=40 in site", True, 40),
    ],
)
def test_a_rule_in_every_slice_needs_no_by(sites, rule, passed, value):
    gate = evaluate_file(sites(a=SOUND, b=(20, 20, 40, 760)), require=rule).gates[0]
    assert (gate.passed, gate.value, gate.of_slice) == (passed, approx(value), "b")


def test_a_slice_without_the_class_does_not_pass(sites):
    gate = evaluate_file(sites(a=SOUND, b=(0, 0, 4, 76)), require="recall>=0.5 in site").gates[0]
    assert (gate.passed, gate.reason, gate.of_slice) == (False, "class-absent", "b")


@pytest.mark.parametrize(
    ("rule", "passed"),
    [("rows>=1000", True), ("rows>1000", False), ("support[*]>=201", False), ("support[0]>=800", True)],
)
def test_counts_can_be_required(sites, rule, passed):
    assert evaluate_file(sites(a=SOUND), require=rule).passed is passed


@pytest.mark.parametrize("rule", ["f1_macro_present>=0.5", "f1_macro_present>=0.5 in site"])
def test_an_average_over_the_true_classes_can_be_required_where_all_predictions_are_such(sites, rule):
    result = evaluate_file(sites(a=SOUND), require=rule)
    assert result.passed and result.gates[0].value == result.metrics["f1_macro"].value


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"require": "support>=5"}, r"support\[\*\]"),
        ({"require": "rows.low>=5"}, "no interval"),
        ({"require": "rows>=50%"}, "whole number"),
        ({"require": "recall>=0.5 in site"}, "`by`"),
        ({"max_drop": "recall:0.1 in site"}, "Only --require"),
        ({"primary": "recall"}, "evalreport compare"),
    ],
)
def test_wrong_usage(options, message):
    with pytest.raises(UsageError, match=message):
        evaluate([0, 1, 1], [0, 1, 0], **options)


@pytest.mark.parametrize("rule", ["precision>=0.5", "precision[1]>=0.5", "npv[0]>=0.5", "precision>=0.5 in site"])
def test_predictive_values_are_judged_in_the_population(sites, rule):
    gate = evaluate_file(sites(a=SOUND), require=rule, prevalence=0.01).gates[0]
    assert (gate.passed, gate.prevalence) == (False, 0.01)
    assert gate.value == approx(0.01 * 0.9 / (0.01 * 0.9 + 0.99 * 0.05))
