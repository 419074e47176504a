"""The index, the summaries and outdated reports tell the truth, and name no case."""

import json
import re
import shutil

import numpy as np
import pytest
from drops import alarms
from helpers import findings, pdf_text, workbook_text, write

import evalreport
from evalreport import UsageError

SECRET = "Zebediah"


def shown(tmp_path):
    """The banner's tone, and the first row's tone and status."""
    page = (tmp_path / "out" / "index.html").read_text(encoding="utf-8")
    banner = re.search(r'<div class="verdict (\w+)"', page)[1]
    return banner, *re.search(r'</td>\s*<td class="words (\w*)">([^<]*)', page).groups()


def stored_text(out):
    files = [path for path in out.rglob("*") if path.is_file()]
    return " ".join(workbook_text(path) if path.suffix == ".xlsx" else path.read_text("utf-8") for path in files)


def test_a_collapse_with_no_requirement_is_not_green(tmp_path, model, nights, batch):
    nights(model(0.95), max_drop=())
    assert shown(tmp_path) == ("good", "good", "OK")
    assert nights(model(0.6), max_drop=()) == [0]
    assert shown(tmp_path) == ("caution", "caution", "Dropped")
    assert "Dropped" in workbook_text(tmp_path / "out" / "summary.xlsx")
    for night in range(3):
        nights(model(0.6, cases=night + 1), max_drop=())
        assert shown(tmp_path) == ("caution", "caution", "In decline")
    decline = findings(evalreport.load(tmp_path / "out" / "m.json"))["decline"]
    assert (decline.params["before"], decline.params["value"]) == (0.95, 0.6)
    batch(accept="m")
    nights(model(0.61), max_drop=())
    assert shown(tmp_path) == ("good", "good", "OK")


def test_a_slow_fall_is_a_decline(model, nights, batch):
    nights(*(model(0.95 - 0.01 * night, rows=1000, cases=night) for night in range(8)), max_drop=())
    assert batch()[1]["m"].concerns == ("decline",)


def test_the_loss_of_a_rare_class_is_a_drop(drop, batch):
    truth = ["ill"] * 40 + ["well"] * 1960
    for found, false_alarms in ((38, 40), (8, 10)):
        predicted = ["ill"] * found + ["well"] * (2000 - found - false_alarms) + ["ill"] * false_alarms
        drop("m.csv", {"y_true": truth, "y_pred": predicted})
        _, runs = batch()
    assert runs["m"].dropped


