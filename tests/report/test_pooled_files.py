"""Where several files are one table, a row's number alone finds nothing."""

import openpyxl
import pandas as pd
import pytest

import evalreport


@pytest.fixture
def parts(tmp_path):
    """Ten files of right answers, but for row 3 of the second and row 2 of the last."""
    for number in range(10):
        table = pd.DataFrame({"y_true": ["cat", "dog", "cat"], "y_pred": ["cat", "dog", "cat"]})
        if number == 1:
            table.loc[1, "y_pred"] = "cat"
        if number == 9:
            table.loc[0, "y_pred"] = "dog"
        table.to_csv(tmp_path / f"part-{number}.csv", index=False)
    return sorted(tmp_path.glob("part-*"))


@pytest.mark.parametrize("task", ["multi-class", "multi-label"])
def test_each_mistake_has_its_file(parts, task, tmp_path):
    evalreport.evaluate_file(*parts, task=task).save(tmp_path / "saved.json")
    result = evalreport.load(tmp_path / "saved.json")
    assert set(zip(result.mistakes.rows, result.mistakes.files, strict=True)) == {(3, "part-1.csv"), (2, "part-9.csv")}
    result.save(tmp_path / "report.xlsx")
    listed = {row[:2] for row in openpyxl.load_workbook(tmp_path / "report.xlsx")["Mistakes"].values}
    assert {("Row", "File"), (3, "part-1.csv"), (2, "part-9.csv")} <= listed


def test_the_page_has_a_cells_files_and_shows_that_some_go_unnamed(parts, tmp_path):
    evalreport.evaluate_file(*parts).save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "3 (part-1.csv)" in page
    assert "part-6.csv, …, part-9.csv" in page
