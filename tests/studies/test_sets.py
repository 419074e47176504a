"""Several test sets, the data that is tuned on, and what the files on a command line are to each other."""

import numpy as np
import pandas as pd
import pytest
from helpers import SAMPLES, Known, command, findings, pdf_text, write
from pytest import approx
from sklearn import metrics

import evalreport
from evalreport import InputError, evaluate, evaluate_file
from evalreport.report.documents import report_of

STUDY = SAMPLES / "study"


def banner(document):
    return report_of(document).summary.verdict


def auc(table):
    return metrics.roc_auc_score(table.y_true, table.y_score)


def test_the_paper_in_one_command(tmp_path):
    files = [STUDY / "internal.xlsx", STUDY / "external.xlsx"]
    flags = ["--sets", "files", "--threshold", "sensitivity=0.9", "--group", "patient", "--aggregate", "max"]
    command(*files, *flags, "--tune-on", STUDY / "val.xlsx", "-o", "paper.pdf", "-o", "paper.json", cwd=tmp_path)

    def patients(name):
        images = pd.read_excel(STUDY / f"{name}.xlsx", engine="openpyxl")
        return images.groupby("patient")[["actual_disease", "probability"]].max()

    ill = patients("val").query("actual_disease == 1").probability.sort_values(ascending=False)
    threshold = ill.iloc[int(np.ceil(0.9 * len(ill))) - 1]
    study = evalreport.load(tmp_path / "paper.json")
    first_page = " ".join(pdf_text(tmp_path / "paper.pdf", "-l", "1").split())
    for name, result in study.sets.items():
        ill = patients(name).query("actual_disease == 1").probability
        assert result.threshold.value == threshold
        assert f"finds {(ill >= threshold).sum()} of {len(ill)} disease patients" in first_page
    assert "was chosen on val.xlsx (200 patients) for a sensitivity of at least 90%" in first_page
    assert not hasattr(study, "metrics")


def test_each_set_has_its_own_checks_and_its_own_rows_left_out(one_model):
    table = one_model.astype({"y_true": float})
    table.loc[table[table.cohort == "external"].index[:3], "y_true"] = np.nan
    table.loc[table[table.cohort == "val"].index[:2], "image"] = "twice.png"
    study = evaluate_file(table, sets="cohort")
    assert {name: result.input.excluded_rows for name, result in study.sets.items()} == {
        "val": 0,
        "internal": 0,
        "external": 3,
    }
    assert ["duplicate-ids" in findings(result) for result in study.sets.values()] == [True, False, False]


def test_a_change_is_from_the_first_test_set_and_unpaired(one_model, cohort):
    study = evaluate_file(one_model, sets="cohort", tune_on="val", threshold="youden")
    assert study.roles == {"val": "tuning", "internal": "test", "external": "test"}
    assert [result.threshold.optimistic for result in study.sets.values()] == [True, False, False]
    change = study.changes["external"][""]["roc_auc"]
    assert change.value == approx(auc(cohort("external")) - auc(cohort("internal")))
    widths = [study.sets[name].metrics["roc_auc"] for name in study.test_sets]
    assert change.high - change.low > max(metric.high - metric.low for metric in widths)


def test_requirements_bind_every_test_set_and_no_other(tmp_path):
    right = {"train": 60, "internal": 990, "external": 800}
    table = pd.concat(
        pd.DataFrame({"split": name, "y_true": np.arange(1000) % 2}).assign(
            y_pred=lambda rows, count=count: np.where(rows.index < count, rows.y_true, 1 - rows.y_true)
        )
        for name, count in right.items()
    )
    met = evaluate_file(table, sets="split", require="accuracy>=0.7")
    assert met.passed and met.roles["train"] == "training" and not met.sets["train"].gates
    assert (banner(met).tone, banner(met).status) == ("good", "Good enough in every test set")
    assert "Clearly lower in external than in internal" in banner(met).text
    assert banner(evaluate_file(table, sets="split", require="accuracy>=0.79")).tone == "caution"

    done = command(write(tmp_path / "t.csv", table), "--sets", "split", "--require", "accuracy>=0.9", status=3)
    assert done.stderr.startswith("external: ") and "Falls short in external" in done.stdout
    met.save(tmp_path / "met.json")
    again = evalreport.load(tmp_path / "met.json", require="accuracy>=0.9")
    assert [result.passed for result in again.sets.values()] == [True, True, False]


