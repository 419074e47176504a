"""What cannot be read safely is refused, with the cause and the way out."""

import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, Known, rows_of, workbook, write

from evalreport import InputError, evaluate_file

K = Known()
TWO = Known(["left", "right"], seed=1)
P = TWO.scores[:, 1]
NOISE = np.random.default_rng(3).random(90)
LABELS = {"y_true": K.truth, "y_pred": K.predicted}


def changed(values, row, value):
    return [value if index == row else each for index, each in enumerate(values)]


REFUSED = {
    "no rows": ("y_true,y_pred\n", r"p\.csv.*no data rows"),
    "nothing": ("", "no header"),
    "no header": ("0,0,0.2\n1,1,0.9\n1,0,0.4\n", "Add a header"),
    "one column": ("y_true y_pred\n0 1\n", "one column"),
    "no truth": (K.frame(actual=None), "--truth COL"),
    "a 0/1 feature is not the truth": (
        {"sex": TWO.truth, "predict": TWO.predicted, "p0": 1 - P, "p1": P},
        "--truth COL",
    ),
    "a feature called a class": (
        {"ticket_class": K.truth, "survived": TWO.truth, "prediction_label": TWO.predicted},
        "--truth COL",
    ),
    "no predictions": ({"y_true": K.truth, "age": 30}, "--prediction"),
    "two truths": ({**LABELS, "ground_truth": (K.truth + 1) % 3}, "y_true.*ground_truth.*--truth"),
    "a label beside the truth": ({**LABELS, "label": K.truth[::-1]}, "y_true.*label.*--truth"),
    "a label beside a target, with scores": (
        {"target": K.true_names, "label": K.true_names[::-1], **K.columns()},
        "--truth or --prediction",
    ),
    "a label beside a truth with a name": (
        {"label": K.truth, "actual_stage": K.truth[::-1], "pred": K.predicted},
        "--truth",
    ),
    "one name twice": ("y_true,y_pred,y_pred\n0,0,1\n1,1,1\n0,1,0\n", "--prediction"),
    "several models' labels": ({"y_true": K.truth, "pred_a": K.predicted, "pred_b": K.truth}, "compare"),
    "numbered models": ({"y_true": TWO.truth, "prob_model0": P, "prob_model1": NOISE}, "--scores.*compare"),
    "several models' scores": ({"y_true": TWO.truth, "score_rf": P, "score_svm": NOISE}, "--scores.*compare"),
    "several models' columns": (
        {"label": K.true_names, **K.columns("a_{name}"), **K.columns("b_{name}", K.scores[::-1])},
        "compare",
    ),
    "a blank score": (K.frame(dog=changed(K.scores[:, 1], 3, None)), r"cell E5 .*blank.*--skip-incomplete"),
    "text for a score": (K.frame(dog=changed(K.scores[:, 1], 3, "oops")), r"cell E5 .*'oops'"),
    "an infinite score": (K.frame(dog=changed(K.scores[:, 1], 3, np.inf)), r"cell E5 .*'inf'"),
    "a blank prediction": (K.frame(predicted=changed(K.predicted_names, 0, None)), "cell C2"),
    "text for a prediction": ({**LABELS, "y_pred": changed(K.predicted, 7, "failed")}, "cell B9.*'failed'"),
    "a total in the middle": ("actual,predicted\n" + "a,b\nb,b\n" * 4 + "Accuracy,0.5\na,a\n", "cell B10"),
    "R's missing truth": ({**LABELS, "y_true": changed(K.truth, 0, "NA")}, "cell A2.*'NA'.*--skip-incomplete"),
    "truth of minus one": ({**LABELS, "y_true": changed(K.truth, 0, -1)}, "cell A2.*'-1'"),
    "a label without a column": (K.frame(actual=changed(K.true_names, 4, "dgo")), "'dgo' in row 6.*no score column"),
    "one score out of range": (K.frame(cat=changed(K.scores[:, 0], 2, 57.0)), "cell D4.*57.*--score-type"),
    "one lone score out of range": ({"y_true": TWO.truth, "score": changed(P, 2, 57.0)}, "cell B4.*57"),
    "unnamed logits": ({"label": K.true_names, **K.columns(values=K.logits)}, "--score-type"),
    "positions not borne out": ({**LABELS, **K.columns(values=K.scores[:, ::-1])}, "--classes"),
    "positions that cannot be checked": ({"label": K.truth, **K.columns()}, "--classes"),
    "numbered columns that cannot be checked": ({"label": K.true_names, **K.columns("prob_{index}")}, "--classes"),
    "labels offset by one": ({"y_true": K.truth + 1, "y_pred": K.predicted}, "offset by one.*--classes"),
    "offset, with a class never predicted": (
        {"y_true": K.truth + 1, "y_pred": K.predicted.clip(0, 1)},
        "offset by one",
    ),
    "disjoint labels": ({"y_true": K.true_names, "y_pred": K.predicted}, "no label in common.*--classes"),
    "0 against -1": ({"y_true": TWO.truth, "y_pred": 2 * TWO.predicted - 1}, "negative class"),
    "whose score": ({"truth": TWO.true_names, "score": P}, "--positive"),
    "1 against 2": ({"y_true": TWO.truth + 1, "score": P}, "--positive"),
    "a score that fits no reading": ({"y_true": TWO.truth, "y_pred": TWO.predicted, "prob": NOISE}, "--score-type"),
    "a score that fits both": ({"y_true": TWO.truth, "y_pred": 0, "score": TWO.confidence}, "--score-type"),
    "one score for three classes": ({"y_true": K.truth, "score": NOISE}, "--score"),
    "regression": ({"actual": NOISE * 100, "predicted": NOISE[::-1] * 100}, "regression"),
    "regression on whole numbers": (
        {"actual": (NOISE * 9000).astype(int), "predicted": (NOISE * 9000).astype(int) + 7},
        "regression",
    ),
    "whole-number truth, continuous predictions": (
        {"actual": (NOISE * 50).astype(int), "predicted": NOISE * 50},
        "regression",
    ),
    "pairs with counts": ("y_true,y_pred,count\n0,0,80\n0,1,7\n1,0,4\n1,1,9\n", "table of counts"),
    "a confusion matrix": ("actual,cat,dog\ncat,40,3\ndog,5,52\n", "table of counts"),
    "training rows among others": ({**LABELS, "split": ["train", "test"] * 45}, "--where split=test.*--by split"),
    "a flag for training rows": ({**LABELS, "is_train": [True, False] * 45}, "--where is_train=False"),
    "epochs": (pd.concat([K.frame(epoch=1), K.frame(epoch=2)]), "--where epoch=2"),
    "epochs without ids": (pd.concat([pd.DataFrame({**LABELS, "epoch": n}) for n in (1, 2)]), "--where epoch=2"),
    "models one under another": (pd.concat([K.frame(model="a"), K.frame(model="b")]), "--where model=b"),
    "an unclosed quote": ('file,actual,predicted\na,cat,cat\nb,dog,"dog\nc,cat,dog\nd,dog,dog\n', "quote.*C3"),
    "an unclosed quote in the first cell": (
        'file,actual,predicted\na,cat,cat\n"b,dog,dog\nc,cat,dog\nd,dog,dog\n',
        "quote",
    ),
    "a comma in a name": ("file,actual,predicted\na,cat,cat\nb,1,dog,dog\nc,cat,dog\n", "line 3: 4 cells"),
    "unquoted decimal commas": ("y_true,y_pred,score\n0,0,0,25\n1,1,0,75\n1,0,0,4\n", "header has 3 cells"),
    "a log appended in another order": ("y_true,y_pred\na,b\ny_pred,y_true\nb,b\n", "row 3.*another order"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_tables(tmp_path, name):
    table, message = REFUSED[name]
    with pytest.raises(InputError, match=f"(?s){message}"):
        evaluate_file(write(tmp_path / "p.csv", table))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": "actaul"}, "Did you mean actual"),
        ({"by": "hospital"}, "--by names no column"),
        ({"positive": "cat"}, "two classes"),
        ({"threshold": 0.3}, "two classes"),
        ({"prevalence": 0.1}, "two classes"),
        ({"where": "actual=fish"}, "no row has actual=fish"),
        ({"classes": "cat,dog"}, "'bird'.*not in --classes"),
        ({"scores": "cat", "ordinal": True}, "cannot rank 3 classes"),
        ({"truth_from_folder": True}, "no folder"),
    ],
)
def test_options_that_do_not_fit_the_table(options, message):
    with pytest.raises(InputError, match=message):
        evaluate_file(K.frame(), **options)


