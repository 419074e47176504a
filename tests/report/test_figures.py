"""Figures against their data, and against the pictures in `baseline`.

After a change of look that is meant, `python tests/report/test_figures.py` draws those pictures again.
"""

import io
import pickle
import subprocess
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pypdf
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image, ImageFilter
from sklearn import metrics

import evalreport
from evalreport.report import charts
from evalreport.report.charts import BLUE, RED, Forest, ForestRow, Matrix, Pen, Plot, Series, pen, percent_axis
from evalreport.report.documents import report_of
from evalreport.report.language import decimal
from evalreport.results.curves import Curve
from evalreport.writers.drawings import blank_picture
from evalreport.writers.figures.export import figure_files, figure_of, page_drawing, page_svg
from evalreport.writers.figures.labels import fitted_apart, text_width
from evalreport.writers.figures.layout import COLUMN, PAGE, characters_in, frame_of
from evalreport.writers.fonts import font_face_rules
from evalreport.writers.typesetting import typeset

BASELINE = Path(__file__).with_name("baseline")
DPI = 250
X = (0, 0.1, 0.4, 1)
MODELS = [f"efficientnet_b3_lr{rate}_wd0.01_augmented_with_mixup_and_cutmix_seed42_final" for rate in range(1, 7)]
STAGES = [f"Diabetic retinopathy with macular oedema, {stage}proliferative" for stage in ("", "non-")]


def plot_of(labels, value="0.9000"):
    series = [Series(label, Curve(X, (0, 0.5, 0.9, 1)), pen(index), value) for index, label in enumerate(labels)]
    return Plot(percent_axis("Across"), percent_axis("Up"), series, value_title="AUC")


def forest_of(labels):
    rows = [
        ForestRow(label, (0.3 + index / 9, 0.2 + index / 9, 0.4 + index / 9), "30.0% (20.0–40.0)", pen(index))
        for index, label in enumerate(labels)
    ]
    return Forest(percent_axis("Accuracy (%)"), rows, 0.5)


def matrix_of(labels):
    return Matrix("True", "Predicted", labels, labels, (1234 * np.tri(len(labels), dtype=int)).tolist())


PICTURED = {
    "plot": Plot(
        percent_axis("1 - Specificity (%)"),
        percent_axis("灵敏度 (%)"),
        [
            charts.DIAGONAL,
            Series("band", Curve(X, X), Pen(BLUE), style="band", bounds=((0, 0.3, 0.7, 1), (0.2, 0.7, 1, 1))),
            Series("斑片", Curve(X, (0, 0.5, 0.9, 1)), Pen(BLUE), "0.8450"),
            Series("$5-$9", Curve((0.6, 0.8), (0.2, 0.4)), Pen(RED), "12", "bars", bar_width=0.1),
            Series("_reader", Curve((0.3,), (0.5,)), pen(2), "", "points", ((0.4,), (0.6,)), x_bounds=((0.2,), (0.4,))),
        ],
        value_title="AUC",
    ),
    "forest": forest_of(["north", "south", "east", "west"]),
    "stacked-forest": forest_of(["The northern district hospital", "south", "east"]),
    "matrix": Matrix("True", "Predicted", "abc", "abc", [[50, 30, 0], [2, 70, 25], [0, 1, 9]]),
}


def picture(chart):
    return Image.open(io.BytesIO(figure_files(chart, COLUMN, ("png",), DPI)["png"]))


def pdf_of(chart, is_svg=False):
    frame = frame_of(chart, COLUMN)
    style = f"{font_face_rules(characters_in(chart))} @page {{ size: {frame.width}mm {frame.height}mm; margin: 0 }}"
    style += f"body {{ margin: 0 }} img, svg {{ display: block; width: {frame.width}mm; height: {frame.height}mm }}"
    element = page_svg(chart, COLUMN, "it") if is_svg else f'<img src="{blank_picture(1)}" alt="it">'
    return typeset(f"<html lang=en><style>{style}</style>{element}", lambda: [page_drawing(chart, COLUMN)])


