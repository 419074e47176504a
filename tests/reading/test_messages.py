"""A refusal asks for all that is missing, says what it took, and suggests only flags that work."""

import itertools
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from helpers import Known, write

from evalreport import EvalReportError, InputError, UsageError, compare, evaluate_confusion, evaluate_file
from evalreport.results.storage import results_in

K = Known()
TWO = Known(["left", "right"], seed=1)
P = TWO.scores[:, 1]
NOISE = np.random.default_rng(3).random(90)
LABELS = {"y_true": K.truth, "y_pred": K.predicted}
BINARY = {"y_true": TWO.truth, "y_pred": TWO.predicted}

# Each table, and how many flags its one refusal must ask for.
TABLES = {
    "no truth": ({"Has survived": TWO.truth, "prediction": TWO.predicted}, 1),
    "two truths": ({**LABELS, "ground truth": K.truth[::-1]}, 1),
    "two truths and two predictions": (
        {"actual": K.truth, "gt": K.truth[::-1], "pred_a": K.predicted, "pred_b": K.predicted[::-1]},
        2,
    ),
    "no truth and two scores": ({"cancer": TWO.truth, "prob_svm": P, "prob_tree": NOISE}, 2),
    "two scores, and whose": ({"truth": TWO.true_names, "prob_svm": P, "prob_tree": NOISE}, 2),
    "no output, and whose": ({"truth": TWO.true_names, "marker": P}, 2),
    "two models' pairs": (
        {"y_true": TWO.truth, "a_pred": P > 0.5, "a_prob": P, "b_pred": NOISE > 0.5, "b_p": NOISE},
        1,
    ),
    "two models' columns": (
        {"label": K.true_names, **K.columns("m 1 {name}"), **K.columns("m 2 {name}", K.scores[::-1])},
        1,
    ),
    "whose score": ({"truth": TWO.true_names, "score": P}, 1),
    "a score that fits no reading": ({**BINARY, "y_score": NOISE}, 1),
    "a confidence too low for three classes": ({**LABELS, "confidence": NOISE}, 1),
    "a label in doubt": ({"target": K.true_names, "label": K.true_names[::-1], **K.columns()}, 1),
    "a blank prediction": ({**LABELS, "y_pred": [None, *K.predicted[1:]]}, 1),
    "a blank score": (K.frame(dog=[None, *K.scores[1:, 1]]), 1),
    "no prediction in any row": ({**LABELS, "y_pred": None, "row": range(90)}, 1),
    "training rows": ({**LABELS, "data split": ["train", "test set"] * 45}, 1),
    "a flag for training rows": ({**LABELS, "is_train": [True, False] * 45}, 1),
    "two held-out sets": ({**LABELS, "split": ["val", "test"] * 45}, 1),
    "seeds": (pd.concat([K.frame(seed=1), K.frame(seed=2)]), 1),
    "epochs": (pd.concat([K.frame(epoch=1), K.frame(epoch=2)]), 1),
}
SWITCHES = {"skip_incomplete"}


def suggestions(message):
    """Each flag that the message spells out with a value that can be typed, as a keyword and its value."""
    for flag, value in re.findall(r"--([a-z-]+)(?: ('[^']*'|[^\s,)]+))?", message):
        name, value = flag.replace("-", "_"), value.rstrip(".")
        if name in SWITCHES:
            yield name, True
        elif value and not value.isupper() and value != "or":
            yield name, shlex.split(value)[0]


@pytest.mark.parametrize("name", TABLES)
def test_every_suggestion_gives_a_report(tmp_path, name):
    table, needed = TABLES[name]
    path = write(tmp_path / "p.csv", table)
    with pytest.raises(InputError) as refusal:
        evaluate_file(path)
    questions = [list(suggestions(question)) for question in str(refusal.value).split("\nAlso, ")]
    assert len(questions) == needed, refusal.value
    assert all(questions), refusal.value
    for answers in itertools.product(*questions):
        results = results_in(evaluate_file(path, **dict(answers)))
        assert all(result.metrics["accuracy"].value is not None for result in results)
    if "evalreport compare" in str(refusal.value):
        stated = {name: value for question in questions for name, value in question if name in ("truth", "positive")}
        assert len(compare(path, **stated).models) == 2


def test_a_refusal_says_which_column_it_took_for_what():
    with pytest.raises(InputError, match=r"(?s)no column is clearly the truth.*'pred' as the predictions; 'id' as the"):
        evaluate_file(pd.DataFrame({"id": range(90), "ill": TWO.truth, "pred": TWO.predicted}))
    with pytest.raises(InputError, match=r"(?s)no label in common.*'actual' as the truth; 'pred' as the predictions"):
        evaluate_file(pd.DataFrame({"actual": K.true_names, "pred": K.predicted}))


def test_a_truth_elsewhere_is_offered_only_with_ids_to_find_it_by():
    def refusal(**columns):
        with pytest.raises(InputError) as caught:
            evaluate_file(pd.DataFrame({"pred": K.predicted, "age": NOISE, **columns}))
        return re.findall(r"--truth-\S+", str(caught.value))

    assert refusal() == []
    assert refusal(id=range(90)) == ["--truth-file"]
    assert len(refusal(file=[f"a/{name}" for name in K.files])) == 2


@pytest.mark.parametrize("group", ["cat", "y_score"])
def test_a_score_is_no_group(group):
    table = K.frame() if group == "cat" else pd.DataFrame({"y_true": TWO.truth, "y_score": P})
    with pytest.raises(EvalReportError, match="--group names a column of scores"):
        evaluate_file(table, group=group)


@pytest.mark.parametrize("option", [{"where": "site=a"}, {"by": "site"}, {"group": "patient"}])
def test_counts_have_no_columns_to_name(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        evaluate_confusion([[5, 1], [2, 7]], **option)
