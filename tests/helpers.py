"""Shared by the tests: a small known data set, and ways to run the product."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
from pytest import approx
from sklearn import metrics

from evalreport.writers.terminal import summary_text

ROOT = Path(__file__).parents[1]
SAMPLES = ROOT / "samples"
COMMAND = [sys.executable, "-m", "evalreport"]
ANIMALS = ["cat", "dog", "bird"]


def command(*arguments, status=0, **settings):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, **{"encoding": "utf-8", **settings})
    assert done.returncode == status, done.stderr
    assert "Traceback" not in str(done.stderr)
    return done


def pdf_text(path, *flags):
    return subprocess.run(["pdftotext", *flags, path, "-"], capture_output=True, check=True, encoding="utf-8").stdout


def softmax(logits):
    scores = np.exp(logits - logits.max(axis=1, keepdims=True))
    return scores / scores.sum(axis=1, keepdims=True)


class Known:
    """Predictions whose metrics scikit-learn gives, to be laid out in many ways."""

    def __init__(self, names=ANIMALS, rows=90, seed=0, skill=1.6):
        rng = np.random.default_rng(seed)
        self.names = list(names)
        self.truth = rng.permutation(np.arange(rows) % len(names))
        self.logits = rng.standard_normal((rows, len(names))) + skill * np.eye(len(names))[self.truth]
        self.scores = softmax(self.logits)
        self.predicted = self.scores.argmax(axis=1)
        self.confidence = self.scores.max(axis=1)
        self.true_names, self.predicted_names = (np.array(names)[each] for each in (self.truth, self.predicted))
        self.files = [f"img{row:04d}.jpg" for row in range(rows)]

    def columns(self, pattern="{name}", values=None):
        values = self.scores if values is None else values
        return {pattern.format(name=name, index=index): values[:, index] for index, name in enumerate(self.names)}

    def frame(self, **changes):
        base = {"file": self.files, "actual": self.true_names, "predicted": self.predicted_names, **self.columns()}
        return pd.DataFrame({name: values for name, values in (base | changes).items() if values is not None})

    def check(self, result, scores=True):
        assert result.input.rows == len(self.truth)
        assert result.metrics["accuracy"].value == approx(metrics.accuracy_score(self.truth, self.predicted))
        assert result.metrics["f1_macro"].value == approx(metrics.f1_score(self.truth, self.predicted, average="macro"))
        if not scores:
            assert result.metrics["roc_auc_macro"].value is None
            return
        onehot = np.eye(len(self.names))[self.truth]
        assert result.metrics["roc_auc_macro"].value == approx(metrics.roc_auc_score(onehot, self.scores))
        assert result.metrics["log_loss"].value == approx(metrics.log_loss(self.truth, self.scores), rel=1e-5)


def write(path, table, **settings):
    """A data frame, a dict of columns or ready text, in the format of the path's ending."""
    if isinstance(table, str):
        path.write_bytes(table.encode(settings.get("encoding", "utf-8")))
    else:
        method = {".xlsx": "to_excel", ".parquet": "to_parquet"}.get(path.suffix, "to_csv")
        getattr(pd.DataFrame(table), method)(path, **{"index": False, **settings})
    return path


def workbook(path, edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    book.save(path)
    return path


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy(object).tolist()]


def findings(result):
    return {finding.code: finding for finding in result.findings}


def summary_line(document):
    """The terminal's summary on one line, so that a sentence is found wherever it wraps."""
    return " ".join(summary_text(document).split())


def workbook_text(path):
    return " ".join(str(cell) for sheet in openpyxl.load_workbook(path) for row in sheet.values for cell in row)


def leaves(tree, path=()):
    """Each value in nested dicts and lists, by the keys that lead to it."""
    if isinstance(tree, list | tuple):
        tree = dict(enumerate(tree))
    if not isinstance(tree, dict):
        return {path: tree}
    return {place: leaf for key, branch in tree.items() for place, leaf in leaves(branch, (*path, key)).items()}


def site_columns(**counts_by_site):
    """Each site is (tp, fn, fp, tn)."""
    table = {"y_true": [], "y_pred": [], "site": []}
    for name, counts in counts_by_site.items():
        table["y_true"] += np.repeat([1, 1, 0, 0], counts).tolist()
        table["y_pred"] += np.repeat([1, 0, 1, 0], counts).tolist()
        table["site"] += [name] * sum(counts)
    return table
