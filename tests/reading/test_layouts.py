"""Each layout holds the same predictions, and must give the same numbers."""

import numpy as np
import pandas as pd
import pytest
from helpers import Known, findings, write
from pytest import approx
from sklearn import metrics

from evalreport import evaluate_file

K = Known()
TWO = Known(["0", "1"], seed=1)
SORTED = Known(["bird", "cat", "dog"], seed=2)
NOISE = np.random.default_rng(5).random(90)
ONEHOT = np.eye(3, dtype=int)[K.truth]
RANKED = np.argsort(-K.scores)
LABELS = {"actual": K.true_names, "predicted": K.predicted_names}
NUMBERS = {"y_true": K.truth, "y_pred": K.predicted}


def each(pattern, values):
    return [pattern.format(value) for value in values]


WITH_SCORES = {
    "reference": {"IMAGE": K.files, " y_real": K.truth, " y_predict": K.predicted, **K.columns(" {index}{name}")},
    "prefixed, shuffled, with an index and a stranger": {
        "": range(90),
        "prob_dog": K.scores[:, 1],
        "True Label": K.true_names,
        "prob_bird": K.scores[:, 2],
        "pred_label": K.predicted_names,
        "prob_cat": K.scores[:, 0],
        "latency_ms": NOISE,
    },
    "suffixed": {**LABELS, **K.columns("{name} Probability"), "Correct": K.truth == K.predicted},
    "camel case": {"groundTruth": K.true_names, "predictedLabel": K.predicted_names, **K.columns("prob{index}")},
    "run together": {"TRUELABEL": K.truth, "PREDLABEL": K.predicted, **K.columns("p{index}")},
    "chinese": {
        "图像路径": K.files,
        "真实标签": K.true_names,
        "预测标签": K.predicted_names,
        **K.columns("{name}-预测置信度"),
    },
    "tidymodels": {
        "truth": K.true_names,
        ".pred_class": K.predicted_names,
        **K.columns(".pred_{name}"),
        ".row": range(90),
    },
    "caret": {"obs": K.true_names, "pred": K.predicted_names, **K.columns(), "Resample": "Fold1"},
    "h2o": {"predict": K.predicted_names, **K.columns(), "species": K.true_names},
    "knime": {"Kind": K.true_names, **K.columns("P (Kind={name})"), "Prediction (Kind)": K.predicted_names},
    "mljar": {**K.columns("prediction_{name}"), "label": K.predicted_names, "target": K.true_names},
    "pycaret": {"target": K.true_names, "prediction_label": K.predicted_names, **K.columns("prediction_score_{name}")},
    "class numbers": {**NUMBERS, **K.columns("class_{index}")},
    "bare numbers": {**NUMBERS, **K.columns("{index}")},
    "numbers against names": {**NUMBERS, **K.columns(), "loss": NOISE * 3},
    "numbers from one against names": {"y_true": K.truth + 1, "y_pred": K.predicted + 1, **K.columns("prob_{name}")},
    "numbers from one against numbers from zero": {
        "y_true": K.truth + 1,
        "y_pred": K.predicted + 1,
        **K.columns("prob_{index}"),
    },
    "names against numbers": {**LABELS, **K.columns("prob_{index}")},
    "names and indices mixed": {"actual": K.true_names, "predicted": K.predicted, **K.columns("{index}{name}")},
    "names beside their codes": {
        "true_idx": K.truth,
        "true_name": K.true_names,
        "pred_idx": K.predicted,
        "pred_name": K.predicted_names,
        **K.columns(),
    },
    "headers in another case": {
        "actual": np.char.upper(K.true_names),
        "predicted": np.char.upper(K.predicted_names),
        **K.columns(),
    },
    "no predictions": {"label": K.true_names, **K.columns()},
    "with a confidence too": {
        **LABELS,
        "confidence": K.confidence,
        **K.columns("prob_{name}"),
        "prob_max": K.confidence,
    },
    "with the true class's probability too": {
        **LABELS,
        **K.columns("prob_{name}"),
        "prob_true": K.scores[range(90), K.truth],
    },
    "features before the scores": {"width": NOISE, "height": NOISE[::-1], **NUMBERS, **K.columns()},
    "numbered features": {"feat_0": NOISE, "feat_1": NOISE, "feat_2": NOISE, **NUMBERS, **K.columns("prob_{index}")},
    "percent signs": {**LABELS, **{name: each("{:.9f}%", 100 * values) for name, values in K.columns().items()}},
    "out of a hundred": {**LABELS, **K.columns(values=100 * K.scores)},
    "named logits": {"label": K.true_names, **K.columns("logit_{name}", K.logits)},
    "logits beside probabilities": {**NUMBERS, **K.columns("logit_{index}", K.logits), **K.columns("prob_{index}")},
    "probabilities called logits": {**NUMBERS, **K.columns("logit_{index}")},
    "log-probabilities": {"label": K.true_names, **K.columns(values=np.log(K.scores))},
    "numbered one-hot truth": {**K.columns("y_{index}", ONEHOT), **K.columns("p_{index}")},
    "one-hot truth": {**K.columns("true_{name}", ONEHOT), **K.columns("prob_{name}")},
    "a list in a cell": {**NUMBERS, "probs": [str(row) for row in K.scores.tolist()]},
    "arrays in cells": {"y_true": [str(row) for row in ONEHOT], "y_pred": [str(row) for row in K.scores]},
    "tensors": {
        "target": each("tensor({}, device='cuda:0')", K.truth),
        "pred": each("tensor([{}])", K.predicted),
        **{
            name: each("tensor({:.9f}, grad_fn=<SelectBackward0>)", values)
            for name, values in K.columns("p_{index}").items()
        },
    },
    "transformers": {"label_ids": K.truth, **K.columns("logits_{index}", K.logits)},
    "numpy's own spellings": {
        "y_true": each("{:.18e}", K.truth),
        "y_pred": each("np.int64({})", K.predicted),
        **K.columns("score_{index}"),
    },
}
WITHOUT_SCORES = {
    "labels alone": LABELS,
    "whole numbers with a point": {"y_true": K.truth + 101, "y_pred": each("{:.1f}", K.predicted + 101)},
    "a correct label": {"correct_label": K.truth, "guess": K.predicted, "correct": K.truth == K.predicted},
    "a response": {"ground_truth": K.true_names, "response": K.predicted_names},
    "bytes": {"y_true": each("b'{}'", K.true_names), "y_pred": K.predicted_names},
    "half grades": {"y_true": K.truth / 2, "y_pred": K.predicted / 2},
    "full-width digits": {"y_true": [chr(0xFF10 + label) for label in K.truth], "y_pred": K.predicted},
    "as many features as classes": {**NUMBERS, "bmi": NOISE * 9, "height": NOISE[::-1], "dose": np.roll(NOISE, 3)},
    "numbered pixels": {**NUMBERS, **{str(pixel): np.roll(NOISE, pixel) for pixel in range(8)}},
    "shares that add up": {**LABELS, "male_pct": 100 * NOISE, "female_pct": 100 - 100 * NOISE},
    "an unrelated score": {**LABELS, "quality_score": NOISE * 7},
    "features and an id": {
        "patient_id": range(90),
        "sex": K.truth % 2,
        "bmi": NOISE * 9 + 20,
        "height": NOISE,
        **NUMBERS,
    },
}
WITH_CONFIDENCE = {
    "confidence": {**LABELS, "confidence": K.confidence},
    "confidence in percent": {**LABELS, "Confidence (%)": 100 * K.confidence},
    "pycaret 2": {"target": K.true_names, "Label": K.predicted_names, "Score": K.confidence},
    "top-k": {"label": K.true_names}
    | {f"top{rank + 1}_label": np.array(K.names)[RANKED[:, rank]] for rank in range(3)}
    | {f"top{rank + 1}_prob": K.scores[range(90), RANKED[:, rank]] for rank in range(3)},
    "timm's top-k": {"filename": K.files, "target": K.truth}
    | {f"index_{rank}": RANKED[:, rank] for rank in range(3)}
    | {f"prob_{rank}": K.scores[range(90), RANKED[:, rank]] for rank in range(3)},
}
P = TWO.scores[:, 1]
TWO_CLASSES = {
    "booleans against numbers": {"y_true": TWO.truth == 1, "y_pred": TWO.predicted, "y_score": P},
    "the predicted class's score": {
        "target": TWO.truth,
        "prediction_label": TWO.predicted,
        "prediction_score": TWO.confidence,
    },
    "a confidence with a plain name": {"y_true": TWO.truth, "y_pred": TWO.predicted, "prob": TWO.confidence},
    "a probability called confidence": {"y_true": TWO.truth, "y_pred": TWO.predicted, "confidence": P},
    "the score of class 0": {"y_true": TWO.truth, "prob_0": 1 - P},
    "a score that falls with the predictions": {"y_true": TWO.truth, "y_pred": TWO.predicted, "score": 1 - P},
    "a probability called prediction": {"prediction": P, "target": TWO.truth},
    "log-odds": {"label": TWO.truth, "logit": np.log(P / (1 - P))},
    "log-odds beside their sigmoid": {"label": TWO.truth, "logit": np.log(P / (1 - P)), "prob": P},
    "yes and no": {"outcome": np.where(TWO.truth, "Yes", "No"), "probability": P},
    "one against minus one": {"y": 2 * TWO.truth - 1, "p": P},
    "real and fake": {
        "Actual Label": np.where(TWO.truth, "REAL", "FAKE"),
        "Fake Probability": 1 - P,
        "Real Probability": P,
    },
    "one-hot real and fake": {"true_real": TWO.truth, "true_fake": 1 - TWO.truth, "prob_real": P, "prob_fake": 1 - P},
    "a truth named for the prediction": {"is_fraud": TWO.truth, "fraud_pred": TWO.predicted, "fraud_prob": P},
    "true and false": {"label": TWO.truth == 1, "prob_False": 1 - P, "prob_True": P},
    "h2o": {"predict": TWO.predicted, "p0": 1 - P, "p1": P, "response": TWO.truth},
}


