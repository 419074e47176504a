"""evalreport beside what people would use instead: speed.py [script] [peers] [api] [batch] [scoring].

With no argument it runs them all, and prints the tables of docs/performance.md.
"""

import shutil
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from make_predictions import predictions
from measure import EVALREPORT, HERE, QUIET, WORK, alternating, input_file, peak_megabytes, prepare, timed
from sklearn import metrics

import evalreport

BASELINE = [sys.executable, HERE / "baseline.py"]
REPEATS = 5


def row(name, ours, theirs, target, more=""):
    print(f"| {name} | {ours:.2f} s | {theirs:.1f} s | {theirs / ours:.1f}x | {target}x | {more}", flush=True)


def script():
    for rows, classes, suffix, target in [
        (2000, 5, ".xlsx", 2.5),
        (100_000, 10, ".xlsx", 5),
        (1_000_000, 10, ".csv", 5),
        (50_000, 1000, ".parquet", 15),
    ]:
        path = input_file(rows, classes, suffix)
        sides = [EVALREPORT, path, "-o", WORK / "ours.pdf"], [*BASELINE, path, WORK / "theirs.pdf"]
        memory = "{:,.0f} / {:,.0f} MB |".format(*map(peak_megabytes, sides))
        row(f"{rows:,} x {classes:,}, {suffix[1:]}: the script", *alternating(*sides, REPEATS), target, memory)


def peers():
    for tool, rows, classes, form, target in [
        ("evidently", 2000, 5, "html", 4),
        ("evidently", 100_000, 10, "html", 10),
        ("omnibin", 2000, 2, "pdf", 10),
    ]:
        python = WORK / tool / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", WORK / tool], check=True)
            subprocess.run(
                [python, "-m", "pip", "install", "--quiet", tool, "pandas<3", "openpyxl", "tqdm"], check=True
            )
        path, out = input_file(rows, classes, ".xlsx"), WORK / f"peer.{form}"
        theirs = partial(subprocess.run, [python, HERE / "peers.py", tool, path, out], cwd=WORK, check=True, **QUIET)
        row(f"{rows:,} x {classes}, xlsx: {tool}", *alternating([EVALREPORT, path, "-o", out], theirs, 3), target)


def point_values(truth, predicted, scores):
    """What scikit-learn has of our metrics, without intervals."""
    onehot = truth[:, None] == np.arange(scores.shape[1])
    for measure in (
        metrics.confusion_matrix,
        metrics.classification_report,
        metrics.balanced_accuracy_score,
        metrics.matthews_corrcoef,
        metrics.cohen_kappa_score,
    ):
        measure(truth, predicted)
    for average in (None, "micro"):
        metrics.roc_auc_score(onehot, scores, average=average)
        metrics.average_precision_score(onehot, scores, average=average)
    metrics.log_loss(truth, scores)
    metrics.top_k_accuracy_score(truth, scores)


def api():
    table = predictions(1_000_000, 10)
    arrays = table.iloc[:, 1].to_numpy(), table.iloc[:, 2].to_numpy(), np.ascontiguousarray(table.iloc[:, 3:])
    times = alternating(partial(evalreport.evaluate, *arrays), partial(point_values, *arrays), REPEATS)
    row("`evaluate`, 1,000,000 x 10: scikit-learn's point values", *times, 10)
    print(f"`--help`: {np.median([timed([EVALREPORT, '--help']) for _ in range(9)]):.2f} s (target 0.15 s)")


def batch():
    files = [input_file(2000, 5, ".xlsx", seed, WORK / "many") for seed in range(100)]
    command = [EVALREPORT, "batch", WORK / "many", "--out-dir", WORK / "reports"]

    def ours():
        shutil.rmtree(WORK / "reports", ignore_errors=True)
        timed(command)

    def theirs():
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(timed, ([*BASELINE, file, WORK / "reports" / f"theirs-{file.stem}.pdf"] for file in files)))

    first, baseline = alternating(ours, theirs, 1)
    row("`batch`, 100 files of 2,000 x 5: the script, two at a time", first, baseline, 4)
    row("`batch` again, with nothing changed: our own first run", timed(command), first, 20)


def scoring():
    subprocess.run([sys.executable, HERE / "scoring.py"], check=True)


if __name__ == "__main__":
    prepare()
    warnings.filterwarnings("ignore", "The y_prob values")  # float32 softmax is too coarse for log_loss's check
    parts = {part.__name__: part for part in (script, peers, api, batch, scoring)}
    print("| input: the other side | ours | theirs | ratio | target | peak memory |\n|---|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or parts:
        parts[name]()
