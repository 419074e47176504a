"""Where several files are one table, a row's number alone finds nothing."""

import openpyxl
import pandas as pd
import pytest
from helpers import findings, write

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


def test_a_findings_rows_have_their_files(tmp_path):
    for number, blank_places in enumerate([[], [0, 2], [1], [1]]):
        table = pd.DataFrame({"y_true": ["cat", "dog", "cat", "dog"], "y_pred": ["cat", "dog", "dog", "dog"]})
        table.loc[blank_places, "y_true"] = None
        table.to_csv(tmp_path / f"part-{number}.csv", index=False)
    result = evalreport.evaluate_file(tmp_path)
    finding = findings(result)["unlabelled-rows"]
    assert finding.rows == (2, 4, 3, 3)
    assert finding.files == ("part-1.csv", "part-1.csv", "part-2.csv", "part-3.csv")
    result.save(tmp_path / "report.html")
    assert "Rows 2, 4 (part-1.csv), 3 (part-2.csv) and others." in (tmp_path / "report.html").read_text()


def test_mended_and_broken_rows_have_their_files(parts, tmp_path):
    old = evalreport.evaluate_file(*parts)
    pd.read_csv(parts[0]).to_csv(parts[9], index=False)
    evalreport.compare({"old": old, "new": evalreport.evaluate_file(*parts)}).save(tmp_path / "report.html")
    assert "2 (part-9.csv)" in (tmp_path / "report.html").read_text()


def test_a_leak_stays_in_its_own_file(tmp_path):
    """Row 2 of each file is in another set, and only the first file's is of a patient who was trained on."""
    rows = {"y_true": [0, 1, 0, 1], "y_pred": [0, 1, 1, 1], "split": ["test", "test", "test", "train"]}
    write(tmp_path / "part-0.csv", rows | {"site": "north", "patient": ["a", "b", "b", "a"]})
    write(tmp_path / "part-1.csv", rows | {"site": "south", "patient": ["c", "d", "d", "e"]})
    sets = evalreport.evaluate_file(tmp_path, where="split=test", sets="site", group="patient").sets
    assert "groups-leak" not in findings(sets["south"])
    assert findings(sets["north"])["groups-leak"].files == ("part-0.csv",)


def test_a_group_with_two_truths_is_refused_by_file_and_row(tmp_path):
    write(tmp_path / "part-0.csv", {"patient": ["a", "b"], "y_true": [0, 1], "y_score": [0.2, 0.7]})
    write(tmp_path / "part-1.csv", {"patient": ["a", "c"], "y_true": [1, 0], "y_score": [0.6, 0.1]})
    with pytest.raises(evalreport.InputError, match=r"row 2 of part-0.csv.*row 2 of part-1.csv"):
        evalreport.evaluate_file(tmp_path, group="patient", aggregate="mean")
