"""What page 1 and the figures behind it say."""

import numpy as np
import pytest
from helpers import SAMPLES, summary_line, write
from msgspec.structs import replace
from pytest import approx

from evalreport import compare, evaluate, evaluate_confusion, evaluate_file
from evalreport.core.findings import UNUSED_SCORES
from evalreport.report.blocks import Figures, Findings, Tiles
from evalreport.report.documents import report_of
from evalreport.report.sections.summary import model_name
from evalreport.report.shown import OTHER_ANSWERS, as_shown
from evalreport.writers.terminal import summary_text

TRUTH = np.repeat([1, 1, 0, 0], [60, 40, 20, 380])
SCORES = np.repeat([0.9, 0.3, 0.6, 0.1], [60, 40, 20, 380])


def block(document, kind):
    return next(block for block in report_of(document).summary.blocks if isinstance(block, kind))


def figure(document, name):
    return next(figure for figure in report_of(document).figures() if figure.name == name)


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_without_a_positive_class_the_rarer_one_leads(order):
    result = evaluate_confusion(np.array([[1978, 2], [15, 5]])[order, order], ["cat", "lynx"][order])
    assert report_of(result).summary.verdict.headline == "Finds 5 of 20 lynx cases and misses 15."


@pytest.mark.parametrize(
    ("matrix", "words"),
    [
        ([[900, 80], [2, 18]], "91.8%, is below the 98.0%"),
        ([[975, 5], [3, 17]], None),
        ([[970, 10], [8, 12]], "98.2%, is not clearly above the 98.0%"),
    ],
)
def test_accuracy_is_set_against_guessing_truly(matrix, words):
    banner = report_of(evaluate_confusion(matrix)).summary.verdict
    assert words in banner.text if words else "always answering" not in banner.text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "The threshold is the default, 0.5"),
        ({"threshold": 0.25}, "The threshold is 0.25"),
        ({"prediction": (SCORES > 0.2).astype(int)}, "own predictions match a threshold of 0.3."),
        ({"prediction": (SCORES > 0.4).astype(int)}, "own predictions match a threshold of 0.5."),
        ({"prediction": (SCORES > 0.4) * (np.arange(500) > 2) * 1}, "their threshold is not stated"),
    ],
)
def test_the_threshold_is_stated(options, words):
    assert words in report_of(evaluate(TRUTH, scores=SCORES, **options)).summary.verdict.text


def test_rates_of_one_class_stand_beside_their_counts_and_not_beside_guessing():
    tiles = block(evaluate(TRUTH, scores=SCORES), Tiles).tiles
    assert [tile.beside for tile in tiles] == ["60 of 100", "380 of 400", "60 of 80", "Guessing: 0.5000"]


def test_with_a_prevalence_page_1_is_about_that_population():
    result = evaluate(TRUTH, scores=SCORES, prevalence=0.01)
    assert [tile.value for tile in block(result, Tiles).tiles] == ["60.0%", "95.0%", "10.8%", "99.6%"]
    treat_all = block(result, Figures).figures[0].chart.series[0].curve
    assert np.interp(0.01, treat_all.x, treat_all.y) == approx(0, abs=1e-3)


def test_one_is_called_what_the_headline_calls_it(tmp_path):
    result = evaluate_file(write(tmp_path / "p.csv", {"has_cancer": TRUTH, "score": SCORES}), truth="has_cancer")
    weak_class = next(item for item in block(result, Findings).items if "missed more often" in item.title)
    assert "Finds 60 of 100 cancer cases" in summary_line(result)
    assert weak_class.title.startswith("“cancer”") and "threshold" in weak_class.action
    assert "“1”" not in summary_line(result) and "“0”" not in summary_line(result)


def test_two_classes_have_one_curve_and_no_averages():
    result = evaluate(TRUTH, scores=SCORES)
    assert [series.label for series in figure(result, "roc").chart.series if series.label] == [
        "positive",
        "As evaluated",
    ]
    assert [series.label for series in figure(result, "precision-recall").chart.series] == ["positive"]
    page = result._repr_html_().casefold()
    assert "macro" not in page and ", micro" not in page


def test_requirements_are_in_words():
    rules = ["recall.low>=0.4", "recall[*]>0.5 in site", "precision>=75.01%", "support[1]>=50"]
    shown = summary_line(evaluate(TRUTH, scores=SCORES, by={"site": np.arange(500) % 2}, require=rules))
    assert "Sensitivity (recall), at the low end of its interval, is at least 40%" in shown
    assert "Sensitivity (recall) of every class is above 50% in every slice by site" in shown
    assert "Precision (PPV) is at least 75.01% 75% (" in shown
    assert "The number of cases of “positive” is at least 50 100 Met" in shown


