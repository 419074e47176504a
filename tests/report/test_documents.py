"""The PDF and the HTML, read back as text."""

import html
import re
import subprocess

import numpy as np
import pypdf
import pytest
from helpers import SAMPLES, Known, pdf_text, write
from PIL import Image

import evalreport
from evalreport import OutputError, evaluate, evaluate_confusion, evaluate_file
from evalreport.writers.typesetting import typeset

ODD = ["<b>x</b>", "$5_$9", "_low", "{{7*7}}", "a&b", "한국어", "ひらがな"]


def texts(result, folder):
    """What the PDF and the HTML show."""
    result.save(folder / "r.pdf", folder / "r.html")
    page = re.sub(r"(?s)<(script|style)\b.*?</\1>|<[^>]*>", " ", (folder / "r.html").read_text(encoding="utf-8"))
    return [" ".join(text.split()) for text in (pdf_text(folder / "r.pdf"), html.unescape(page))]


def first_page(result, folder):
    result.save(folder / "r.pdf")
    return " ".join(pdf_text(folder / "r.pdf", "-l", "1").split())


def test_the_sample_has_every_section(tmp_path):
    result = evaluate_file(SAMPLES / "predictions.xlsx")
    expected = [
        "3斑片",
        "Confusion matrix",
        "1 - Specificity (%)",
        "Sensitivity (%)",
        "Micro average",
        "Precision-recall",
    ]
    expected += [
        "Reliability",
        "Mistakes",
        "All metrics",
        result.input.sha256,
        f"{result.metrics['roc_auc_macro'].value:.4f}",
    ]
    for text in texts(result, tmp_path):
        assert [each for each in expected if each not in text] == []
    assert (tmp_path / "r.html").stat().st_size < 1_000_000


def test_page_1_leads_with_counts(tmp_path):
    table = {"cancer": [True] * 100 + [False] * 600, "pred": [1] * 30 + [0] * 70 + [1] * 20 + [0] * 580}
    result = evaluate_file(write(tmp_path / "risk-model.csv", table), truth="cancer", author="Eye clinic", note="Draft")
    page = first_page(result, tmp_path)
    assert "Finds 30 of 100 cancer cases and misses 70" in page
    assert all(each in page for each in ("risk-model", result.created[:10], "Eye clinic", "Draft"))
    assert "enough" not in page


@pytest.mark.parametrize(
    ("matrix", "rule", "status"),
    [
        ([[90, 10], [10, 90]], "accuracy>=0.8", "Good enough"),
        ([[90, 10], [10, 90]], "accuracy>=0.89", "too narrowly to be sure"),
        ([[90, 10], [10, 90]], "accuracy>=0.99", "Falls short"),
        ([[90, 0], [0, 90]], "accuracy>=0.8", "No verdict The score is suspiciously perfect"),
        ([[9, 0], [1, 9]], "accuracy>=0.5", "No verdict There are too few examples"),
    ],
)
def test_the_verdict(tmp_path, matrix, rule, status):
    page = first_page(evaluate_confusion(matrix, require=rule), tmp_path)
    assert status in page and rule in page
    assert ("Good enough" in page) == (status == "Good enough")


def test_labels_alone_give_a_one_point_curve(tmp_path):
    known = Known()
    for text in texts(evaluate(known.truth, known.predicted), tmp_path):
        assert "One-point ROC" in text
        assert "Reliability" not in text and "Precision-recall" not in text


def test_names_stay_text_and_bring_their_own_fonts(tmp_path):
    known = Known(ODD, rows=140)
    result = evaluate_file(known.frame(), title="</title><script>alert(1)</script>")
    for text in texts(result, tmp_path):
        assert all(text.count(name) >= 4 for name in ODD)
    assert "<script>alert" not in (tmp_path / "r.html").read_text(encoding="utf-8")
    fonts = subprocess.run(["pdffonts", tmp_path / "r.pdf"], capture_output=True, text=True, check=True).stdout
    assert {line.split()[0].partition("+")[2].partition("-")[0] for line in fonts.splitlines()[2:]} == {
        "ReportSans",
        "ReportCJK",
    }


@pytest.mark.parametrize(
    "element", ['<img src="{}">', '<link rel="stylesheet" href="{}">', '<svg><image href="{}"/></svg>']
)
def test_rendering_fetches_nothing(tmp_path, element):
    Image.new("RGB", (4, 4)).save(tmp_path / "secret.png")
    with pytest.raises(OutputError, match=r"disallowed protocol.*secret\.png"):
        typeset("<html lang=en>" + element.format((tmp_path / "secret.png").as_uri()), list)


