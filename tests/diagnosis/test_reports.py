"""From files to reports: what is searched, what is shown, and the table of mistakes."""

import json
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from helpers import command, findings, pdf_text, workbook_text, write
from pytest import approx

import evalreport
from evalreport.core.errors import InputError, UsageError
from evalreport.report.documents import report_of
from evalreport.report.language import Language
from evalreport.results.storage import to_json

READERS = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="openpyxl"), ".parquet": pd.read_parquet}


def texts(document, folder):
    """What the JSON, the page and the workbook say."""
    document.save(folder / "r.json", folder / "r.html", folder / "r.xlsx")
    return [
        (folder / "r.json").read_text("utf-8"),
        (folder / "r.html").read_text("utf-8"),
        workbook_text(folder / "r.xlsx"),
    ]


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_values_show_only_with_by_auto(tmp_path, faulty, lang):
    hidden = evalreport.evaluate_file(faulty, lang=lang)
    (spot,) = hidden.weak_spots
    assert spot.columns == ("device", "region")
    assert spot.rows == len(faulty.query("device == 'tabletbrand' and region == 'Eastland'"))
    assert not any("tabletbrand" in text or "Eastland" in text for text in texts(hidden, tmp_path))
    assert "--by auto" in str(report_of(hidden).summary.blocks)

    shown = evalreport.evaluate_file(faulty, by="auto", lang=lang)
    assert all("device = tabletbrand" in text for text in texts(shown, tmp_path))
    assert evalreport.load(tmp_path / "r.json").weak_spots == shown.weak_spots


@pytest.mark.parametrize("by", [[], "auto"])
@pytest.mark.parametrize(("truth", "words"), [(0, "False alarms gather"), (1, "is missed more often")])
def test_a_fault_in_one_class_is_called_what_it_is(frame, spoil, by, truth, words):
    result = evalreport.evaluate_file(spoil((frame.age > 60) & (frame.y_true == truth)), by=by)
    assert words in Language().finding(findings(result)["weak-spot"], "title")


def test_by_auto_says_so_where_nothing_could_be_searched(frame):
    for table in (frame[["y_true", "y_pred"]], frame[["y_true", "device"]].assign(y_score=frame.age)):
        assert "Nothing was searched" in str(report_of(evalreport.evaluate_file(table, by="auto")).sections)


def test_folds_and_weights(faulty):
    table = faulty.assign(fold=faulty.index % 5, sample_weight=1 + faulty.age % 3)
    result = evalreport.evaluate_file(table, weight="sample_weight", time="scored_at", every="month", verify=True)
    assert result.weak_spots[0].columns == ("device", "region")
    assert result.spot_search.columns == ("device", "region", "age")
    march = table[table.scored_at >= "2026-03-01"]
    accuracy = np.average(march.y_true == march.y_pred, weights=march.sample_weight)
    assert result.timeline["2026-03-01"].metrics["accuracy"].value == approx(accuracy)


def test_by_none_searches_nothing(faulty):
    result = evalreport.evaluate_file(faulty, by="none")
    assert (result.weak_spots, result.spot_search, result.slices) == ((), None, {})


def test_a_sound_file_gains_no_section(frame):
    searched, plain = (report_of(evalreport.evaluate_file(frame, by=by)) for by in ([], "none"))
    assert [section.key for section in searched.sections] == [section.key for section in plain.sections]


def test_giveaways_ids_groups_and_free_text_are_left_out(tmp_path, frame):
    rng, rows = np.random.default_rng(1), len(frame)
    is_wrong = frame.y_true != frame.y_pred
    left_out = {
        "is_correct": ~is_wrong,
        "ce_loss": is_wrong + rng.random(rows),
        "flag": np.where(is_wrong, "check", "fine"),
        "triage": np.where(frame.y_pred, "refer", "home"),
        "token": [f"{number:x}" for number in rng.integers(2**60, size=rows)],
        "video": [f"v{row // 20}" for row in range(rows)],
        "line": range(rows),
        "comment": np.resize(["so it goes " * 9, "and on " * 12], rows),
        "picture": [rng.bytes(2000) for _ in range(rows)],
    }
    kept = {name: rng.integers(100, size=rows) for name in ("packet_loss", "image_width", "patient_age")}
    result = evalreport.evaluate_file(write(tmp_path / "p.parquet", frame.assign(**left_out, **kept)))
    assert result.weak_spots == ()
    assert result.spot_search.columns == ("scored_at", "device", "region", "age", *kept)