@pytest.fixture(params=[".csv", ".xlsx", ".parquet", "frame"])
def read(request, tmp_path):
    def read(columns, **options):
        frame = pd.DataFrame(columns)
        return evaluate_file(
            frame if request.param == "frame" else write(tmp_path / f"p{request.param}", frame), **options
        )

    return read


@pytest.mark.parametrize("name", WITH_SCORES)
def test_scores_for_each_class(read, name):
    result = read(WITH_SCORES[name])
    K.check(result)
    assert "prediction-not-top-score" not in findings(result)


@pytest.mark.parametrize("name", WITHOUT_SCORES)
def test_labels_alone(read, name):
    K.check(read(WITHOUT_SCORES[name]), scores=False)


@pytest.mark.parametrize("name", WITH_CONFIDENCE)
def test_confidence_gives_calibration_but_no_ranking(read, name):
    result = read(WITH_CONFIDENCE[name])
    K.check(result, scores=False)
    assert result.metrics["ece"].value == approx(evaluate_file(K.frame()).metrics["ece"].value)


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_two_classes(read, name):
    TWO.check(read(TWO_CLASSES[name]))


def test_classes_keep_their_headers_and_the_order_of_their_indices(read):
    shuffled = dict(reversed(WITH_SCORES["reference"].items()))
    assert read(shuffled).classes == ("0cat", "1dog", "2bird")


