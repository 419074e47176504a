"""Each feature through the command and the API, on a small input and on one ten times as large.

The command writes a PDF and the API writes JSON, unless the feature is a format. So the command's times are what a
user waits, and the API's show how the work grows. Growth of more than twelve times is in bold, and makes the exit
status 1.
"""

import argparse
import os
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import feature_inputs as inputs
from measure import EVALREPORT, WORK, peak_megabytes, prepare

import evalreport
from evalreport.core.options import flag

GROWTH = 10
MOST_GROWTH = 12
ROWS = 40_000
FEWER_ROWS = 5000  # for what another library does slowly
# A short time is the least of several, since one slow call would pass for growth.
MOST_CALLS = 3
SECONDS_OF_CALLS = 0.6
OUT = WORK / "feature-outputs"
WHOLE_STUDY = {
    "sets": "cohort",
    "weight": "share",
    "aggregate": "max",
    "calibrate": True,
    "threshold": "cost=10:1",
    "tune_on": "val",
}


@dataclass(frozen=True)
class Feature:
    """An input, and what is asked of it."""

    name: str
    layout: Callable = inputs.plain
    options: dict = field(default_factory=dict)  # a layout among the values stands for its file
    ending: str = "parquet"
    output: str | None = None
    command: str = "report"
    second_layout: Callable | None = None
    rows: int = ROWS  # of the smaller input


FEATURES = [
    Feature("plain, from Parquet"),
    Feature("two classes", inputs.two_classes),
    Feature("labels alone", inputs.labels_alone),
    Feature("text labels", inputs.text_labels),
    Feature("from CSV", ending="csv"),
    Feature("from CSV with decimal commas", ending="txt"),
    Feature("from gzip", ending="csv.gz"),
    Feature("from xlsx", ending="xlsx", rows=FEWER_ROWS),
    Feature("from JSON", ending="json"),
    Feature("from JSON Lines", ending="jsonl"),
    Feature("from Feather", ending="feather"),
    Feature("from npz", ending="npz"),
    Feature("from a folder of parts", ending="parts"),
    Feature("from lists of scores in CSV", inputs.score_lists, ending="csv"),
    Feature("20 unused text columns, from CSV", inputs.unused_texts, ending="csv"),
    Feature("--truth-file", inputs.without_truth, {"truth_file": inputs.truth_alone}),
    Feature("--where", inputs.people, {"where": ["age>=40", "site!=site0"]}),
    Feature("--invalid wrong", inputs.free_answers, {"invalid": "wrong"}),
    Feature("--require, in slices", inputs.sites, {"require": ["accuracy.low>=0.5", "recall[*]>=0.5 in site"]}),
    Feature("--prevalence", inputs.two_classes, {"prevalence": 0.02}),
    Feature("--ordinal", options={"ordinal": True}),
    Feature("--verify", options={"verify": True}, rows=FEWER_ROWS),
    Feature("to PDF in Chinese", options={"lang": "zh"}, output="pdf"),
    Feature("to HTML", output="html"),
    Feature("to docx", output="docx"),
    Feature("to xlsx", output="xlsx"),
    Feature("to Markdown", output="md"),
    Feature("to CSV", output="csv"),
    Feature("--sets, 5", inputs.sites, {"sets": "site"}),
    Feature("--folds, 10", inputs.folds),
    Feature("--runs, 5", inputs.runs, {"runs": "seed"}),
    Feature("--weight", inputs.weighted, {"weight": "share"}),
    Feature("--group, 10 rows each", inputs.patients),
    Feature("--aggregate mean", inputs.patients, {"aggregate": "mean"}),
    Feature("--aggregate vote", inputs.patients, {"aggregate": "vote"}),
    Feature("--merge", options={"merge": "rare=4,5,6"}),
    Feature("--threshold youden", inputs.two_class_splits, {"threshold": "youden", "tune_on": "val"}),
    Feature("--calibrate", inputs.splits, {"calibrate": True, "tune_on": "val"}),
    Feature("a whole study", inputs.cohorts, WHOLE_STUDY),
    Feature("compare, 2 files", command="compare", second_layout=inputs.rival),
    Feature("compare, 4 models of two classes", inputs.models, command="compare"),
    Feature("compare, the same in folds and groups", inputs.models_in_folds, command="compare"),
    Feature("multi-label, 14 labels", inputs.several_labels),
    Feature("multi-label, tuned", inputs.label_splits, {"calibrate": True, "threshold": "f1", "tune_on": "val"}),
    Feature("multi-label, in groups and slices", inputs.labels_of_patients, {"by": "site"}),
    Feature("multi-label, 1,000 tags", inputs.tags),
    Feature("--intervals textbook", options={"intervals": "textbook"}, rows=1000),
    Feature("--by, 200 slices", inputs.clinics, {"by": "clinic"}),
    Feature("--by, crossed and cut", inputs.people, {"by": ["site+sex", "age:50,65"]}),
    Feature("--time, 2 years", inputs.dated, {"time": "scored_on"}),
    Feature("--mistakes, to CSV", options={"mistakes": OUT / "mistakes.csv"}),
    Feature("--mistakes, to xlsx", options={"mistakes": OUT / "mistakes.xlsx"}, rows=FEWER_ROWS),
    Feature("weak spots, 20 columns", inputs.weak_spot, {"by": "auto"}),
    Feature("batch, 2 and 20 files", ending="files", command="batch", rows=2 * inputs.BATCH_FILE_ROWS),
]


