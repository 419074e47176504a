import io

import openpyxl
import pytest
from helpers import SAMPLES, Known
from msgspec.structs import replace
from pytest import approx

import evalreport
from evalreport.writers import sheets
from evalreport.writers.documents import render


def saved(document, folder):
    document.save(folder / "r.xlsx")
    return openpyxl.load_workbook(folder / "r.xlsx")


def test_numbers_are_numbers_with_formats(tmp_path):
    result = evalreport.evaluate_file(SAMPLES / "screening.csv", by="site")
    book = saved(result, tmp_path)
    assert {"Summary", "Classes", "Confusion", "Slices", "Thresholds", "Mistakes", "Paper"} <= set(book.sheetnames)
    accuracy = next(row for row in book["Summary"].rows if row[0].value == "Accuracy")[1]
    assert (accuracy.value, accuracy.number_format) == (approx(result.metrics["accuracy"].value), "0.0%")
    assert book["Confusion"]["B3"].value == result.confusion["1"]["0"]


def test_the_table_for_a_paper(tmp_path):
    sheet = saved(evalreport.evaluate_confusion([[54, 6], [10, 30]], "ill,well"), tmp_path)["Paper"]
    assert [cell.value for cell in sheet[2]][:3] == ["ill", 60, "90.0 (79.9-95.3)"]


def test_every_mistake_is_listed(tmp_path):
    known = Known(rows=3000)
    sheet = saved(evalreport.evaluate(known.truth, scores=known.scores), tmp_path)["Mistakes"]
    confidences = [row[3] for row in sheet.iter_rows(min_row=2, values_only=True)]
    assert confidences == approx(sorted(known.confidence[known.truth != known.predicted], reverse=True))


def test_text_never_becomes_a_formula(tmp_path):
    known = Known(["=1+1", "@SUM(A1)", "bell\x07"])
    result = evalreport.evaluate(
        known.true_names,
        known.predicted_names,
        ids=["=HYPERLINK(1)", "#N/A"] * 45,
        by=["=x"] * 90,
        title="=2",
        show_ids=True,
    )
    cells = [cell for sheet in saved(result, tmp_path) for row in sheet.rows for cell in row]
    assert {cell.data_type for cell in cells} <= {"s", "n", "inlineStr"}
    assert {"=1+1", "=HYPERLINK(1)", "=x", "=2"} <= {cell.value for cell in cells}


def test_a_comparison(tmp_path):
    found = evalreport.compare(SAMPLES / "screening.csv", SAMPLES / "screening-old.csv")
    first = [cell.value for cell in saved(found, tmp_path)["Differences"][2]]
    assert first[:4] == [
        "screening",
        "screening-old",
        "Accuracy",
        approx(found.differences["screening"]["screening-old"]["accuracy"].value),
    ]


def paper_rows(document, folder):
    return [[value for value in row if value is not None] for row in saved(document, folder)["Paper"].values]


def test_the_paper_sheet_has_counts_slices_and_p_values(tmp_path):
    compared = evalreport.compare(SAMPLES / "screening.csv", SAMPLES / "screening-old.csv", by="site")
    heads, first, *rows = paper_rows(compared, tmp_path)
    cells = dict(zip(heads, first, strict=True))
    assert [cells[count] for count in ("n", "TP", "FP", "FN", "TN")] == [800, 136, 32, 52, 580]
    assert cells["Accuracy, % (95% CI)"].startswith("89.5 (") and cells["F1, % (95% CI)"].startswith("76.4 (")
    p = compared.differences["screening"]["screening-old"]["specificity"].p_adjusted
    assert any(row[:1] == ["Specificity"] and f"{p:.3f}" in row for row in rows)
    assert sum(row[:3] == ["site", "east", 170] for row in rows) == 2


def test_two_classes_have_one_auc_with_one_interval(tmp_path):
    known = Known(["left", "right"], rows=60)
    result = evalreport.evaluate(known.true_names[3:], scores=known.scores[3:], classes=known.names)
    area = f"{result.metrics['roc_auc'].value:.4f} ("
    cells = [cell for row in paper_rows(result, tmp_path) for cell in row if str(cell).startswith(area)]
    assert len(cells) == 3 and len(set(cells)) == 1


def test_odd_cells_keep_their_meaning():
    texts = ["<r><t>x</t></r>", "http://example.org", " padded ", "{=A1}", "007"]
    content = sheets.workbook_bytes([sheets.Sheet("Odd", [[*texts, True, float("nan"), float("inf"), 2]])])
    assert list(openpyxl.load_workbook(io.BytesIO(content))["Odd"].values) == [(*texts, True, None, None, 2)]


@pytest.mark.parametrize(("count", "lengths"), [(0, [0]), (3, [3]), (4, [3, 1]), (6, [3, 3]), (7, [3, 3, 1])])
def test_rows_that_a_sheet_has_no_room_for_go_on_further_ones(monkeypatch, count, lengths):
    monkeypatch.setattr(sheets, "ROWS_OF_A_SHEET", 4)
    rows = [sheets.Heading(["n"]), *([number] for number in range(count))]
    book = openpyxl.load_workbook(io.BytesIO(sheets.workbook_bytes([sheets.Sheet("Long", rows)])))
    assert book.sheetnames == ["Long", "Long 2", "Long 3"][: len(lengths)]
    assert [(sheet["A1"].value, sheet.max_row - 1) for sheet in book] == [("n", length) for length in lengths]
    assert [number for sheet in book for (number,) in list(sheet.values)[1:]] == list(range(count))


def test_the_report_promises_every_mistake_in_the_workbook_only_where_they_fit():
    result = evalreport.evaluate([0, 1] * 200, [1, 0] * 200)
    assert b"The XLSX output lists them all" in render(result, "html")
    page = render(replace(result, mistakes=replace(result.mistakes, total=2_000_000)), "html")
    assert b"lists them all" not in page and b"--mistakes writes them all" in page