def picture_in_pdf(chart, is_svg=False):
    command = ["pdftoppm", "-r", str(DPI), "-singlefile"]
    done = subprocess.run(command, input=pdf_of(chart, is_svg), capture_output=True, check=True)
    assert not done.stderr
    return Image.open(io.BytesIO(done.stdout))


def picture_of_svg(chart):
    return picture_in_pdf(chart, is_svg=True)


def difference(first, second, blur=6):
    """The most that they differ anywhere, once the edges of letters are blurred away."""
    blurred = [
        image.convert("RGB").resize(first.size).filter(ImageFilter.GaussianBlur(blur)) for image in (first, second)
    ]
    return np.abs(np.asarray(blurred[0], int) - np.asarray(blurred[1], int)).max()


@pytest.mark.parametrize("draw", [picture, picture_in_pdf, picture_of_svg])
@pytest.mark.parametrize("name", PICTURED)
def test_against_baseline_images(name, draw):
    baseline, drawn = Image.open(BASELINE / f"{name}.png"), draw(PICTURED[name])
    assert drawn.width / drawn.height == pytest.approx(baseline.width / baseline.height, rel=0.02)
    assert difference(baseline, drawn) < 32
    assert difference(baseline, drawn.transpose(Image.Transpose.FLIP_TOP_BOTTOM)) > 32


def test_a_pdf_s_figure_has_the_right_glyph_and_character_in_each_typeface():
    # More characters than one mapping to Unicode may hold, from all over the CJK font.
    labels = ["".join(chr(start + 83 * step) for step in range(9)) for start in range(0x4E00, 0x9000, 1500)]
    chart = plot_of([*labels, "한글 かな 𠮷", "Ωж é ☂ ∮"], value="")
    assert difference(picture_of_svg(chart), picture_in_pdf(chart), blur=2) < 50
    (page,) = pypdf.PdfReader(io.BytesIO(pdf_of(chart)), strict=True).pages
    assert all(series.label in page.extract_text() for series in chart.series)
    assert not page.images


@pytest.mark.parametrize("label", ["דלקת ריאות חריפה", "التهاب رئوي حاد (2)"])
def test_a_pdf_s_figure_sets_hebrew_and_arabic_as_matplotlib_does(label):
    chart = plot_of([label], value="")
    legends = [image.crop((155, 595, 500, 640)) for image in (picture(chart), picture_in_pdf(chart))]
    assert np.asarray(legends[0].convert("L")).min() < 100  # the label is in that part
    assert difference(*legends, blur=3) < 50


@pytest.mark.parametrize("name", PICTURED)
def test_the_process_that_lays_out_the_pages_needs_no_numpy_for_a_drawing(name):
    assert b"numpy" not in pickle.dumps(page_drawing(PICTURED[name], COLUMN))


def drawn(result, name):
    chart = next(figure.chart for figure in report_of(result).figures() if figure.name == name)
    return figure_of(chart, COLUMN).axes[0]


def test_the_confusion_matrix_has_truth_down_and_predictions_across():
    counts = [[50, 30, 0], [2, 70, 25], [0, 1, 9]]
    axes = drawn(evalreport.evaluate_confusion(counts, ["a", "b", "c"]), "confusion")
    shown = np.zeros((3, 3), int)
    for text in axes.texts:
        if text.get_text().isdigit():
            column, row = np.round(text.get_position()).astype(int)
            shown[row, column] = int(text.get_text())
    assert shown.tolist() == counts
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("True class", "Predicted class")
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b", "c"]
    assert axes.yaxis_inverted() and not axes.xaxis_inverted()