def test_a_figure_with_letters_that_the_report_s_fonts_lack_is_still_drawn_and_described(tmp_path):
    evaluate(["แมว", "dog"] * 5, ["แมว", "dog", "dog", "dog", "แมว"] * 2).save(tmp_path / "r.pdf")
    reader = pypdf.PdfReader(tmp_path / "r.pdf")
    assert not any(page.images for page in reader.pages)
    assert "Predicted class" in "".join(page.extract_text() for page in reader.pages)
    parts = [reader.get_object(number) for number in range(1, reader.trailer["/Size"])]
    assert any("แมว → dog" in part.get("/Alt", "") for part in parts if isinstance(part, dict))


def test_saved_json_renders_to_the_same_report(tmp_path):
    result = evaluate_file(
        SAMPLES / "screening.csv", by="site", group="patient", lang="zh", rename="1=患病", require="recall>=0.5"
    )
    result.save(tmp_path / "r.json", tmp_path / "first.html")
    evalreport.load(tmp_path / "r.json").save(tmp_path / "again.html")
    assert (tmp_path / "again.html").read_bytes() == (tmp_path / "first.html").read_bytes()


def test_chinese(tmp_path):
    result = evaluate_file(SAMPLES / "screening.csv", by="site", prevalence=0.02, lang="zh")
    for text in texts(result, tmp_path):
        assert all(each in text for each in ("混淆矩阵", "准确率", "决策曲线", "更容易漏检"))
        assert not re.search(r"\b(the|of|and|cases)\b", text)


def test_rename_changes_only_what_is_shown(tmp_path):
    result = evaluate_file(SAMPLES / "predictions.csv", rename={"3斑片": "Patchy"})
    assert "3斑片" in result.classes
    assert "Patchy" in (page := first_page(result, tmp_path)) and "斑片" not in page


def test_a_comparison(tmp_path):
    found = evalreport.compare(SAMPLES / "screening.csv", SAMPLES / "screening-old.csv", by="site")
    for text in texts(found, tmp_path):
        assert "Accuracy is higher for screening" in text and "Rows mended and broken" in text
    twin = write(tmp_path / "twin.csv", (SAMPLES / "screening.csv").read_text())
    assert "No clear difference" in first_page(evalreport.compare(SAMPLES / "screening.csv", twin), tmp_path)


def test_a_thousand_classes_stay_short(tmp_path):
    known = Known([f"kind {number}" for number in range(1000)], rows=3000, skill=4)
    pdf, _ = texts(evaluate(known.truth, scores=known.scores, classes=known.names), tmp_path)
    assert "Middle 80% of classes" in pdf
    assert pdf_text(tmp_path / "r.pdf").count("\f") <= 8
    assert (tmp_path / "r.html").stat().st_size < 3_000_000


@pytest.mark.parametrize(
    "arguments",
    [
        {"truth": [1], "prediction": [1]},
        {"truth": ["a"] * 5, "prediction": ["a"] * 5},
        {"truth": [1, 1, 1], "scores": [0.2, 0.6, 0.9]},
        {"truth": [0, 1, 0, 1], "scores": [0.5] * 4, "by": ["a", "b", "a", "b"]},
        {"truth": [0, 1, 0, 1], "scores": [-3, 8, 2, 1], "by": ["a", "a", "b", "c"], "prevalence": 0.1},
        {"truth": [1, 1], "scores": [-3, 8]},
        {"truth": [0, 1, 2], "scores": np.eye(3)},
        {"truth": ["x" * 300, "y\nz", "x" * 300], "prediction": ["y\nz"] * 3},
    ],
)
def test_degenerate_inputs_render_in_every_format(tmp_path, arguments):
    result = evaluate(**arguments)
    result.save(*(tmp_path / f"r.{form}" for form in ("xlsx", "json", "docx", "md", "csv")))
    for text in texts(result, tmp_path):
        assert "No verdict" in text
        assert not re.search(r"\b(nan|None|inf)\b", text)


def test_figures_for_a_journal(tmp_path):
    evaluate_file(SAMPLES / "predictions.csv").save(figures=tmp_path)
    names = ("confusion", "roc", "precision-recall", "reliability", "scores", "referral")
    assert {path.name for path in tmp_path.iterdir()} == {
        f"{name}.{form}" for name in names for form in ("pdf", "svg", "png")
    }
    with Image.open(tmp_path / "roc.png") as image:
        assert (image.width, round(image.info["dpi"][0])) == (2007, 600)
    assert "Sensitivity (%)" in pdf_text(tmp_path / "roc.pdf")