def test_a_reader_is_a_point_with_intervals_on_the_roc_figure(tmp_path):
    model = write(tmp_path / "model.csv", {"y_true": TRUTH, "y_score": SCORES})
    reader = write(tmp_path / "reader.csv", {"y_true": TRUTH, "y_pred": (SCORES > 0.2).astype(int)})
    comparison = compare(model, reader)
    point = figure(comparison, "roc").chart.series[-1]
    metrics = comparison.models["reader"].metrics
    assert (point.label, point.style, point.curve.x, point.curve.y) == ("reader", "points", approx((0.05,)), (1,))
    assert np.ravel(point.bounds) == approx([metrics["recall"].low, metrics["recall"].high])
    assert np.ravel(point.x_bounds) == approx([1 - metrics["specificity"].high, 1 - metrics["specificity"].low])


def test_several_models_are_compared_on_sensitivity_and_specificity(tmp_path):
    table = {"y_true": TRUTH} | {
        f"pred_{name}": (cut < SCORES) * 1 for name, cut in zip("abc", (0.2, 0.5, 0.7), strict=True)
    }
    differences = report_of(compare(write(tmp_path / "p.csv", table))).sections[0]
    assert {"Sensitivity (recall)", "Specificity"} <= {table.title for table in differences.blocks}


def test_slices_are_drawn_class_by_class():
    result = evaluate(TRUTH, scores=SCORES, by={"site": np.arange(500) < 50})
    sensitivity, specificity = figure(result, "slices-1"), figure(result, "slices-1-other")
    assert (sensitivity.title, specificity.title) == ("Sensitivity (recall) by site", "Specificity by site")
    assert sorted(row.estimate[0] for row in sensitivity.chart.rows) == approx([0.2, 1])
    assert sensitivity.chart.reference == approx(0.6)


def test_one_off_answers_are_pooled_in_documents_and_kept_in_the_result():
    truth = ["cat", "dog", "bird"] * 30
    answers = [f"No idea, {row}" for row in range(6)] + ["fox"] * 2 + truth[8:]
    result = evaluate(truth, answers)
    assert len(result.classes) == 10 and "No idea" not in result._repr_html_()
    shown = as_shown(result)
    assert set(shown.classes) == {"cat", "dog", "bird", "fox"}
    assert shown.confusion["cat"] == {"cat": 27, "fox": 1, OTHER_ANSWERS: 2}
    assert "F1, true classes" in [tile.label for tile in block(result, Tiles).tiles]


@pytest.mark.parametrize(("file", "name"), [("predictions.xlsx", ""), ("screening.csv", "screening")])
def test_a_stem_that_tells_nothing_names_no_model(file, name):
    assert model_name(evaluate_file(SAMPLES / file)) == name


def test_unused_scores_are_not_crowded_off_page_1():
    result = evaluate_confusion([[70, 30, 1, 0], [3, 90, 3, 0], [1, 1, 95, 0], [4, 4, 4, 0]])
    assert len(result.findings) > 3
    unused = UNUSED_SCORES.found(1, severity="note", variant="others", columns=["logit"])
    items = block(replace(result, findings=(*result.findings, unused)), Findings).items
    assert [item.severity for item in items] == ["warning", "warning", "note"]


@pytest.mark.parametrize(("lang", "colon"), [("en", ":"), ("zh", "：")])
@pytest.mark.parametrize("require", [None, "accuracy>0.99", "accuracy>0.1"])
def test_the_verdict_s_line_has_one_colon(lang, colon, require):
    result = evaluate_confusion([[54, 6], [10, 30]], "ill,well", require=require, lang=lang)
    assert summary_text(result).splitlines()[3].count(colon) == 1


@pytest.mark.parametrize(
    ("file", "key", "advice"),
    [
        ("findings.csv", "recall", "Use recall_macro, recall_micro, recall[*]"),
        ("findings.csv", "specificity", "Use specificity_macro, specificity[*]"),
        ("findings.csv", "accuracy", "Use subset_accuracy or f1_micro"),
        ("predictions.csv", "roc_auc", "Use roc_auc_macro, roc_auc_micro, roc_auc[*] or, with two classes, --positive"),
        ("predictions.csv", "npv", "Use npv[*] or"),
    ],
)
def test_a_metric_that_the_cases_as_a_whole_lack_says_what_to_require_instead(file, key, advice):
    result = evaluate_file(SAMPLES / file, require=f"{key}>=0.5")
    assert advice in summary_line(result)
