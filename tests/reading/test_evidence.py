"""Real tables carry their features, and none of them may change how the rest is read."""

import numpy as np
import pandas as pd
import pytest
from helpers import Known, findings, write
from pytest import approx
from reading.test_layouts import TWO, TWO_CLASSES, WITH_CONFIDENCE, WITH_SCORES, WITHOUT_SCORES, K, P
from sklearn import metrics

from evalreport import InputError, compare, evaluate_file
from evalreport.core.options import ReadingOptions
from evalreport.reading.loading import frame_table
from evalreport.reading.tables import read_table

ROWS = 90
NOISE = np.random.default_rng(7).random(ROWS)
BINARY = {"y_true": TWO.truth, "y_pred": TWO.predicted}
LAYOUTS = {**WITH_SCORES, **WITHOUT_SCORES, **WITH_CONFIDENCE} | {
    f"two classes, {name}": columns
    for name, columns in {
        **TWO_CLASSES,
        "a score": {"y_true": TWO.truth, "y_score": P},
        "labels": BINARY,
        "one model's own words": {"actual_disease": TWO.truth, "svm_pred": TWO.predicted, "svm_prob": P},
    }.items()
}

# Headers that hint at a role without naming it, each of which is tried with every kind of value.
HEADERS = """
    age PercentSalaryHike pct_off credit_score quality_score risk_level pr_interval p_wave n count step_size StartY
    ticket_class target_market real_estate gold_member expected_salary estimated_salary checked_out output_tokens
    loan_decision inference_ms response_time reference_price top10 max_speed best_seller weight transport_mode
    tumour_stage set_size patient_age category_size x1 p95 2020 valor_total класс_обслуживания
""".split()  # noqa: SIM905
NUMBERED = ["sex_{}", "x{}", "feat_{}", "V{}", "topic {}", "category_x{}", "credit_score_{}"]


def feature(rng):
    kinds = [
        rng.random(ROWS),
        rng.standard_normal(ROWS) * 10,
        rng.integers(0, 2, ROWS),
        (rng.random(ROWS) < 0.05).astype(int),
        rng.integers(0, 3, ROWS),
        rng.integers(0, 100, ROWS),
        np.where(rng.random(ROWS) < 0.3, np.nan, rng.random(ROWS)),
        rng.choice(["yes", "no"], ROWS),
        rng.choice(["train", "car", "bus"], ROWS),
        [f"{day % 28 + 1}/03/2021" for day in rng.integers(0, 99, ROWS)],
    ]
    return kinds[rng.integers(len(kinds))]


def features(rng):
    columns = {str(name): feature(rng) for name in rng.choice(HEADERS, rng.integers(1, 5), replace=False)}
    width = rng.integers(2, 4)
    families = [np.eye(width, dtype=int)[rng.integers(0, width, ROWS)], rng.dirichlet(np.ones(width), ROWS)]
    family = [*families, rng.random((ROWS, width))][rng.integers(3)]
    pattern = rng.choice(NUMBERED)
    return columns | {pattern.format(place): values for place, values in enumerate(family.T)}


def reading(columns):
    (cases,) = read_table(frame_table(pd.DataFrame(columns), ReadingOptions())[0], ReadingOptions()).values()
    roles = {column.name: (column.role, column.of_class) for column in cases.input.columns if column.role != "unused"}
    arrays = [cases.truth, cases.predicted, cases.scores, cases.confidence, cases.groups]
    return roles, cases.classes, cases.positive, [None if array is None else array.tolist() for array in arrays]


@pytest.mark.parametrize("name", LAYOUTS)
def test_features_change_no_role_and_no_value(name, rounds=6):
    plain = LAYOUTS[name]
    expected = reading(plain)
    rng = np.random.default_rng(list(name.encode()))
    for _ in range(rounds):
        before, after = features(rng), features(rng)
        columns = before | plain | after | plain
        assert reading(columns) == expected, list(columns)