def test_ordinal_refuses_the_alphabet():
    with pytest.raises(InputError, match="--classes"):
        evaluate_file(K.frame()[["actual", "predicted"]], ordinal=True)


def test_an_error_cell(tmp_path):
    with pytest.raises(InputError, match=r"sheet 'S'.*cell E5.*#DIV/0!"):
        evaluate_file(workbook(tmp_path / "p.xlsx", S=rows_of(K.frame(dog=changed(K.scores[:, 1], 3, "#DIV/0!")))))


def test_formulas_that_were_never_calculated(tmp_path):
    with pytest.raises(InputError, match=r"C2.*formula"):
        evaluate_file(workbook(tmp_path / "p.xlsx", S=rows_of(K.frame(predicted="=B2"))))
    K.check(evaluate_file(workbook(tmp_path / "p.xlsx", S=rows_of(K.frame(check="=B2=C2")))))


@pytest.mark.parametrize("suffix", [".xlsx", ".xls", ".ods", ".parquet"])
def test_a_file_that_is_not_what_its_name_says(tmp_path, suffix):
    with pytest.raises(InputError, match=rf"p\{suffix} is not a"):
        evaluate_file(write(tmp_path / f"p{suffix}", "y_true,y_pred\n0,1\n"))


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet"])
def test_a_file_cut_short(tmp_path, suffix):
    path = write(tmp_path / f"p{suffix}", K.frame())
    path.write_bytes(path.read_bytes()[:-700])
    with pytest.raises(InputError, match="is not a"):
        evaluate_file(path)


