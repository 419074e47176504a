import pytest

from evalreport import UsageError, evaluate_confusion

MATRIX, CLASSES = [[45, 5, 0], [15, 35, 0], [0, 10, 40]], ["0cat", "1dog", "2bird"]


def gate(rule, **options):
    return evaluate_confusion(MATRIX, CLASSES, require=rule, **options).gates[0]


@pytest.mark.parametrize(
    ("rule", "passed"),
    [
        ("accuracy>=0.8", True),
        ("accuracy > 0.8", False),
        ("accuracy>=80%", True),
        ("accuracy.low>=0.8", False),
        ("accuracy.high<=0.9", True),
        ("recall[0cat]>=0.9", True),
        ("recall[dog]>=0.8", False),
        ("recall[cat].low>=0.78", True),
        ("recall[*]>=0.7", True),
        ("recall[*]>=0.75", False),
        ("log_loss<=100", False),
        ("roc_auc>=0", False),
        ("recall[fish]>=0", False),
    ],
)
def test_outcomes(rule, passed):
    assert gate(rule).passed is passed


def test_every_class_names_the_worst():
    assert (gate("recall[*]>=0.75").of_class, gate("recall[*]>=0.75").value) == ("1dog", 0.7)


def test_a_narrow_pass_is_not_clear():
    assert (gate("accuracy>=0.79").clear, gate("accuracy>=0.6").clear) == (False, True)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("acuracy>=0.5", "Did you mean accuracy"),
        ("sensitivity>=0.5", r"Did you mean recall\?"),
        ("Sensitivity_macro>=0.5", "Did you mean recall_macro"),
        ("PPV[cat]>=0.5", "Did you mean precision"),
        ("AUC>=0.5", r"Did you mean roc_auc\?"),
        ("accuracy", "in quotes"),
        ("accuracy>=90", "%"),
        ("ece.low<=0.1", "no interval"),
        ("mcc[a]>=0", "per-class"),
    ],
)
def test_wrong_rules_are_usage_errors(rule, message):
    with pytest.raises(UsageError, match=message):
        gate(rule)


@pytest.mark.parametrize(
    ("rule", "passed"), [("accuracy:0.1", True), ("accuracy:0.09", False), ("recall[*]:0.1", False), ("brier:1", False)]
)
def test_max_drop(tmp_path, rule, passed):
    evaluate_confusion([[45, 5, 0], [5, 45, 0], [0, 5, 45]], CLASSES).save(tmp_path / "before.json")
    assert evaluate_confusion(MATRIX, CLASSES, max_drop=rule, baseline=tmp_path / "before.json").passed is passed


def test_max_drop_needs_a_baseline():
    with pytest.raises(UsageError, match="--baseline"):
        evaluate_confusion(MATRIX, max_drop="accuracy:0.1")