# The headers that name no role outright, though they can have one. `target` and `score` are not among them.
EVERYDAY = """
    answer gold expected reference real obs given annotation decision output out guess estimate scored class category
    outcome diagnosis response grade risk p percent likelihood salida klasse 类别 输出
""".split()  # noqa: SIM905
# Their own truth or output is under such a word, so another that fits as well is a question.
EVERYDAY_LAYOUTS = {"a correct label"} | {
    f"two classes, {name}" for name in ("yes and no", "one against minus one", "h2o", "one model's own words")
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_feature_under_an_everyday_word_takes_no_role(name):
    plain = LAYOUTS[name]
    expected = reading(plain)
    rng = np.random.default_rng(list(name.encode()))
    for word in rng.choice([word for word in EVERYDAY if word not in plain], 8, replace=False).tolist():
        for values in (rng.integers(0, 2, ROWS), feature(rng)):
            try:
                assert reading({word: values} | plain) == expected, word
            except InputError as error:
                assert name in EVERYDAY_LAYOUTS and "more than one column could hold" in str(error), word


MADE = (P > 0.3) * 1
NOISY = np.where(NOISE < 0.1, 1 - TWO.truth, TWO.truth)


@pytest.mark.parametrize(
    "others",
    [
        {"y_score": P},
        {"prob": np.maximum(P, 1 - P)},
        {"teacher_prob": NOISE},
        {"credit_score": NOISE},
        {"predicted_visits": (NOISE * 40).astype(int)},
        {"actual_price": (NOISE * 40).astype(int)},
    ],
    ids=lambda others: next(iter(others)),
)
@pytest.mark.parametrize("truth", ["y_true", "outcome", "y"])
def test_everyday_words_keep_the_roles_that_nothing_else_has(truth, others):
    roles = reading({truth: TWO.truth, "decision": MADE, **others})[0]
    assert (roles[truth][0], roles["decision"][0]) == ("truth", "prediction")


@pytest.mark.parametrize(
    "columns",
    [
        {"gold": TWO.truth, "label": NOISY, "pred": MADE},
        {"outcome": TWO.truth, "answer": NOISY, "pred": MADE},
        {"y_true": TWO.truth, "output": MADE, "baseline_pred": NOISY},
    ],
)
def test_two_columns_that_both_fit_a_role_are_a_question(columns):
    with pytest.raises(InputError, match="more than one column could hold"):
        reading(columns)


@pytest.mark.parametrize("models", [{"lr_pred": MADE, "rf_pred": NOISY}, {"lr_prob": P, "rf_prob": NOISE}])
def test_a_feature_under_an_everyday_word_is_no_further_model(tmp_path, models):
    path = write(tmp_path / "p.csv", {"decision": (NOISE[::-1] > 0.5) * 1, "y_true": TWO.truth, **models})
    assert list(compare(path).models) == ["lr", "rf"]


def test_an_everyday_word_can_head_the_truth_in_the_models_coding():
    columns = {"label": np.where(TWO.truth, "ill", "well"), "class": TWO.truth, "pred": TWO.predicted, "prob": P}
    TWO.check(evaluate_file(pd.DataFrame(columns)))


def test_a_bare_score_that_the_predictions_contradict_is_named_and_left_out():
    result = evaluate_file(pd.DataFrame({**BINARY, "score": NOISE}))
    assert result.metrics["roc_auc"].value is None
    assert findings(result)["unused-scores"].params["columns"] == ["score"]


@pytest.mark.parametrize("name", ["category", "grade", "outcome", "target", "reference", "decision", "risk", "score"])
def test_a_header_that_names_its_role_outright_wins_over_an_everyday_word(name):
    for values in (NOISE, (NOISE > 0.5).astype(int)):
        TWO.check(evaluate_file(pd.DataFrame({name: values, **BINARY, "y_score": P})))


def test_a_column_for_every_class_wins_over_a_lone_score():
    TWO.check(evaluate_file(pd.DataFrame({"y_true": TWO.truth, "y_score": NOISE, **TWO.columns("prob_{name}")})))


def test_a_pattern_serves_where_nothing_else_does():
    TWO.check(evaluate_file(pd.DataFrame({"y_true": TWO.truth, **TWO.columns("m_{name}")})))
    with pytest.raises(InputError, match="no column holds predictions"):
        evaluate_file(pd.DataFrame({"y_true": TWO.truth, "sex_0": TWO.predicted, "sex_1": 1 - TWO.predicted}))


def test_scores_that_are_left_out_are_named():
    table = pd.DataFrame({**BINARY, "tree_prob": NOISE})
    finding = findings(evaluate_file(table))["unused-scores"]
    assert (finding.severity, finding.params["columns"]) == ("warning", ["tree_prob"])
    assert findings(evaluate_file(table.assign(y_score=P)))["unused-scores"].severity == "note"
    assert "unused-scores" not in findings(evaluate_file(table, scores="none"))
    assert "unused-scores" not in findings(evaluate_file(K.frame(confidence=K.confidence, bmi=NOISE)))


MODELS = {"y_true": TWO.truth, "tree_proba": NOISE, "tree_pred": (NOISE > 0.5) * 1, "lr_proba": P}


@pytest.mark.parametrize("flag", [{"prediction": "lr_pred"}, {"scores": "lr_proba"}])
def test_a_flag_brings_the_same_models_other_column(flag):
    result = evaluate_file(pd.DataFrame({**MODELS, "lr_pred": (P > 0.3) * 1}), **flag)
    assert result.metrics["accuracy"].value == approx(np.mean((P > 0.3) == TWO.truth))
    assert result.metrics["roc_auc"].value == approx(metrics.roc_auc_score(TWO.truth, P))


def test_a_flag_brings_no_other_models_column():
    TWO.check(evaluate_file(pd.DataFrame(MODELS), scores="lr_proba"))


def test_a_prediction_brings_its_column_for_each_class():
    table = {"label": K.true_names, "a_pred": K.true_names[::-1], "b_pred": K.predicted_names}
    table |= K.columns("a_prob_{name}", K.scores[::-1]) | K.columns("b_prob_{name}")
    K.check(evaluate_file(pd.DataFrame(table), prediction="b_pred"))


@pytest.mark.parametrize("names", [["prob_1", "prob_2", "prob_3"], ["logit_a", "logit_b"], ["proba_0", "proba_1"]])
def test_several_models_scores_are_no_classes(names):
    table = {"y_true": TWO.truth} | {name: P * 0.8 + np.roll(NOISE, place) / 5 for place, name in enumerate(names)}
    with pytest.raises(InputError, match="more than one column could hold the scores"):
        evaluate_file(pd.DataFrame(table))


def test_models_on_different_scales_are_all_compared(tmp_path):
    path = write(tmp_path / "p.csv", {"y_true": TWO.truth, "svm_score": 9 * P - 4, "rf_score": NOISE})
    assert list(compare(path).models) == ["svm", "rf"]


@pytest.mark.parametrize("other", [np.where(TWO.truth, "ill", "well"), TWO.truth + 1])
@pytest.mark.parametrize("name", ["Label", "label_name", "y_true_text"])
def test_the_truth_in_two_codings(name, other):
    TWO.check(evaluate_file(pd.DataFrame({name: other, "label_numeric": TWO.truth, "pred": TWO.predicted, "prob": P})))


@pytest.mark.parametrize("pure", [["cat"], ["bird", "cat", "dog"]])
def test_score_columns_that_hold_only_0_and_1(pure):
    known = Known(["bird", "cat", "dog"])
    scores = np.eye(3)[known.predicted]
    if len(pure) == 1:
        scores = np.where(known.predicted[:, None] == 1, scores, scores * 0.6 + [0.2, 0, 0.2])
    result = evaluate_file(pd.DataFrame({"target": known.truth, **known.columns("prediction_{name}", scores)}))
    assert result.metrics["roc_auc_macro"].value == approx(metrics.roc_auc_score(np.eye(3)[known.truth], scores))


def test_a_label_that_a_threshold_made_is_the_prediction():
    result = evaluate_file(pd.DataFrame({"label": (P > 0.3) * 1, "probability": P, "groundtruth": TWO.truth}))
    assert result.metrics["accuracy"].value == approx(np.mean((P > 0.3) == TWO.truth))


def test_the_rows_outside_the_sample_count_too():
    truth = np.zeros(20_000, int)
    truth[[1, 2, 3]] = 1
    scores = truth.astype(float)
    scores[[1, 2, 7]] = 0.8, 0.4, 0.6
    area = approx(metrics.roc_auc_score(truth, scores))
    assert evaluate_file(pd.DataFrame({"y_true": truth, "prediction": scores})).metrics["roc_auc"].value == area
    table = pd.DataFrame({"y_true": truth, "y_pred": scores > 0.5, "svm_prob": scores})
    assert evaluate_file(table).metrics["roc_auc"].value == area
    table["split"] = np.where(np.arange(20_000) == 5, "train", "test")
    with pytest.raises(InputError, match="mixes training rows"):
        evaluate_file(table)


LANGUAGES = [
    ("Archivo", "Etiqueta real", "Predicción", "Probabilidad de {name}"),
    ("nombre_archivo", "CLASE_VERDADERA", "prediccion", "probabilidad_{name}"),
    ("Arquivo", "Rótulo verdadeiro", "Classe prevista", "Probabilidade {name}"),
    ("Fichier", "Classe réelle", "Étiquette prédite", "Probabilité {name}"),
    ("Dateiname", "Tatsächliche Klasse", "Vorhersage", "Wahrscheinlichkeit {name}"),
    ("Immagine", "Etichetta vera", "Previsione", "Probabilità {name}"),
    ("Dosya Adı", "GERÇEK SINIF", "TAHMİN EDİLEN", "{name} Olasılığı"),
    ("Nama Berkas", "Label Sebenarnya", "Hasil Prediksi", "Probabilitas {name}"),
    ("Имя файла", "Истинный класс", "ПредсказанныйКласс", "Вероятность {name}"),
    ("ファイル名", "正解ラベル", "予測結果", "{name}の確率"),
    ("파일명", "실제값", "예측 라벨", "{name} 확률"),
]


@pytest.mark.parametrize(("ids", "truth", "prediction", "scores"), LANGUAGES)
def test_headers_in_other_languages(tmp_path, ids, truth, prediction, scores):
    columns = {ids: range(ROWS), truth: K.truth, prediction: K.predicted, **K.columns(scores.replace("name", "index"))}
    result = evaluate_file(write(tmp_path / "p.csv", columns))
    K.check(result)
    assert [column.role for column in result.input.columns] == ["id", "truth", "prediction", *["score"] * 3]


def test_a_response_that_a_threshold_made_is_the_prediction():
    result = evaluate_file(pd.DataFrame({"truth": TWO.truth, "response": (P > 0.3) * 1, **TWO.columns("prob.{name}")}))
    assert result.metrics["accuracy"].value == approx(np.mean((P > 0.3) == TWO.truth))


def test_a_margin_is_a_score():
    result = evaluate_file(pd.DataFrame({**BINARY, "estimated_salary": NOISE * 9e4, "decision_function": 9 * P - 4.5}))
    assert result.metrics["roc_auc"].value == approx(metrics.roc_auc_score(TWO.truth, P))


@pytest.mark.parametrize("name", ["gold", "expected", "response"])
def test_an_everyday_word_gives_way_to_the_column_that_holds_the_models_classes(name):
    flag = {name: (NOISE > 0.5) * 1}
    for layout in ("h2o", "knime", "named logits", "one-hot truth"):
        K.check(evaluate_file(pd.DataFrame(WITH_SCORES[layout] | flag)))