def command_line(feature, paths):
    words = [EVALREPORT, feature.command, *paths]
    if feature.command == "batch":
        words += ["--out-dir", OUT]
    else:
        words += ["-o", OUT / f"report.{feature.output or 'pdf'}"]
    for name, value in feature.options.items():
        if value is True:
            words.append(flag(name))
        elif isinstance(value, list):
            words += [f"{flag(name)}={entry}" for entry in value]
        else:
            words.append(f"{flag(name)}={value}")
    return words


def call_api(feature, paths):
    if feature.command == "batch":
        evalreport.run_batch(*paths, out_dir=OUT, format="json")
        return
    evaluate = {"report": evalreport.evaluate_file, "compare": evalreport.compare}[feature.command]
    evaluate(*paths, **feature.options).save(OUT / f"report.{feature.output or 'json'}")


def time_of_children():
    """The processor time of the processes that this one has waited for."""
    times = os.times()
    return times.children_user + times.children_system


def processor_time():
    return time.process_time() + time_of_children()


def api_seconds(feature, paths, clock):
    seconds = []
    while len(seconds) < MOST_CALLS and sum(seconds) < SECONDS_OF_CALLS:
        shutil.rmtree(OUT, ignore_errors=True)
        start = clock()
        call_api(feature, paths)
        seconds.append(clock() - start)
    return min(seconds)


def measured(feature, rows, command_clock, api_clock):
    """The command's seconds, the API's seconds and the command's peak megabytes."""
    layouts = filter(None, [feature.layout, feature.second_layout])
    paths = [inputs.input_path(layout, feature.ending, rows) for layout in layouts]
    side_layouts = {name: value for name, value in feature.options.items() if callable(value)}
    side_files = {name: inputs.input_path(layout, feature.ending, rows) for name, layout in side_layouts.items()}
    feature = replace(feature, options=feature.options | side_files)
    shutil.rmtree(OUT, ignore_errors=True)
    start = command_clock()
    megabytes = peak_megabytes(command_line(feature, paths))
    command_seconds = command_clock() - start
    return command_seconds, api_seconds(feature, paths, api_clock), megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the features whose names hold one of these")
    parser.add_argument("--busy", action="store_true", help="give processor time, for a machine that has other work")
    arguments = parser.parse_args()
    clocks = time.perf_counter, time.perf_counter
    if arguments.busy:
        clocks = time_of_children, processor_time  # watching a command's memory is no part of its time
    prepare()
    evalreport.evaluate([0, 1], [0, 1], verify=True).save(OUT / "imports.pdf")

    print("| feature | rows | command, s | API, s | peak memory, MB |\n|---|--:|--:|--:|--:|")
    grows_too_fast = False
    for feature in FEATURES:
        if arguments.words and not any(word in feature.name for word in arguments.words):
            continue
        on_small = measured(feature, feature.rows, *clocks)
        on_large = measured(feature, feature.rows * GROWTH, *clocks)
        cells = [feature.name, f"{feature.rows:,} → {feature.rows * GROWTH:,}"]
        for small, large, style in zip(on_small, on_large, (".1f", ".2f", ",.0f"), strict=True):
            cell = f"{small:{style}} → {large:{style}}"
            if large > MOST_GROWTH * small:
                cell = f"**{cell}**"
                grows_too_fast = True
            cells.append(cell)
        print(f"| {' | '.join(cells)} |", flush=True)
    sys.exit(int(grows_too_fast))


if __name__ == "__main__":
    main()
