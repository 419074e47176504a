"""The verdict of a comparison: what decides, against whom, and in what words."""

import numpy as np
import pytest
from helpers import summary_line, write
from pytest import approx
from scipy.special import expit
from verdicts import contradicts_itself, write_models

from evalreport import UsageError, compare, load

RNG = np.random.default_rng(0)
TRUTH = np.arange(600) % 2
# One ranks well but scores everything high. The other ranks worse, and is centred on 0.5.
SHARP = expit(2.5 * TRUTH + RNG.standard_normal(600) + 1)
BLUNT = expit(1.5 * TRUTH + RNG.standard_normal(600) - 0.75)


@pytest.fixture
def scored(tmp_path):
    return [
        write(tmp_path / f"{name}.csv", {"y_true": TRUTH, "y_score": scores})
        for name, scores in (("sharp", SHARP), ("blunt", BLUNT))
    ]


@pytest.fixture
def labelled(tmp_path):
    def file(**wrong_rows):
        table = {"y_true": TRUTH}
        for name, rows in wrong_rows.items():
            table[f"pred_{name}"] = np.where(np.isin(np.arange(600), rows), 1 - TRUTH, TRUTH)
        return write(tmp_path / "labels.csv", table)

    return file


def test_a_cut_that_nobody_chose_decides_nothing(scored):
    comparison = compare(*scored)
    assert (comparison.verdict.metric, comparison.verdict.leader) == ("roc_auc", "sharp")
    assert "The metrics disagree" in summary_line(comparison)
    assert "Accuracy, however, is clearly better for blunt than for sharp" in summary_line(comparison)


def test_a_given_cut_decides_and_the_ranking_is_heard(scored):
    comparison = compare(*scored, threshold=0.5)
    assert (comparison.verdict.metric, comparison.verdict.leader) == ("accuracy", "blunt")
    assert "AUC, however, is clearly better for sharp" in summary_line(comparison)


@pytest.mark.parametrize(("key", "leader"), [("brier", "blunt"), ("npv", "sharp"), ("recall", "sharp")])
def test_the_primary_metric_decides_in_its_own_direction(scored, key, leader):
    verdict = compare(*scored, primary=key).verdict
    assert (verdict.metric, verdict.leader, verdict.level_with) == (key, leader, ())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"primary": "acuracy"}, "Did you mean accuracy"),
        ({"primary": "sensitivity"}, "Did you mean recall"),
        ({"primary": "ece"}, "no interval"),
        ({"primary": "calibration_slope"}, "neither"),
        ({"primary": "kappa_linear"}, "not defined for sharp, blunt"),
        ({"primary": "precision", "prevalence": 0.01}, "Use lr_positive"),
        ({"reference": "other"}, "The models are sharp, blunt"),
        ({"reference": "blunt", "max_drop": "accuracy.low:0.1"}, "interval of the difference"),
    ],
)
def test_wrong_usage(scored, options, message):
    with pytest.raises(UsageError, match=message):
        compare(*scored, **options)


def test_a_difference_in_sensitivity_alone_is_told(labelled):
    comparison = compare(labelled(a=range(1, 120, 2), b=range(0, 120, 2)))
    assert comparison.verdict.level_with
    assert "A clear difference only in: Sensitivity" in summary_line(comparison)


def test_unmet_requirements_are_in_the_verdict(scored):
    assert "requirements not met" in summary_line(compare(*scored, require="roc_auc>=0.999")).partition("Gets")[0]


def test_the_reference_is_held_to_nothing(scored):
    assert not compare(*scored, require="roc_auc>=0.92").passed
    comparison = compare(*scored, require="roc_auc>=0.92", reference="blunt.csv")
    assert comparison.passed and comparison.reference == "blunt" and comparison.models["blunt"].gates == ()


@pytest.mark.parametrize("order", [("new", "old"), ("old", "new")])
def test_non_inferiority_rests_on_the_paired_interval(labelled, order):
    wrong = {"new": range(60), "old": range(30, 90)}
    file = labelled(**{name: wrong[name] for name in order})
    largest_drop = -compare(file).difference("new", "old", "accuracy").low
    assert 0.02 < largest_drop < 0.03
    for margin, passed in ((largest_drop + 1e-4, True), (largest_drop - 1e-4, False)):
        assert compare(file, reference="old", max_drop=f"accuracy:{margin}").passed is passed


def test_non_inferiority_where_lower_is_better_and_for_each_class(scored):
    assert compare(*scored, reference="sharp", max_drop="brier:0").passed
    assert not compare(*scored, reference="blunt", max_drop="brier:0.01").passed
    gate = compare(*scored, reference="blunt", max_drop="recall[*]:0.1").models["sharp"].gates[0]
    specificities = [np.mean(scores[TRUTH == 0] < 0.5) for scores in (SHARP, BLUNT)]
    assert (gate.passed, gate.of_class) == (False, "0")
    assert gate.difference.value == approx(specificities[0] - specificities[1])


def test_a_saved_comparison_can_be_judged_anew(scored, tmp_path):
    compare(*scored).save(tmp_path / "c.json")
    again = load(tmp_path / "c.json", primary="brier", reference="blunt", max_drop="roc_auc:0.01")
    assert (again.verdict.leader, again.reference, again.passed) == ("blunt", "blunt", True)
    with pytest.raises(UsageError, match="Compare the predictions again"):
        load(tmp_path / "c.json", primary="npv")


def test_p_values_and_intervals_agree_among_several_models(tmp_path):
    rng, adjustment_mattered = np.random.default_rng(0), False
    for _ in range(8):
        write_models(tmp_path / "m.csv", rng, 200, 0.5, (0.9, 0.85, 0.8))
        comparison = compare(tmp_path / "m.csv")
        assert not contradicts_itself(comparison)
        adjustment_mattered |= any(
            gap.p < 0.05 < gap.p_adjusted for gap in comparison.differences["a"]["b"].values() if gap.p
        )
    assert adjustment_mattered


def test_a_winner_that_meets_the_requirements_is_not_said_to_fail_them(labelled):
    comparison = compare(labelled(good=range(10), poor=range(200)), require="accuracy>=0.9")
    assert "A clear difference; another model falls short" in summary_line(comparison)