def test_each_roc_curve_encloses_its_own_class_s_area():
    rng = np.random.default_rng(0)
    truth = np.arange(300) % 3
    scores = np.exp(rng.standard_normal((300, 3)) + np.diag([0.5, 1.5, 3])[truth])
    scores /= scores.sum(axis=1, keepdims=True)
    axes = drawn(evalreport.evaluate(np.array(list("abc"))[truth], scores=scores, classes=list("abc")), "roc")
    assert (axes.get_xlim(), axes.get_ylim()) == ((0, 1), (0, 1))
    assert [label.get_text() for label in axes.get_yticklabels()] == ["0", "20", "40", "60", "80", "100"]
    legend = axes.get_legend()
    for index, name in enumerate("abc"):
        area = metrics.roc_auc_score(truth == index, scores[:, index])
        (line,) = [line for line in axes.lines if line.get_label() == f"{name} ({decimal(area)})"]
        assert metrics.auc(*line.get_data()) == pytest.approx(area, abs=0.002)
        assert (legend.get_texts()[index].get_text(), legend.legend_handles[index].get_color()) == (
            name,
            line.get_color(),
        )


def test_a_forest_s_rows_are_in_order_from_the_top():
    axes = figure_of(forest_of(["first", "second"]), PAGE).axes[0]
    dots = [tuple(line.get_xydata()[0]) for line in axes.lines if line.get_marker() == "o"]
    assert dots == [(0.3, 0), (0.3 + 1 / 9, 1)]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["first", "second"]
    assert axes.yaxis_inverted()


@pytest.mark.parametrize("chart_of", [plot_of, forest_of, matrix_of])
@pytest.mark.parametrize("labels", [MODELS, STAGES, ["糖尿病视网膜病变" * 4 + end for end in "甲乙"], list("abcdef")])
def test_no_text_is_clipped_or_overlaps_and_no_legend_hides_data(chart_of, labels):
    figure = figure_of(chart_of(labels), COLUMN)
    FigureCanvasAgg(figure).draw()
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    for text in texts:
        assert all(figure.bbox.padded(1).contains(*corner) for corner in text.get_window_extent().corners()), text
    boxes = [text.get_window_extent().padded(-1) for text in texts if text.get_rotation() in (0, 90)]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * len(boxes)
    legend = figure.axes[0].get_legend()
    assert legend is None or not legend.get_window_extent().overlaps(figure.axes[0].bbox)


@pytest.mark.parametrize("room", [20, 30, 50])
def test_shortened_labels_keep_what_differs(room):
    models, stages = fitted_apart(MODELS, room), fitted_apart(STAGES, room)
    assert all(f"lr{rate}" in label for rate, label in enumerate(models, 1))
    assert "non-" in stages[1] and "non-" not in stages[0]
    assert max(map(text_width, models + stages)) <= room + 0.1


def test_labels_stay_apart_in_any_room():
    rng = np.random.default_rng(0)
    labels = list({"".join(rng.choice(list("ab_ "), 40)).strip() + "x" for _ in range(30)})
    assert all(len(set(fitted_apart(labels, room))) == len(labels) for room in (8, 15, 40))


def test_the_user_s_style_and_the_report_s_leave_each_other_alone():
    plain = picture(PICTURED["plot"]).tobytes()
    with mpl.rc_context({"font.size": 30, "axes.facecolor": "black", "figure.autolayout": True, "text.usetex": True}):
        before = dict(mpl.rcParams.copy())
        assert picture(PICTURED["plot"]).tobytes() == plain
        assert dict(mpl.rcParams.copy()) == before


def test_pyplot_is_not_imported(tmp_path):
    code = "import evalreport, sys; evalreport.evaluate([0, 1], [0, 0]).save(figures='.'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout.split()
    assert "matplotlib.figure" in modules and "matplotlib.pyplot" not in modules


def test_an_exported_svg_keeps_users_text_as_text():
    svg = figure_files(PICTURED["plot"], COLUMN, ("svg",), DPI)["svg"].decode()
    assert all(f">{text}</text>" in svg for text in ("$5-$9", "_reader", "斑片"))


if __name__ == "__main__":
    for name, chart in PICTURED.items():
        picture(chart).convert("RGB").quantize(128).save(BASELINE / f"{name}.png")
