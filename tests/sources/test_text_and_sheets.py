"""Quotes, rules and cuts in delimited text, and what a workbook holds beside its values."""

import csv
import random
import zipfile

import pandas as pd
import pytest
from helpers import Known, rows_of, workbook, write

from evalreport import InputError, evaluate_file
from evalreport.core.files import Source
from evalreport.core.options import ReadingOptions
from evalreport.reading.loading import load_table

K = Known()
LABELS = {"actual": K.true_names, "predicted": K.predicted_names}


def with_texts(texts, place):
    frame = pd.DataFrame(LABELS)
    frame.insert(place, "text", texts)
    return frame


def unquoted(frame, delimiter):
    return "".join(delimiter.join(row) + "\n" for row in rows_of(frame))


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("delimiter", ",\t")
def test_valid_quoting_is_never_doubted(tmp_path, place, delimiter):
    rng = random.Random(place)
    pieces = ["word", "Dear team", " and", "12", ",", ",", "\t", "\n", "\n", "\r\n", '"']
    texts = ["".join(rng.choices(pieces, k=rng.randint(1, 14))) for _ in range(90)]
    texts[3] = "a long line,\n" * 200
    texts[70] = "long, " * 500_000
    K.check(evaluate_file(write(tmp_path / "p.csv", with_texts(texts, place), sep=delimiter)), scores=False)


@pytest.mark.parametrize("rows", [8, 40])
def test_a_line_of_prose_may_end_in_a_comma(tmp_path, rows):
    texts = [f"Dear team,\nthanks for parcel {row}" for row in range(rows)]
    frame = pd.DataFrame({"text": texts, "y_true": [0, 1] * (rows // 2)})
    source = Source.at(write(tmp_path / "p.csv", frame))
    assert load_table(source, ReadingOptions()).rows == rows


LOOSE = {
    "closed on the next line": {4: '"opened', 5: 'a screen of 12"'},
    "closed far down, inside a cell": {0: '"opened', 80: 'he said "no" twice'},
    "never closed": {50: '"opened'},
}


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("case", LOOSE)
@pytest.mark.parametrize("filler", ["plain words", "long " * 200])
def test_a_loose_quote_merges_no_rows(tmp_path, place, case, filler):
    frame = with_texts([LOOSE[case].get(row, f"{filler} {row}") for row in range(90)], place)
    K.check(evaluate_file(write(tmp_path / "p.tsv", unquoted(frame, "\t"))), scores=False)
    with pytest.raises(InputError, match="quote"):
        evaluate_file(write(tmp_path / "p.csv", unquoted(frame, ",")))


@pytest.mark.parametrize("rule", ["-,-", "---,---", "------,---------", ":--,:-:", "(name),(name)\n===,==="])
def test_a_rule_under_the_header_is_no_class(tmp_path, rule):
    header, rows = unquoted(pd.DataFrame(LABELS), ",").split("\n", 1)
    K.check(evaluate_file(write(tmp_path / "p.csv", f"{header}\n{rule}\n{rows}---,---\n")), scores=False)


def test_a_dash_that_comes_again_is_a_class(tmp_path):
    assert evaluate_file(write(tmp_path / "p.csv", "y_true,y_pred\n-,-\n+,+\n-,+\n+,+\n")).input.rows == 4


def test_a_file_cut_inside_its_last_label(tmp_path):
    text = unquoted(pd.DataFrame(LABELS), ",") + "dog,do"
    with pytest.raises(InputError, match=r"(?s)cut short.*B92.*line break"):
        evaluate_file(write(tmp_path / "p.csv", text))
    assert evaluate_file(write(tmp_path / "p.csv", text + "\n")).input.rows == 91


def opendocument(path, rows, manifest="<manifest/>"):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    sheet = f'<office:spreadsheet><table:table table:name="A &amp; B">{rows}</table:table></office:spreadsheet>'
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", manifest)
        body = f"<office:document-content {spaces}><office:body>{sheet}</office:body></office:document-content>"
        archive.writestr("content.xml", body)
    return path


def test_merged_and_filtered_cells_in_opendocument(tmp_path):
    def cell(text, attributes=""):
        return f'<table:table-cell office:value-type="string"{attributes}><text:p>{text}</text:p></table:table-cell>'

    rows = [f"<table:table-row>{cell('actual')}{cell('predicted')}</table:table-row>"]
    for place, (actual, predicted) in enumerate(sorted(zip(*LABELS.values(), strict=True))):
        first = "<table:covered-table-cell/>" if place % 30 else cell(actual, ' table:number-rows-spanned="30"')
        visibility = ' table:visibility="filter"' if place < 7 else ""
        rows.append(f"<table:table-row{visibility}>{first}{cell(predicted)}</table:table-row>")
    result = evaluate_file(opendocument(tmp_path / "p.ods", "".join(rows)))
    K.check(result, scores=False)
    assert [note.params for note in result.input.notes if note.code == "hidden-rows"] == [{"count": 7}]


def test_the_report_notes_rows_that_a_filter_hides(tmp_path):
    def edit(book):
        book["S"].auto_filter.ref = "A1:F91"
        for row in (3, 4, 91, 500):
            book["S"].row_dimensions[row].hidden = True

    result = evaluate_file(workbook(tmp_path / "p.xlsx", edit, S=rows_of(K.frame())))
    K.check(result)
    result.save(tmp_path / "report.md")
    assert "hides 3 rows" in (tmp_path / "report.md").read_text(encoding="utf-8")


def test_a_password_is_named(tmp_path):
    (tmp_path / "p.xlsx").write_bytes(b"\xd0\xcf\x11\xe0" + bytes(1020) + "EncryptedPackage".encode("utf-16-le"))
    opendocument(tmp_path / "p.ods", "", "<manifest><manifest:encryption-data/></manifest>")
    for name in ("p.xlsx", "p.ods"):
        with pytest.raises(InputError, match="password"):
            evaluate_file(tmp_path / name)


@pytest.mark.parametrize("ending", [".xlsx", ".parquet", ".feather"])
def test_damage_gives_a_message(tmp_path, ending):
    path = tmp_path / f"p{ending}"
    K.frame().to_feather(path) if ending == ".feather" else write(path, K.frame())
    whole = path.read_bytes()
    rng = random.Random(0)
    refusals = 0
    for _ in range(40):
        start = rng.randrange(len(whole) - 8)
        path.write_bytes(whole[:start] + rng.randbytes(8) + whole[start + 8 :])
        try:
            evaluate_file(path)
        except InputError:
            refusals += 1
    assert refusals > 5


@pytest.mark.parametrize("place", range(3))
def test_quotes_that_are_escaped_as_spark_does(tmp_path, place):
    texts = ['a 5" nail, bent', 'he said "no", twice', "plain"] * 30
    settings = {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_NONNUMERIC}
    path = write(tmp_path / "p.csv", with_texts(texts, place), **settings)
    K.check(evaluate_file(path), scores=False)
    assert load_table(Source.at(path), ReadingOptions()).columns[place].strings() == texts


def test_a_backslash_before_a_closing_quote_is_no_escape(tmp_path):
    folders = ["C:\\scans, old\\"] * 90
    path = write(tmp_path / "p.csv", with_texts(folders, 0))
    assert load_table(Source.at(path), ReadingOptions()).columns[0].strings() == folders