def test_each_set_is_held_to_its_namesake_in_a_baseline(tmp_path, one_model):
    evaluate_file(one_model, sets="cohort").save(tmp_path / "before.json")
    worse = one_model.assign(y_score=np.where(one_model.cohort == "external", 1 - one_model.y_score, one_model.y_score))
    study = evaluate_file(worse, sets="cohort", baseline=tmp_path / "before.json", max_drop="roc_auc:0.01")
    assert [result.passed for result in study.sets.values()] == [True, True, False]


def test_files_may_have_other_headers_and_another_order_of_classes(tmp_path):
    first = write(tmp_path / "a.csv", {"actual": ["cat", "dog"], "cat": [0.9, 0.2], "dog": [0.1, 0.8]})
    second = write(tmp_path / "b.csv", {"y_true": ["cat", "dog"], "p_dog": [0.3, 0.6], "p_cat": [0.7, 0.4]})
    study = evaluate_file(first, second, sets="files")
    assert [(result.classes, result.metrics["accuracy"].value) for result in study.sets.values()] == [
        (("cat", "dog"), 1)
    ] * 2


def test_arrays_have_sets_too(one_model, cohort):
    study = evaluate(one_model.y_true, scores=one_model.y_score, sets=one_model.cohort, tune_on="val", calibrate=True)
    assert study.sets["external"].metrics["roc_auc"].value == approx(auc(cohort("external")))


@pytest.mark.parametrize("where", [[], ["split=test"]])
def test_a_tuning_set_is_found_whatever_is_filtered(one_model, cohort, tmp_path, where):
    table = one_model.assign(split=one_model.cohort.map({"val": "val", "internal": "test", "external": "train"}))
    result = evaluate_file(table.drop(columns="cohort"), tune_on="val", threshold="youden", where=where)
    from_file = evaluate_file(cohort("internal"), tune_on=write(tmp_path / "v.csv", cohort("val")), threshold="youden")
    assert (result.threshold.value, result.metrics) == (from_file.threshold.value, from_file.metrics)


def test_any_other_filter_applies_to_the_tuning_data(one_model):
    options = {"sets": "cohort", "tune_on": "val", "threshold": "f1"}
    filtered = evaluate_file(one_model, where=["sex=F", "cohort=internal"], **options).sets["internal"]
    expected = evaluate_file(one_model[one_model.sex == "F"], **options).sets["internal"]
    assert filtered.threshold == expected.threshold


def test_a_tuning_set_that_is_not_there_or_is_all_there_is(one_model):
    with pytest.raises(InputError, match=r"no such file or set.*'internal'"):
        evaluate_file(one_model, sets="cohort", tune_on="dev", threshold="youden")
    with pytest.raises(InputError, match="No test set is left"):
        evaluate_file(one_model, sets="cohort", where="cohort=val", tune_on="val", threshold="youden")


def test_a_toml_file_names_a_tuning_file_or_a_set(tmp_path, one_model, cohort):
    write(tmp_path / "val.csv", cohort("val"))
    values = []
    for tune_on in ("val", "val.csv"):
        config = write(tmp_path / "c.toml", f'sets = "cohort"\nthreshold = "youden"\ntune-on = "{tune_on}"')
        values.append(evaluate_file(one_model, config=config).sets["external"].threshold.value)
    assert values[0] == values[1]