def test_numbers_are_in_natural_order(read):
    labels = [10, 2, 1, 11] * 5
    assert read({"y_true": labels, "y_pred": labels}).classes == ("1", "2", "10", "11")


def test_a_class_only_in_the_header_is_kept(read):
    kept = (K.truth < 2) & (K.predicted < 2)
    for pattern in ("{name}", "prob_{name}", "{index}{name}"):
        result = read(pd.DataFrame({**LABELS, **K.columns(pattern)})[kept])
        assert len(result.classes) == 3
        assert result.metrics["log_loss"].value == approx(
            metrics.log_loss(K.truth[kept], K.scores[kept], labels=range(3))
        )


def test_alphabetical_columns_take_whole_number_labels_by_position(read):
    result = read({"label": SORTED.truth, **SORTED.columns()})
    SORTED.check(result)
    assert result.per_class["cat"].tp == np.sum((SORTED.truth == 1) & (SORTED.predicted == 1))


def test_classes_flag_gives_the_positions(read):
    K.check(read({"label": K.truth, **K.columns()}, classes="cat,dog,bird"))
    K.check(read({"y_true": K.truth + 1, "y_pred": K.predicted}, classes="cat,dog,bird"), scores=False)


def test_classes_flag_reorders_named_columns(read):
    result = read(K.frame(), classes="bird,cat,dog")
    K.check(result)
    assert result.classes == ("bird", "cat", "dog")


def test_names_with_spaces_find_their_columns(read):
    known = Known(["Foreign Body", "high risk", "low risk"])
    headers = {f"prob_{name.lower().replace(' ', '_')}": values for name, values in known.columns().items()}
    result = read({"label": known.true_names, **headers})
    known.check(result)
    assert result.classes == tuple(known.names)


@pytest.mark.parametrize(
    "names", [["NA", "None", "007"], ["nan", "-1", "7"], ["1.1", "1.10", "average"], ["<b>", "a&b", "$5_$"]]
)
def test_odd_names_are_names(tmp_path, names):
    known = Known(names)
    result = evaluate_file(write(tmp_path / "p.csv", {"actual": known.true_names, "predicted": known.predicted_names}))
    known.check(result, scores=False)
    assert sorted(result.classes) == sorted(names)


def test_case_spaces_and_unicode_form_are_one_class(read):
    truth = [{"cat": "café ", "dog": " dog", "bird": "bird"}[name] for name in K.true_names]
    predicted = [{"cat": "Cafe\u0301", "dog": "Dog", "bird": "bird\u00a0"}[name] for name in K.predicted_names]
    result = read({"actual": truth, "predicted": predicted})
    K.check(result, scores=False)
    assert result.classes == ("bird", "café", "dog")
    assert findings(result)["labels-merged"].count == 2


def test_case_tells_classes_apart_where_both_are_predicted(read):
    assert read({"y_true": list("aAbB"), "y_pred": list("AaBb")}).metrics["accuracy"].value == 0


