"""What each release stored opens whole."""

import json
import shutil

import pytest
from helpers import ROOT, SAMPLES, command, leaves

import evalreport

STORED = ROOT / "tests" / "stored"
DOCUMENTS = sorted(STORED.glob("*/*.json"))


def name_of(path):
    return path.relative_to(STORED).as_posix()


@pytest.mark.parametrize("path", DOCUMENTS, ids=name_of)
def test_no_stored_value_is_lost(path, tmp_path):
    evalreport.load(path, show_ids=True).save(tmp_path / "again.json")
    again = leaves(json.loads((tmp_path / "again.json").read_bytes()))
    kept = {tuple("ece" if key == "ece_top_class" else key for key in keys): value for keys, value in again.items()}
    stored = leaves(json.loads(path.read_bytes()))
    assert [keys for keys, value in stored.items() if keys[-1] != "format" and kept.get(keys) != value] == []


@pytest.mark.parametrize("path", DOCUMENTS, ids=name_of)
def test_a_stored_result_renders(path, tmp_path):
    evalreport.load(path).save(tmp_path / "report.html", tmp_path / "report.xlsx")
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_history_in_format_2_goes_on(tmp_path):
    shutil.copytree(STORED / "format-2" / "_history", tmp_path / "out" / "_history")
    (tmp_path / "in").mkdir()
    shutil.copy(SAMPLES / "screening-old.csv", tmp_path / "in" / "nightly.csv")
    command(
        "batch", "in", "--out-dir", "out", "--format", "json", "--max-drop", "accuracy:0.02", status=3, cwd=tmp_path
    )
    assert len((tmp_path / "out" / "history.csv").read_text().splitlines()) == 4