def test_spellings_of_one_value_are_one_spot_and_dates_are_ranges(frame, spoil):
    table = spoil(frame.device == "tabletbrand")
    table.loc[::3, "device"] = table.device[::3].str.upper() + " "
    (spot,) = evalreport.evaluate_file(table).weak_spots
    assert spot.rows == (frame.device == "tabletbrand").sum()
    (spot,) = evalreport.evaluate_file(spoil(frame.scored_at > "2026-03-16"), by="auto").weak_spots
    assert str(spot.conditions[0]) == "scored_at ≥ 2026-03-16"


def test_each_model_is_diagnosed_on_its_own_rows(tmp_path, frame, faulty):
    files = write(tmp_path / "sound.csv", frame), write(tmp_path / "faulty.csv", faulty.sample(frac=1, random_state=0))
    comparison = evalreport.compare(*files, time="scored_at", mistakes=tmp_path / "m.csv")
    assert [len(model.weak_spots) for model in comparison.models.values()] == [0, 1]
    assert {"weak-spots", "timeline"} <= {section.key for section in report_of(comparison).sections}
    listed = pd.read_csv(tmp_path / "m.csv")
    assert set(listed.query("model == 'faulty'").case_id) == set(faulty.query("y_true != y_pred").case_id)


def test_each_set_is_diagnosed_and_their_change_is_split(tmp_path, frame, faulty):
    table = pd.concat([frame.assign(cohort="home"), faulty.assign(cohort="away", case_id=faulty.case_id + "x")])
    study = evalreport.evaluate_file(table, sets="cohort", time="scored_at", mistakes=tmp_path / "m.csv")
    assert [len(study.sets[name].weak_spots) for name in ("home", "away")] == [0, 1]
    assert all(len(result.timeline) == 12 for result in study.sets.values())
    assert "Why it changed" in texts(study, tmp_path)[1]
    assert len(pd.read_csv(tmp_path / "m.csv")) == (table.y_true != table.y_pred).sum()


def test_runs_count_each_case_once(frame, faulty):
    table = pd.concat([faulty.assign(seed=seed) for seed in range(3)])
    result = evalreport.evaluate_file(table, runs="seed", time="scored_at")
    assert result.weak_spots[0].rows == evalreport.evaluate_file(faulty).weak_spots[0].rows
    assert sum(period.rows for period in result.timeline.values()) == len(frame)


def test_groups_are_searched_by_what_their_rows_share(faulty):
    table = pd.concat([faulty.assign(view=view) for view in ("left", "right")]).rename(columns={"case_id": "eye"})
    result = evalreport.evaluate_file(table, group="eye", aggregate="mean", by="auto")
    assert result.weak_spots[0].rows == evalreport.evaluate_file(faulty).weak_spots[0].rows
    assert "view" not in result.spot_search.columns


def test_the_command_draws_the_timeline_and_names_the_decline(tmp_path, frame, spoil):
    path = write(tmp_path / "p.csv", spoil(frame.scored_at > "2026-03-09"))
    outputs = ["-o", tmp_path / "r.pdf", "-o", tmp_path / "r.json", "--mistakes", tmp_path / "m.xlsx"]
    assert "m.xlsx" in command(path, "--time", "scored_at", *outputs).stdout
    assert "The model has got worse since 2026-03-09" in pdf_text(tmp_path / "r.pdf", "-l", "1")
    assert all(title in pdf_text(tmp_path / "r.pdf") for title in ("Cases over time", "Class mix over time"))
    assert json.loads((tmp_path / "r.json").read_text())["timeline"]["2026-03-09"]["rows"] == 140
    assert "decline" in findings(evalreport.load(tmp_path / "r.json"))
    with pytest.raises(UsageError, match="saved result"):
        evalreport.load(tmp_path / "r.json", time="scored_at")


@pytest.mark.parametrize("suffix", READERS)
def test_every_mistake_is_written_with_its_own_columns(tmp_path, frame, suffix):
    frame["y_prob_0"] = 1 - frame.y_prob
    frame = frame.rename(columns={"y_prob": "y_prob_1", "age": "row"}).drop(columns="scored_at")
    path = tmp_path / f"m{suffix}"
    result = evalreport.evaluate_file(write(tmp_path / "p.csv", frame), where="row>=30", mistakes=path)
    listed = READERS[suffix](path)
    assert len(listed) == len(frame.query("y_true != y_pred and row >= 30")) == result.mistakes.total
    assert tuple(listed.evalreport_row) == result.mistakes.rows
    assert listed.confidence.is_monotonic_decreasing
    assert list(listed.confidence) == approx(list(listed[["y_prob_0", "y_prob_1"]].max(axis=1)))
    pd.testing.assert_frame_equal(listed[frame.columns], frame.iloc[listed.evalreport_row - 2].reset_index(drop=True))