def refusal_under_a_memory_cap(path):
    resource = pytest.importorskip("resource")

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (800 * 2**20,) * 2)

    done = subprocess.run(
        [*COMMAND, path], capture_output=True, text=True, preexec_fn=cap if sys.platform == "linux" else None
    )
    assert done.returncode == 1, done.stderr
    return done.stderr


@pytest.mark.parametrize("cell", ["XFD1048576", "Z1048576", "XFD20000"])
def test_a_stray_cell_far_away(tmp_path, cell):
    path = workbook(tmp_path / "p.xlsx", lambda book: book["S"].__setitem__(cell, "x"), S=rows_of(K.frame()))
    assert cell in refusal_under_a_memory_cap(path)


def test_a_workbook_that_inflates_enormously(tmp_path):
    path = write(tmp_path / "p.xlsx", K.frame())
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive, archive.open("xl/strings.xml", "w") as part:
        for _ in range(150):
            part.write(b"a" * 2**20)
    assert "unzips to 150 MB" in refusal_under_a_memory_cap(path)


def test_ids_taken_for_labels(tmp_path):
    ids = [f"case{number}" for number in range(200_000)]
    assert "25,000 classes" in refusal_under_a_memory_cap(write(tmp_path / "p.csv", {"label": ids, "pred": ids}))


def test_as_many_classes_as_the_limit():
    truth = np.arange(50_000) % 25_000
    result = evaluate_file(pd.DataFrame({"y_true": truth, "y_pred": np.where(truth % 4, truth, 1)}))
    assert (len(result.classes), result.metrics["accuracy"].value) == (25_000, 0.75)
