"""The same table, as people and programs really save it."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import Known, findings, rows_of, workbook, write

from evalreport import InputError, evaluate_file

K = Known()
CSV = K.frame().to_csv(index=False, lineterminator="\n")
HEADER, *LINES = CSV.splitlines()
ROWS = rows_of(K.frame())


def lines(*parts):
    return "\n".join(parts) + "\n"


TEXTS = {
    "byte-order mark and CRLF": "\ufeff" + CSV.replace("\n", "\r\n"),
    "CR alone": CSV.replace("\n", "\r"),
    "tabs": CSV.replace(",", "\t"),
    "semicolons and decimal commas": K.frame().to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": K.frame().to_csv(index=False, decimal=","),
    "a sep line": "sep=;\n" + CSV.replace(",", ";"),
    "spaces after commas": CSV.replace(",", ", "),
    "quotes after spaces": lines(*(", ".join(f'"{cell}"' for cell in line.split(",")) for line in [HEADER, *LINES])),
    "everything quoted": K.frame().to_csv(index=False, quoting=1),
    "commas, quotes and line breaks in cells": K.frame(file=[f'a, "b"\n{name}' for name in K.files]).to_csv(
        index=False
    ),
    "trailing commas on the rows": lines(HEADER, *(line + "," for line in LINES)),
    "a trailing comma on the header": lines(HEADER + ",", *LINES),
    "titles and comments": lines(
        "Results, final", "# model: v3", "Model,resnet", "Label set,animals", "", HEADER, *LINES
    ),
    "blank lines": lines(HEADER, "", *LINES[:40], "", ",,,,,", "   ", *LINES[40:], "", ""),
    "an appended log": lines(HEADER, *LINES[:40], HEADER, *LINES[40:70], "\ufeff" + HEADER, *LINES[70:]),
    "an appended log with totals": lines(
        HEADER, *LINES[:40], "Mean,,,0.3,0.3,0.4", HEADER, *LINES[40:], "Mean,,,0.3,0.3,0.4"
    ),
    "totals": lines(HEADER, *LINES, "Total,,,30,30,30", "Mean,,,0.3,0.3,0.3"),
    "a closing line": lines(HEADER, *LINES, "Test accuracy: 0.7778"),
    "a note set apart": lines(HEADER, *LINES, "", "Exported on Monday"),
    "a code fence": lines("```csv", HEADER, *LINES, "```"),
    "units": lines(HEADER, ",,,(-),(-),(-)", *LINES),
    "a currency among the units": lines(HEADER, "$,,,-,-,%", *LINES),
    "R's row names": lines(HEADER, *(f"{number},{line}" for number, line in enumerate(LINES, 1))),
    "no final newline": CSV.rstrip(),
}


@pytest.mark.parametrize("name", TEXTS)
def test_text_files(tmp_path, name):
    result = evaluate_file(write(tmp_path / "p.csv", TEXTS[name]))
    K.check(result)
    assert result.input.excluded_rows == 0


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_other_encodings_are_never_guessed(tmp_path, encoding):
    known = Known(["猫", "狗", "鸟"])
    path = write(tmp_path / "p.csv", known.frame(), encoding=encoding)
    with pytest.raises(InputError, match=r"(?s)UTF-8.*--encoding"):
        evaluate_file(path)
    assert evaluate_file(path, encoding=encoding).classes == ("猫", "狗", "鸟")


def test_bad_bytes_far_down_a_file(tmp_path):
    path = tmp_path / "p.csv"
    path.write_bytes(b"y_true,y_pred\n" + b"a,b\nb,b\n" * 9000 + "é,a\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        evaluate_file(path)


def test_rows_are_numbered_as_a_spreadsheet_shows_them(tmp_path):
    text = lines("Title", "", "id,y_true,y_pred", '"two\nlines",a,a', "", "x,a,b", "id,y_true,y_pred", "y,b,a", "z,b,b")
    assert evaluate_file(write(tmp_path / "p.csv", text)).mistakes.rows == (6, 8)


def test_what_was_dropped_is_recorded(tmp_path):
    result = evaluate_file(
        write(tmp_path / "p.csv", lines("Title", HEADER, *LINES[:5], HEADER, *LINES[5:], "Total,90"))
    )
    assert {note.code: note.params.get("rows") for note in result.input.notes} == {
        "title-rows": None,
        "repeated-headers": [8],
        "summary-rows": [94],
    }


def test_a_total_under_the_labels(tmp_path):
    text = lines("y_true,y_pred", *(f"{a},{b}" for a, b in zip(K.truth, K.predicted, strict=True)), "Total,90")
    K.check(evaluate_file(write(tmp_path / "p.csv", text)), scores=False)


def test_a_class_called_average_is_no_total(tmp_path):
    text = lines("y_true,y_pred", "good,good", "poor,good", "poor,poor", "good,average", "average,average")
    assert evaluate_file(write(tmp_path / "p.csv", text)).input.rows == 5


def test_a_dressed_workbook(tmp_path):
    def edit(book):
        book["Old"].sheet_state = "hidden"
        book["Results"]["A1048576"].font = openpyxl.styles.Font(bold=True)

    shifted = [[None, None, *row] for row in [["Test set, model v3"], [], *ROWS, [], ["Total", None, None, 30, 30, 30]]]
    per_class = [["class", "precision", "recall", "f1-score"], *([name, 0.5, 0.25, 0.3] for name in K.names)]
    matrix = [["True \\ Predicted", *K.names], *([name, 5, 6, 7] for name in K.names)]
    path = workbook(
        tmp_path / "p.xlsx",
        edit,
        Notes=[["For review"]],
        Old=ROWS[:9],
        Classes=per_class,
        Matrix=matrix,
        Results=shifted,
    )
    result = evaluate_file(path)
    K.check(result)
    assert result.input.sheet == "Results"
    assert min(result.mistakes.rows) == 4 + np.flatnonzero(K.truth != K.predicted)[0]


def test_two_sheets_of_predictions_need_a_choice(tmp_path):
    path = workbook(tmp_path / "p.xlsx", val=ROWS[:50], test=ROWS)
    with pytest.raises(InputError, match=r"(?s)'val', 'test'.*--sheet"):
        evaluate_file(path)
    K.check(evaluate_file(path, sheet="Test"))


def test_two_sheets_need_a_choice_whatever_their_headers(tmp_path):
    rows = [["doctor", "machine"], *(row[1:3] for row in ROWS[1:])]
    with pytest.raises(InputError, match="--sheet"):
        evaluate_file(workbook(tmp_path / "p.xlsx", val=rows[:50], test=rows), truth="doctor", prediction="machine")


def test_a_header_in_two_rows_and_merged_labels(tmp_path):
    ordered = rows_of(K.frame().sort_values("actual"))[1:]

    def edit(book):
        for cells in ("A1:A2", "B1:B2", "C1:C2", "D1:F1", "B3:B32", "B33:B62", "B63:B92"):
            book["S"].merge_cells(cells)

    head = [["file", "actual", "predicted", "Probability"], [None, None, None, *K.names]]
    K.check(evaluate_file(workbook(tmp_path / "p.xlsx", edit, S=[*head, *ordered])))


def test_numbers_stored_as_text(tmp_path):
    rows = [
        [str(cell) if number % 3 else cell for cell in row]
        for number, row in enumerate(rows_of(K.frame(actual=K.truth, predicted=K.predicted)))
    ]
    K.check(evaluate_file(workbook(tmp_path / "p.xlsx", S=rows)))


def test_opendocument(tmp_path):
    def cell(value):
        kind = 'value-type="string"' if isinstance(value, str) else f'value-type="float" office:value="{value!r}"'
        return f"<table:table-cell office:{kind}><text:p>{value}</text:p></table:table-cell>"

    def saved(extra):
        rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in ROWS)
        spaces = " ".join(
            f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
        )
        with zipfile.ZipFile(path := tmp_path / "p.ods", "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            table = f'<table:table table:name="S">{rows}{extra}</table:table>'
            archive.writestr(
                "content.xml",
                "<office:document-content "
                f"{spaces}><office:body><office:spreadsheet>{table}</office:spreadsheet></office:body></office:document-content>",
            )
        return path

    padding = (
        '<table:table-row table:number-rows-repeated="1048000"><table:table-cell '
        'table:number-columns-repeated="999"/></table:table-row>'
    )
    K.check(evaluate_file(saved(padding)))
    with pytest.raises(InputError, match="stray cell"):
        evaluate_file(
            saved(
                f"{padding}<table:table-row><table:table-cell "
                f'table:number-columns-repeated="90"/>{cell("x")}</table:table-row>'
            )
        )


def test_blank_truth_is_left_out_and_counted(tmp_path):
    result = evaluate_file(write(tmp_path / "p.xlsx", K.frame(actual=[None, " ", *K.true_names[2:]])))
    assert (result.input.rows, result.input.excluded_rows) == (88, 2)
    assert findings(result)["unlabelled-rows"].rows == (2, 3)


def test_incomplete_rows_can_be_skipped(tmp_path):
    result = evaluate_file(write(tmp_path / "p.csv", K.frame(dog=["n/a", *K.scores[1:, 1]])), skip_incomplete=True)
    assert result.metrics["accuracy"].value == pytest.approx(np.mean(K.truth[1:] == K.predicted[1:]))
    assert findings(result)["incomplete-rows"].rows == (2,)


@pytest.mark.parametrize("pattern", ["D:\\set\\val\\{}\\{}", "/data/dog/val/{}/camera 2/{}"])
def test_truth_from_folders(tmp_path, pattern):
    paths = [pattern.format(*each) for each in zip(K.true_names, K.files, strict=True)]
    K.check(evaluate_file(write(tmp_path / "p.csv", K.frame(file=paths, actual=None)), truth_from_folder=True))
    K.check(evaluate_file(write(tmp_path / "p.csv", {"path": paths, **K.columns()}), truth_from_folder=True))


def test_truth_from_the_folder_of_a_class_that_is_never_predicted(tmp_path):
    table = {"filename": ["a/cat/1.png", "a/dog/2.png", "a/bird/3.png"], "label": ["cat", "dog", "dog"]}
    assert evaluate_file(write(tmp_path / "p.csv", table), truth_from_folder=True).confusion["bird"] == {"dog": 1}


@pytest.mark.parametrize("ids", [K.files, [f"C:\\data\\{name}" for name in K.files], [name[:-4] for name in K.files]])
def test_truth_from_another_file(tmp_path, ids):
    answers = write(
        tmp_path / "answers.xlsx",
        pd.DataFrame({"image": ids, "label": K.true_names, "site": "a"}).sample(frac=1, random_state=0),
    )
    result = evaluate_file(write(tmp_path / "p.csv", K.frame(actual=None)), truth_file=answers, by="site")
    K.check(result)
    assert result.slices["site"]["a"].rows == 90


def test_a_submission_calls_its_prediction_label(tmp_path):
    answers = write(tmp_path / "answers.csv", {"id": range(90), "label": K.truth})
    K.check(
        evaluate_file(write(tmp_path / "p.xlsx", {"id": range(90), "label": K.predicted}), truth_file=answers),
        scores=False,
    )


def test_labelled_cases_without_a_prediction_are_not_dropped_in_silence(tmp_path):
    answers = write(tmp_path / "answers.csv", {"file": K.files, "label": K.true_names})
    path = write(tmp_path / "p.csv", K.frame(actual=None)[:80])
    with pytest.raises(InputError, match=r"(?s)10 of its rows.*--skip-incomplete"):
        evaluate_file(path, truth_file=answers)
    assert evaluate_file(path, truth_file=answers, skip_incomplete=True).input.excluded_rows == 10


def test_where_keeps_matching_rows():
    pooled = pd.concat([K.frame(split="train", predicted=K.true_names), K.frame(split="Test")], ignore_index=True)
    K.check(evaluate_file(pooled, where="split=test"))


def test_by_allows_pooled_rows_but_gives_no_verdict():
    result = evaluate_file(pd.concat([K.frame(epoch=1), K.frame(epoch=2)], ignore_index=True), by="epoch")
    assert result.caveat == "pooled-rows"
    assert result.slices["epoch"]["2"].rows == 90


def test_long_ids_are_told_apart_by_all_of_their_text():
    paths = [f"{row}/a-long-name-that-they-all-share.png" for row in range(90)]
    assert "duplicate-ids" not in findings(evaluate_file(K.frame(file=paths)))
    names = [f"a-long-folder-name/{row}.png" for row in [*range(89), 3]]
    assert findings(evaluate_file(K.frame(file=names)))["duplicate-ids"].rows == (3, 89)


def test_data_checks_give_row_numbers(tmp_path):
    table = {
        "path": [
            "d/train/cat/1.jpg",
            "d/test/cat/2.jpg",
            "d/test/cat/2.jpg",
            "training/test/dog/3.jpg",
            "d/test/dog/4.jpg",
        ],
        "label": ["cat", "cat", "dog", "dog", "dog"],
        "pred": ["cat", "cat", "dog", "dog", "cat"],
        "cat": [0.9, 0.8, 0.1, 0.2, 0.3],
        "dog": [0.1, 0.2, 0.9, 0.3, 0.7],
    }
    found = findings(evaluate_file(write(tmp_path / "p.csv", table)))
    assert {code: finding.rows for code, finding in found.items() if finding.rows} == {
        "training-paths": (2,),
        "duplicate-ids": (3, 4),
        "conflicting-labels": (3, 4),
        "folder-disagrees": (4,),
        "scores-not-normalised": (5,),
        "prediction-not-top-score": (6,),
    }
