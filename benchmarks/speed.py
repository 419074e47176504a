"""evalreport beside what people would use instead: speed.py [script] [api] [folder] [peers] [batch] [scoring].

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
from measure import (
    EVALREPORT,
    HERE,
    QUIET,
    WORK,
    alternating,
    input_file,
    input_folder,
    peak_megabytes,
    peer_python,
    prepare,
    timed,
)
from sklearn import metrics

import evalreport
from evalreport.sources.limits import MOST_ROWS

BASELINE = [sys.executable, HERE / "baseline.py"]
REPEATS = 3
# Rows, classes, the format, and the targets for the ratio and for the share of the memory.
SHAPES = [
    (2500, 5, ".xlsx", 2.5, 1),
    (120_000, 8, ".xlsx", 5, 1),
    (900_000, 12, ".csv", 6, 1 / 2),
    (60_000, 800, ".parquet", 15, 1 / 4),
    (10_000_000, 4, ".parquet", 8, 1 / 3),
]


def row(name, ours, theirs, target, memory=""):
    print(f"| {name} | {ours:.2f} s | {theirs:.1f} s | {theirs / ours:.1f}x | {target}x | {memory} |", flush=True)


def beside_the_script(rows, classes, suffix, target, memory_target):
    path = input_file(rows, classes, suffix)
    command = [EVALREPORT, path, "-o", WORK / "ours.pdf"]
    our_peak = peak_megabytes(command)
    their_peaks = []

    def theirs():
        # The script leaves a core idle, so it is watched as it is timed.
        their_peaks.append(peak_megabytes([*BASELINE, path, WORK / "theirs.pdf"]))

    times = alternating(command, theirs, REPEATS)
    their_peak = np.median(their_peaks)
    memory = f"{our_peak:,.0f} / {their_peak:,.0f} MB = {our_peak / their_peak:.2f} (target {memory_target:.2f})"
    row(f"{rows:,} x {classes:,}, {suffix[1:]}: the script", *times, target, memory)


def script():
    for shape in SHAPES:
        beside_the_script(*shape)


def folder():
    """The most rows that are taken, and a tenth of them. No script is run beside them."""
    for rows in (MOST_ROWS // 10, MOST_ROWS):
        command = [EVALREPORT, input_folder(rows, 2), "-o", WORK / "ours.pdf"]
        peak = peak_megabytes(command)
        memory = f"{peak:,.0f} MB, or {peak * 1e6 / rows:.0f} bytes a row"
        print(f"| {rows:,} x 2, a folder of Parquet parts | {timed(command):.1f} s | | | | {memory} |", flush=True)


def peers():
    for tool, rows, classes, form, target in [
        ("evidently", 2000, 5, "html", 4),
        ("evidently", 100_000, 10, "html", 10),
        ("omnibin", 2000, 2, "pdf", 10),
    ]:
        python = peer_python(tool, "pandas<3", "openpyxl", "tqdm")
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


def beside_one_auc():
    table = predictions(1_000_000, 2)
    truth, scores = table.iloc[:, 1].to_numpy(), table.iloc[:, 4].to_numpy()
    np.savez(WORK / "one-auc.npz", truth=truth, scores=scores)
    peer = [peer_python("rapidstats", "numpy", "pyarrow"), HERE / "rapidstats_peer.py", WORK / "one-auc.npz"]
    turns = []
    for _ in range(9):
        our_time = timed(partial(evalreport.evaluate, truth, scores=scores))
        turns.append((our_time, float(subprocess.check_output(peer))))
    ours, theirs = np.median(turns, axis=0)
    name = "`evaluate`, 1,000,000 x 2: rapidstats' one AUC"
    print(f"| {name} | {ours:.2f} s | {theirs:.3f} s | {ours / theirs:.1f}x as long | at most 6x | |", flush=True)


def api():
    table = predictions(1_000_000, 10)
    arrays = table.iloc[:, 1].to_numpy(), table.iloc[:, 2].to_numpy(), np.ascontiguousarray(table.iloc[:, 3:])
    times = alternating(partial(evalreport.evaluate, *arrays), partial(point_values, *arrays), REPEATS)
    row("`evaluate`, 1,000,000 x 10: scikit-learn's point values", *times, 10)
    beside_one_auc()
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
    parts = {part.__name__: part for part in (script, api, folder, peers, batch, scoring)}
    print("| input: the other side | ours | theirs | ratio | target | peak memory |\n|---|--:|--:|--:|--:|--:|")
    for name in sys.argv[1:] or parts:
        parts[name]()