def test_cells_stay_text_in_a_spreadsheet(tmp_path):
    cells = {"note": "=1+1", "code": "007", "card": "4111111111111111", "version": "1.10"}
    path = write(tmp_path / "p.csv", {"y_true": [0, 0, 1], "y_pred": [0, 0, 0], **cells})
    evalreport.evaluate_file(path, mistakes=tmp_path / "m.xlsx")
    row = openpyxl.load_workbook(tmp_path / "m.xlsx").active[2][-4:]
    assert [(cell.value, cell.data_type) for cell in row] == [(text, "s") for text in cells.values()]


def test_a_flawless_model_gives_a_header_alone(tmp_path, frame):
    evalreport.evaluate_file(frame.assign(y_true=frame.y_pred), mistakes=tmp_path / "m.csv")
    listed = pd.read_csv(tmp_path / "m.csv")
    assert listed.empty
    assert "device" in listed.columns


def test_mistakes_are_refused_where_they_would_lose_a_file_or_mean_nothing(tmp_path, frame):
    path = write(tmp_path / "p.csv", frame)
    before = path.read_bytes()
    with pytest.raises(UsageError, match="one of the inputs"):
        evalreport.evaluate_file(path, mistakes=path)
    assert path.read_bytes() == before
    with pytest.raises(UsageError, match="must end in"):
        evalreport.evaluate_file(path, mistakes=tmp_path / "m.pdf")
    with pytest.raises(InputError, match="--threshold"):
        evalreport.evaluate_file(frame[["y_true"]].assign(y_score=frame.age), mistakes=tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("header", "pattern", "shown"),
    [
        ("id", "acme/6/{}", "acme/6/1"),
        ("id", "site 2.1/{}.5", "site 2.1/1.5"),
        ("id", "Ann/{}.jpg", "1.jpg"),
        ("id", "/data/Ann/{}", "1"),
        ("id", "scans\\Ann\\{}", "1"),
        ("file", "Ann/IM{}", "IM1"),
    ],
)
def test_an_id_that_is_no_path_is_shown_whole(header, pattern, shown):
    table = pd.DataFrame({header: map(pattern.format, range(3)), "y_true": [0, 1, 1], "y_pred": [0, 0, 1]})
    result = evalreport.evaluate_file(table, show_ids=True)
    assert result.mistakes.ids == (shown,)
    assert b"Ann" not in to_json(result)


def test_score_carries_the_columns_that_diagnosis_needs(tmp_path, faulty):
    torch = pytest.importorskip("torch")
    model = torch.nn.Linear(1, 2, bias=False)
    model.weight.data = torch.tensor([[-1.0], [1.0]])
    data = write(tmp_path / "d.csv", faulty.assign(x=faulty.y_pred - 0.5).drop(columns=["y_pred", "y_prob"]))
    options = {"by": ["auto", "age:65"], "where": "age>=20", "time": "scored_at", "mistakes": tmp_path / "m.csv"}
    result = evalreport.score(model, data, features="x", **options)
    assert list(map(str, result.weak_spots[0].conditions)) == ["device = tabletbrand", "region = Eastland"]
    assert (list(result.slices["age"]), len(result.timeline)) == (["<65", ">=65"], 12)
    assert list(pd.read_csv(tmp_path / "m.csv").device) == list(faulty.query("y_true != y_pred and age >= 20").device)


def test_typed_columns_keep_their_types_in_parquet_and_fit_a_spreadsheet(tmp_path, frame):
    table = frame.head(60).assign(
        is_urgent=True,
        picture=b"\xff\xfe" * 900,
        tags=[["a", "b"], ["c"]] * 30,
        zoned=frame.scored_at.dt.tz_localize("UTC"),
    )
    path = write(tmp_path / "p.parquet", table)
    for suffix in READERS:
        rows = np.array(evalreport.evaluate_file(path, mistakes=tmp_path / f"m{suffix}").mistakes.rows) - 2
        listed = READERS[suffix](tmp_path / f"m{suffix}")
        assert list(listed.case_id) == list(table.case_id[rows])
    assert len(rows)
    pd.testing.assert_frame_equal(listed[table.columns], pd.read_parquet(path).iloc[rows].reset_index(drop=True))
    assert set(pd.read_csv(tmp_path / "m.csv").tags) <= {'["a", "b"]', '["c"]'}
