"""Test sets, folds and tuned thresholds in a batch."""

import pandas as pd
import pytest
from helpers import Known

import evalreport
from evalreport import UsageError


@pytest.fixture
def cohorts(drop, model):
    def cohorts(**accuracies):
        tables = [model(value, rows=200, cases=len(name)).assign(cohort=name) for name, value in accuracies.items()]
        drop("m.csv", pd.concat(tables))

    return cohorts


@pytest.fixture
def by_set(tmp_path, batch):
    def by_set(**options):
        options = {"out_dir": tmp_path / "out", "format": "json", "max_drop": "accuracy:0.02", **options}
        summary = evalreport.run_batch(tmp_path / "in", sets="cohort", **options)
        return {run.set: run for run in summary.runs}

    return by_set


def test_each_test_set_has_its_own_history(tmp_path, cohorts, by_set, records):
    cohorts(train=0.99, internal=0.95, far_away=0.8, abroad=0.7)
    assert {name: run.status for name, run in by_set().items()} == dict.fromkeys(
        ["internal", "far_away", "abroad"], "passed"
    )
    cohorts(train=0.5, internal=0.85, far_away=0.8, abroad=0.7)
    runs = by_set()
    assert [name for name, run in runs.items() if run.status != "passed"] == ["internal"]
    assert runs["internal"].result.gates[0].baseline == 0.95
    assert not evalreport.load(tmp_path / "out" / "m.json").passed
    assert sorted(record["set"] for record in records()) == sorted([*runs] * 2)
    assert {run.activity for run in by_set().values()} == {"unchanged"}
    assert {run.status for run in by_set(accept="m").values()} == {"passed"}


def test_a_test_set_that_goes_missing_is_a_concern(cohorts, by_set):
    cohorts(internal=0.95, far=0.8, abroad=0.7)
    by_set()
    cohorts(internal=0.95, far=0.8)
    assert by_set()["internal"].concerns == ("fewer-sets",)
    assert by_set(accept="m")["internal"].concerns == ()


def test_folds_with_a_threshold_tuned_on_another_file(tmp_path, drop, batch, records):
    def table(seed):
        return Known(["no", "yes"], rows=200, seed=seed).frame(predicted=None, file=None)

    drop("m.csv", table(0).assign(part=list("abcd") * 50))
    options = {"folds": "part", "threshold": "youden", "positive": "yes"}
    for seed in (1, 2):
        status, runs = batch(tune_on=drop("tuning.csv", table(seed)), **options)
        assert (status, list(runs)) == (0, ["m"])
    first, second = (record["result"] for record in records())
    assert first["threshold"]["value"] != second["threshold"]["value"]
    assert [part["roc"] for part in second["folds"]["parts"].values()] == [None] * 4


@pytest.mark.parametrize(
    "option", [{"sets": "files"}, {"pool": True}, {"reference": "old"}, {"runs": "seed", "intervals": "textbook"}]
)
def test_options_without_a_meaning_here_are_refused(drop, batch, option):
    drop("m.csv")
    with pytest.raises(UsageError):
        batch(**option)
