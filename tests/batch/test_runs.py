import json

import openpyxl
import pytest
from helpers import command, pdf_text, write

import evalreport
from evalreport import UsageError


def activities(runs):
    return {name: run.activity for name, run in runs.items()}


def test_the_command_on_files_folders_and_globs(tmp_path, drop):
    for name in ("a.csv", "sub/a.xlsx", "sub/~$a.xlsx", "notes.md"):
        drop(name)
    (
        drop("../more/b #1.parquet"),
        drop("../index.csv"),
        drop("bad.csv", "y_true,y_pred\n0,<i>\n1,1\n0,0\n1,0\n0,0\n1,1\n"),
    )
    done = command("batch", "in", "mo*/*.parquet", "index.csv", "--out-dir", "out", cwd=tmp_path, status=1)
    out = tmp_path / "out"
    assert {path.relative_to(out).as_posix() for path in out.rglob("*.pdf")} == {
        "a.pdf",
        "sub/a.pdf",
        "more/b #1.pdf",
        "index.csv.pdf",
    }
    assert "Confusion matrix" in pdf_text(out / "sub" / "a.pdf")
    assert "bad: bad.csv: cell B2" in done.stderr and "[5/5]" in done.stdout
    index = (out / "index.html").read_text(encoding="utf-8")
    assert 'href="./more/b%20%231.pdf"' in index and "cell B2" in index
    assert json.loads((out / "summary.json").read_text())["status"] == 1
    assert openpyxl.load_workbook(out / "summary.xlsx").active["G2"].value == pytest.approx(
        evalreport.load(out / "a.json").metrics["accuracy"].value
    )


def test_two_inputs_never_share_an_output(tmp_path, drop, batch):
    first = drop("a/p.csv")
    assert set(batch(first)[1]) == {"p"}
    _, runs = batch(drop("b/p.csv", seed=1), drop("b/p.xlsx", seed=2))
    assert activities(runs) == {"p": "earlier", "p.csv": "evaluated", "p.xlsx": "evaluated"}
    assert batch(first)[1]["p"].activity == "unchanged"


def test_what_is_skipped(tmp_path, drop, batch):
    drop("a.csv"), drop("b.csv")
    batch()
    drop("a.csv", hours_old=0.5)
    assert set(activities(batch()[1]).values()) == {"unchanged"}
    drop("a.csv", seed=1)
    assert activities(batch()[1]) == {"a": "evaluated", "b": "unchanged"}
    (tmp_path / "out" / "b.json").unlink()
    assert activities(batch()[1]) == {"a": "unchanged", "b": "evaluated"}
    for options in ({"force": True}, {"level": 0.9}):
        assert set(activities(batch(**options)[1]).values()) == {"evaluated"}
    assert [len(list((tmp_path / "out" / "_history" / name).iterdir())) for name in "ab"] == [2, 1]


def test_a_failed_gate_counts_also_when_skipped(tmp_path, drop):
    drop("a.csv")
    for activity in ("this run", "unchanged"):
        done = command(
            "batch", "in", "--out-dir", "out", "--format", "json", "--require", "accuracy>=0.99", cwd=tmp_path, status=3
        )
        assert activity in done.stdout.splitlines()[0] and "a: Requirement not met" in done.stderr


def test_an_older_report_is_not_passed_off_as_current(tmp_path, drop, batch):
    drop("a.csv")
    batch()
    drop("a.csv", "broken")
    status, runs = batch()
    assert (status, runs["a"].result, runs["a"].outputs, runs["a"].outdated) == (1, None, (), ("a.outdated.json",))
    assert not (tmp_path / "out" / "a.json").exists()
    drop("a.csv")
    assert batch()[0] == 0
    assert [path.name for path in (tmp_path / "out").glob("a.*")] == ["a.json"]


def test_an_input_that_matches_nothing_is_a_failure(tmp_path, batch):
    assert batch(tmp_path / "gone.csv")[0] == batch(tmp_path / "*.csv")[0] == 1


def test_models_in_a_config_file(tmp_path, drop, batch):
    drop("cats-01.csv", hours_old=30), drop("dogs.csv", "gold,answer\na,a\nb,a\n"), drop("stale.csv", hours_old=99)
    models = {"cats": "cats-*.csv", "stale": "stale.csv", "dead": "dead-*.csv", "dogs": "dogs.csv"}
    text = 'max_age = "2d"\nrequire = ["accuracy>=0.4"]\n' + "".join(
        f'[models.{name}]\ninput = "in/{glob}"\n' for name, glob in models.items()
    )
    config = write(
        tmp_path / "nightly.toml", text + 'truth = "gold"\nprediction = "answer"\nrequire = ["accuracy>=0.9"]\n'
    )
    batch(config=config)
    drop("cats-02.csv", seed=1)
    status, runs = batch(config=config)
    assert (status, runs["cats"].result.input.file, runs["cats"].status) == (1, "cats-02.csv", "passed")
    assert [gate.passed for gate in runs["dogs"].result.gates] == [True, False]
    assert "99.0 hours old" in runs["stale"].error and "No file matches" in runs["dead"].error
    assert len(list((tmp_path / "out" / "_history" / "cats").iterdir())) == 2
    with pytest.raises(UsageError, match=r"\[models.dogs\]: unknown key 'truht'"):
        batch(config=write(config, text + 'truht = "gold"\n'))