def test_what_was_tuned_or_trained_on_must_be_other_cases(tmp_path, cohort):
    test, val = cohort("internal"), cohort("val")

    def caveat(tuning, evaluated=test, **options):
        return evaluate_file(evaluated, tune_on=write(tmp_path / "v.csv", tuning), threshold="f1", **options).caveat

    assert caveat(val, group="patient") is None
    assert caveat(val.assign(patient=val.patient.replace("val-0", "internal-0")), group="patient") == "groups-leak"
    assert caveat(pd.concat([val, test[:1]]), group="none") == "shared-cases"
    bare = ["y_true", "y_score"]
    assert caveat(test[bare], test[bare]) == "shared-cases"

    def numbered(table, name, codes):
        return table[bare].assign(**{name: codes})

    assert caveat(numbered(val, "id", val.index), numbered(test, "id", test.index)) is None
    own_numbers = [numbered(table, "patient", table.patient.factorize()[0]) for table in (val, test)]
    assert caveat(*own_numbers, group="patient") is None
    assert caveat(own_numbers[1][:80], own_numbers[1], group="patient") == "groups-leak"

    table = pd.concat([test.assign(split="test"), pd.concat([val, test[:5]]).assign(split="train")])
    assert evaluate_file(table, sets="split", group="patient").sets["test"].caveat == "groups-leak"


def test_each_model_is_tuned_on_its_own_scores(tmp_path, study):
    table = study[study.seed == 0].drop(columns="seed")
    test, val = (write(tmp_path / f"{name}.csv", table[table.cohort == name]) for name in ("internal", "val"))
    comparison = evalreport.compare(test, tune_on=val, threshold="youden")
    for model, result in comparison.models.items():
        alone = evaluate_file(test, scores=f"prob_{model}", tune_on=val, threshold="youden")
        assert result.threshold == alone.threshold
    lacking = write(tmp_path / "two.csv", table[table.cohort == "val"].drop(columns="prob_weak"))
    with pytest.raises(InputError, match="nothing for weak"):
        evalreport.compare(test, tune_on=lacking, threshold="youden")


def test_several_files_are_joined_only_where_they_say_so(tmp_path, cohort):
    halves = cohort("internal"), cohort("external")

    def files(*names):
        return [write(tmp_path / f"{name}.csv", half) for name, half in zip(names, halves, strict=True)]

    pooled = evaluate_file(*files("a", "b"), pool=True)
    assert pooled.metrics["roc_auc"].value == approx(auc(pd.concat(halves)))
    assert evaluate_file(*files("preds_rank0", "preds_rank1")).metrics == pooled.metrics
    assert list(evaluate_file(*files("oof_fold0", "oof_fold1")).folds.parts) == ["oof_fold0", "oof_fold1"]
    for names in (("a", "b"), ("val_fold0", "test_fold1"), ("new_part0", "old_part1")):
        with pytest.raises(InputError, match=r"(?s)--sets files.*--folds files.*--pool.*compare"):
            evaluate_file(*files(*names))


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_kind_of_study_renders_with_figures_of_its_own(tmp_path, study, lang):
    options = {"sets": "cohort", "runs": "seed", "folds": "part", "weight": "w", "group": "patient", "lang": lang}
    options |= {"aggregate": "mean", "tune_on": "val", "calibrate": True}
    documents = [
        evalreport.compare(study, threshold="cost=5:1", **options),
        evaluate_file(study, scores="prob_strong", threshold="top=20", **options),
    ]
    for document in documents:
        report = report_of(document)
        names = [figure.name for figure in report.figures()]
        keys = [section.key for section in report.sections]
        assert len(set(names)) == len(names) and len(set(keys)) == len(keys)
        assert {"set-curves", "set-changes", "set2-folds", "set2-runs", "set2-levels", "set2-recalibration"} <= set(
            keys
        )
    assert "set2-gains" in names


@pytest.mark.parametrize("outputs", ["labels", "scores", "raw"])
def test_studies_of_other_tasks_render(tmp_path, outputs):
    known = Known(["a", "b"] if outputs == "raw" else ["a", "b", "c"], rows=240)
    row = np.arange(240)
    given = {
        "labels": {"prediction": known.predicted_names},
        "scores": {"scores": known.scores, "classes": known.names},
        "raw": {"scores": 9 * known.logits[:, 1], "positive": "b", "score_type": "raw"},
    }
    method = "vote" if outputs == "labels" else "mean"
    study = evaluate(known.true_names, **given[outputs], sets=row % 2, folds=row % 3, group=row, aggregate=method)
    study.save(*(tmp_path / f"study.{ending}" for ending in ("html", "xlsx", "docx", "md", "csv")))
    assert "Change from the first test set" in (tmp_path / "study.html").read_text(encoding="utf-8")