def test_the_index_says_why_a_version_differs(tmp_path, drop, batch):
    for easy in (80, 20):
        hard = 100 - easy
        drop(
            "m.csv",
            {"y_true": ["easy"] * easy + ["hard"] * hard, "y_pred": ["easy"] * easy + ["easy", "hard"] * (hard // 2)},
        )
        _, runs = batch()
    split = runs["m"].change.accuracy
    assert (split.class_mix, split.own_errors) == pytest.approx((-0.3, 0))
    assert "30.0 comes from the class mix" in (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


def test_only_a_drop_beyond_chance_is_marked(drop, batch):
    drop("steady.csv", rows=900, seed=1), drop("falling.csv", rows=900)
    batch()
    drop("steady.csv", rows=900, skill=1.55), drop("falling.csv", rows=900, skill=1)
    assert {name: run.dropped for name, run in batch()[1].items()} == {"steady": False, "falling": True}


def test_by_simulation_a_steady_model_is_seldom_in_decline():
    rng = np.random.default_rng(0)
    assert np.mean([alarms([0.9] * 30, 500, rng)["decline"] for _ in range(10)]) <= 0.02


def test_a_narrow_pass_is_not_green(tmp_path, drop, model, batch):
    drop("m.csv", model(0.91))
    assert batch(require="accuracy>=0.9")[0] == 0
    assert shown(tmp_path) == ("caution", "caution", "Unsure")
    batch(require="accuracy>=0.8")
    assert shown(tmp_path) == ("good", "good", "OK")


@pytest.mark.parametrize("state", ["kept", "lost"])
def test_an_outdated_report_says_so(tmp_path, drop, batch, state):
    out, formats = tmp_path / "out", "pdf,html,xlsx,json,md"
    drop("m.csv")
    batch(format=formats)
    figures = evalreport.load(out / "m.json").metrics
    if state == "lost":
        shutil.rmtree(out / ".evalreport")
    drop("m.csv", "broken")
    for _ in range(2):
        _, runs = batch(format=formats)
    assert (runs["m"].result, runs["m"].outputs, len(runs["m"].outdated)) == (None, (), 5)
    texts = [
        pdf_text(out / "m.outdated.pdf", "-l", "1"),
        (out / "m.outdated.html").read_text(encoding="utf-8"),
        workbook_text(out / "m.outdated.xlsx"),
        (out / "m.outdated.md").read_text(encoding="utf-8"),
        (out / "m.outdated.json").read_text(encoding="utf-8"),
    ]
    assert [text.count("This report is outdated") for text in texts] == [1] * 5
    assert evalreport.load(out / "m.outdated.json").metrics == figures
    drop("m.csv")
    assert batch(format=formats)[0] == 0
    assert not list(out.glob("*outdated*"))


def test_a_report_in_a_format_that_is_no_longer_asked_for_is_outdated(tmp_path, drop, model, batch):
    drop("m.csv", model(0.95))
    batch(format="html")
    drop("m.csv", model(0.6))
    batch()
    page = (tmp_path / "out" / "m.outdated.html").read_text(encoding="utf-8")
    assert "This report is outdated" in page and "95.0%" in page


def test_a_broken_configuration_does_not_leave_a_summary_of_success(tmp_path, drop, batch):
    drop("m.csv")
    text = 'out-dir = "out"\ninputs = ["in"]\nformat = "json"\n'
    config = write(tmp_path / "c.toml", text)
    batch(config=config)
    with pytest.raises(UsageError):
        evalreport.run_batch(config=write(config, text + 'requier = ["accuracy>=0.9"]'))
    summary = json.loads((tmp_path / "out" / "summary.json").read_bytes())
    assert (summary["status"], summary["finished"], shown(tmp_path)[0]) == (2, False, "bad")


LEAKS = {
    "an id repeated in the truth file": ("id,y_pred\na,x\nb,y\n", f"id,y_true\na,x\nb,y\n{SECRET},x\n{SECRET},y\n"),
    "unmatched ids": (f"id,y_pred\n{SECRET}1,x\n{SECRET}2,y\n", f"id,y_true\nDr{SECRET},x\nMr{SECRET},y\n"),
    "a path in a prediction cell": ("y_true,y_pred\n" + "0,0\n1,1\n" * 9 + f"1,/scans/{SECRET}/1.png\n", None),
    "no header": (f"/scans/{SECRET}/0.png,x,y\n" + "".join(f"/scans/{n}.png,x,x\n" for n in range(9)), None),
}


@pytest.mark.parametrize("fault", LEAKS)
def test_a_stored_message_names_the_place_alone(tmp_path, drop, batch, fault):
    table, truth = LEAKS[fault]
    drop("m.csv", table)
    options = {"truth_file": truth and write(tmp_path / "truth.csv", truth)}
    status, runs = batch(**options)
    assert status == 1 and SECRET not in stored_text(tmp_path / "out")
    assert ".csv" in runs["m"].error
    if fault != "no header":
        assert SECRET in batch(show_ids=True, **options)[1]["m"].error
        batch(drop("../other.csv"))
        assert SECRET not in stored_text(tmp_path / "out")


def test_a_stored_message_names_no_folder(tmp_path, batch):
    folder = tmp_path / SECRET
    config = write(tmp_path / "c.toml", f'[models.m]\ninput = "{SECRET}/*.csv"')
    _, runs = batch(folder / "gone.csv", folder / "*.csv", config=config)
    overviews = workbook_text(tmp_path / "out" / "summary.xlsx") + (tmp_path / "out" / "summary.json").read_text()
    assert len(runs) == 3 and SECRET not in overviews + (tmp_path / "out" / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("role", ["group", "id"])
def test_where_on_the_group_or_the_id_does_not_print_its_value(tmp_path, drop, model, batch, role):
    drop("m.csv", model(0.9).drop(columns="id").assign(patient=[SECRET, "Bo", "Cy", "Di"] * 125))
    assert batch(where=[f"patient={SECRET}", "patient=Bo"], format="html,xlsx,json", **{role: "patient"})[0] == 0
    assert SECRET not in stored_text(tmp_path / "out")


@pytest.mark.parametrize(("name", "cells"), [("=1+1", "'=1+1,,1,'=1+1.csv,"), ("-1", "-1,,1,'-1.csv,")])
def test_a_name_stays_text_in_history_csv_as_in_any_other(tmp_path, drop, batch, name, cells):
    drop(f"{name}.csv")
    batch()
    assert (tmp_path / "out" / "history.csv").read_text().splitlines()[1].startswith(cells)