def test_scores_can_be_switched_off(read):
    K.check(read(K.frame(), scores="none"), scores=False)


def test_told_logits(read):
    K.check(read({"label": K.true_names, **K.columns(values=K.logits)}, score_type="logit"))


def test_scores_by_glob_and_flags_for_any_header(read):
    table = {
        "a": K.true_names,
        "b": K.predicted_names,
        **K.columns("m1_{name}"),
        **K.columns("m2_{name}", K.scores[::-1]),
    }
    K.check(read(table, truth="a", prediction="b", scores="m1_*"))


def test_rows_that_do_not_sum_to_one_are_never_rescaled(read):
    scores = K.scores * NOISE[:, None]
    result = read({**LABELS, **K.columns(values=scores)})
    assert result.metrics["roc_auc_macro"].value == approx(metrics.roc_auc_score(ONEHOT, scores))
    assert {result.metrics[key].reason for key in ("log_loss", "brier", "ece")} == {"not-normalised"}
    assert "scores-not-normalised" in findings(result)


def test_rounding_is_allowed_for(read):
    result = read({**LABELS, **K.columns(values=K.scores.round(2))})
    assert result.metrics["brier"].value == approx(((K.scores.round(2) - ONEHOT) ** 2).sum(axis=1).mean())


def test_a_lone_score_names_the_positive_class(read):
    result = read({"truth": np.where(TWO.truth, "benign", "malignant"), "prob_benign": P})
    TWO.check(result)
    assert result.positive == "benign"


def test_the_files_own_threshold_stands(read):
    result = read({"truth": np.where(TWO.truth, "a", "b"), "prediction": np.where(P >= 0.3, "a", "b"), "score": P})
    assert result.metrics["accuracy"].value == approx(np.mean((P >= 0.3) == TWO.truth))
    assert result.metrics["roc_auc"].value == approx(metrics.roc_auc_score(TWO.truth, P))
    assert result.positive is None
    assert findings(result)["prediction-not-top-score"].severity == "note"


def test_threshold_replaces_the_predictions_and_is_inclusive(read):
    result = read({"y_true": [1, 1, 0, 0], "y_pred": [0, 0, 0, 0], "prob_0": [0.9, 0.7, 0.91, 0.95]}, threshold=0.1)
    assert result.metrics["accuracy"].value == 1


def test_a_raw_marker_gives_ranking_only(read):
    result = read({"y_true": TWO.truth, "score": 40 * P - 20})
    assert result.metrics["roc_auc"].value == approx(metrics.roc_auc_score(TWO.truth, P))
    assert (result.metrics["accuracy"].reason, result.metrics["log_loss"].reason) == (
        "no-predictions",
        "no-probabilities",
    )


def test_a_named_confidence_that_happens_to_follow_the_predictions(read):
    result = read({"y_true": [0, 1, 1, 0], "y_pred": [0, 0, 1, 1], "confidence": [0.97, 0.88, 0.72, 0.61]})
    assert result.metrics["roc_auc"].value == 0.75


def test_ordinal_weights_span_absent_grades(read):
    truth, predicted = np.array([0, 1, 4])[K.truth], np.array([0, 1, 4])[K.predicted]
    expected = metrics.cohen_kappa_score(truth, predicted, labels=range(5), weights="quadratic")
    assert read({"y_true": truth, "y_pred": predicted}, ordinal=True).metrics["kappa_quadratic"].value == approx(
        expected
    )


def test_ordinal_takes_its_order_from_classes(read):
    expected = metrics.cohen_kappa_score(K.truth, K.predicted, weights="linear")
    assert read(LABELS, ordinal=True, classes=K.names).metrics["kappa_linear"].value == approx(expected)


def test_parquet_lists_and_categories(tmp_path):
    table = {"y_true": pd.Categorical(K.truth), "scores": list(K.scores.astype(np.float32))}
    K.check(evaluate_file(write(tmp_path / "p.parquet", table)))


@pytest.mark.parametrize("names", [["HER2+", "HER2-"], ["C", "C++", "C#"], ["$", "$$", "$$$"], ["=1", "_other", "cat"]])
@pytest.mark.parametrize("pattern", ["prob_{name}", "{name}_score"])
def test_a_class_whose_name_starts_or_ends_with_a_mark(names, pattern):
    known = Known(names)
    known.check(evaluate_file(pd.DataFrame({"y_true": known.true_names, **known.columns(pattern)})))


@pytest.mark.parametrize("names", [["true", "false", "half-true"], ["real", "fake"], ["x", "y", "z"], ["in", "out"]])
def test_a_class_that_has_a_role_word_for_its_name_keeps_its_column_of_scores(names):
    known = Known(names)
    known.check(evaluate_file(pd.DataFrame({"y_true": known.true_names, **known.columns()})))
