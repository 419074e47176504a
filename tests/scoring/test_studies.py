"""The report's own flags work in `score`, and give what they give on the written table."""

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import write
from torch import nn

import evalreport
from evalreport.results.storage import results_in

ROWS = 240
CLASSES = ["well", "sick"]


@pytest.fixture
def model():
    linear = nn.Linear(1, 2, bias=False)
    linear.weight.data = torch.tensor([[0.0], [2.0]])
    return linear


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    person = np.arange(ROWS) // 2
    is_sick = person % 3 == 0
    return pd.DataFrame(
        {
            "x": rng.normal(is_sick - 0.5),
            "label": np.array(CLASSES)[is_sick.astype(int)],
            "person": [f"p{number}" for number in person],
            "site": np.where(person % 2, "north", "south"),
            "third": person // 40,
            "share": rng.uniform(1, 3, ROWS),
        }
    )


def figures(document):
    results = results_in(document)
    return [(result.input.rows, result.metrics, result.slices, result.folds, result.passed) for result in results]


@pytest.mark.parametrize(
    "options",
    [
        {"sets": "site"},
        {"folds": "third"},
        {"weight": "share"},
        {"group": "person", "aggregate": "mean"},
        {"threshold": "youden"},
        {"require": "recall>=0.5 in site"},
        {"sets": "site", "tune_on": "north", "calibrate": True},
    ],
    ids=lambda options: "+".join(options),
)
def test_flags_of_a_study(tmp_path, model, patients, options):
    data, table = write(tmp_path / "d.csv", patients), tmp_path / "p.csv"
    document = evalreport.score(model, data, features="x", classes=CLASSES, predictions=table, **options)
    assert figures(document) == figures(evalreport.evaluate_file(table, **options))
    assert figures(document) != figures(evalreport.evaluate_file(table))
    assert all(result.model.name == "Linear" for result in results_in(document))
    assert document.presentation.rename == {"0well": "well", "1sick": "sick"}


def test_tuning_on_the_predictions_of_an_earlier_run(tmp_path, model, patients):
    about_the_data = {"features": "x", "truth": "label", "classes": CLASSES}
    tuning = {"threshold": "sensitivity=0.9", "tune_on": tmp_path / "val.csv"}
    evalreport.score(
        model, write(tmp_path / "a.csv", patients[:120]), predictions=tmp_path / "val.csv", **about_the_data
    )
    data = write(tmp_path / "b.csv", patients[120:].assign(id=range(1000, 1120)))
    result = evalreport.score(model, data, predictions=tmp_path / "p.csv", **about_the_data, **tuning)
    assert figures(result) == figures(evalreport.evaluate_file(tmp_path / "p.csv", **tuning))
    assert result.threshold.tuned_on == "val.csv"


def test_merged_classes_keep_the_others_plain_names(photos):
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 3))
    result = evalreport.score(model, photos, preprocess="stretch:8", merge="pet=cat,dog")
    assert (result.classes, result.presentation.rename) == (("0bird", "pet"), {"0bird": "bird"})


def test_columns_that_speak_for_themselves(tmp_path, model, patients):
    data = write(tmp_path / "d.csv", patients.rename(columns={"third": "fold", "share": "sample_weight"}))
    options = {"features": "x", "classes": CLASSES, "predictions": tmp_path / "p.csv"}
    with pytest.raises(evalreport.InputError, match="--weight sample_weight"):
        evalreport.score(model, data, **options)
    result = evalreport.score(model, data, weight="none", **options)
    assert result.folds is not None
    assert figures(result) == figures(evalreport.evaluate_file(tmp_path / "p.csv", weight="none"))


def in_splits(patients):
    return patients.assign(split=np.array(["train", "val", "test"])[patients.third], id=range(ROWS))


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({}, 80),
        ({"where": "split=test"}, 80),
        ({"where": "site=north"}, 40),
        ({"group": "person", "aggregate": "max"}, 40),
    ],
)
def test_tuning_on_a_split(tmp_path, model, patients, options, rows):
    options = {"threshold": "youden", "tune_on": "val", **options}
    data, table = write(tmp_path / "d.csv", in_splits(patients)), tmp_path / "p.csv"
    result = evalreport.score(model, data, features="x", classes=CLASSES, predictions=table, **options)
    later = evalreport.evaluate_file(table, **options)
    assert (result.input.rows, result.threshold.tuned_on) == (rows, "val")
    assert (figures(result), result.threshold) == (figures(later), later.threshold)
    assert set(pd.read_csv(table).split) == {"val", "test"}


def test_tuning_on_a_split_of_arrays(model, patients):
    table = in_splits(patients)
    arrays = {"x": table[["x"]].to_numpy(), "y": table.label.to_numpy(str), "split": table.split.to_numpy(str)}
    result = evalreport.score(model, arrays, classes=CLASSES, calibrate=True, tune_on="val")
    assert result.input.rows == 80
    assert result.before_calibration is not None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "mixes training rows with others"),
        ({"where": "third>0"}, "has several held-out sets"),
        ({"where": "split=test", "threshold": "youden", "tune_on": "dev"}, "no such set"),
    ],
)
def test_refusals_do_not_wait_for_the_run(tmp_path, model, patients, options, cause):
    model.register_forward_hook(lambda *_: pytest.fail("The model was run."))
    with pytest.raises(evalreport.InputError, match=cause):
        evalreport.score(model, write(tmp_path / "d.csv", in_splits(patients)), features="x", **options)


def test_held_out_sets_are_pooled_when_asked(tmp_path, model, patients):
    data = write(tmp_path / "d.csv", in_splits(patients))
    assert evalreport.score(model, data, features="x", classes=CLASSES, where="split!=train").input.rows == 160


def test_a_person_who_was_trained_on_is_found(tmp_path, model, patients):
    table = in_splits(patients)
    table.loc[0, "person"] = table.person.iloc[-1]
    options = {"features": "x", "classes": CLASSES, "where": "split=test", "group": "person"}
    result = evalreport.score(model, write(tmp_path / "d.csv", table), **options)
    assert [finding.count for finding in result.findings if finding.code == "groups-leak"] == [2]
