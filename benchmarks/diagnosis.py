"""How well and how fast faults are found: diagnosis.py [PART]... [--files N].

With no part named it runs them all, and prints the tables of docs/diagnosis.md.
"""

import argparse
import json
import statistics
import subprocess
import time
from dataclasses import replace

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
from ceilings import among_independent_cases
from faults import KINDS, Draw, FieldDraw, Population
from make_predictions import predictions
from measure import EVALREPORT, HERE, QUIET, WORK, peer_python, prepare
from pyarrow import csv, parquet

from evalreport.analysis.diagnosis.bins import binned
from evalreport.analysis.diagnosis.search import LEAST_SURPRISE, column_penalty
from evalreport.analysis.diagnosis.targets import targets
from evalreport.analysis.diagnosis.timeline import timeline
from evalreport.analysis.diagnosis.weak_spots import weak_spots
from evalreport.analysis.evaluation import Evaluation

RISE = 0.3  # in the error rate inside a planted fault
WEEKS = 20
MANY = 40
RUNS = {10_000: 21, 100_000: 7, 1_000_000: 3}  # of the command, by rows
POPULATIONS = {
    "two classes": Population(),
    "5% positive": Population((0.95, 0.05), (0.03, 0.25)),
    "5 classes": Population((0.4, 0.25, 0.2, 0.1, 0.05), (0.05, 0.1, 0.2, 0.1, 0.3)),
    f"{MANY} classes": Population((1 / MANY,) * MANY, tuple(np.linspace(0.02, 0.3, MANY))),
    "1,000 groups": Population(group_size=10, group_spread=1.0),
    "50 groups": Population(group_size=200, group_spread=0.5),
    "400 groups, 4% of them nearly always wrong": Population(group_size=25, bad_groups=0.04),
    "log-normal weights": Population(weight_spread=0.7),
    "right cases thinned to a third, and weighted": Population(thinned=1 / 3),
}

# Each has its population, the number of faults in a file, and their rise.
STUDIED = {
    "two classes": (Population(), 1, RISE),
    "two classes, three faults in each file": (Population(), 3, RISE),
    "two classes, faults of 15 points": (Population(), 1, RISE / 2),
    "two classes, 100,000 rows": (Population(rows=100_000), 1, RISE),
} | {name: (population, 1, RISE) for name, population in POPULATIONS.items()}
ALSO_STUDIED = {
    "a good model, with 1 and 3% errors": (Population(error_rates=(0.01, 0.03)), 1, RISE),
    "a poor model, with 25 and 35% errors": (Population(error_rates=(0.25, 0.35)), 1, RISE),
    "3 classes, two faults of 20 points": (Population((0.5, 0.3, 0.2), (0.04, 0.08, 0.12)), 2, 0.2),
    "12 classes": (Population((0.3, 0.2, *(0.05,) * 10), tuple(np.linspace(0.04, 0.26, 12))), 1, RISE),
    "2,500 groups, with weights": (Population(group_size=4, group_spread=0.8, weight_spread=0.5), 1, RISE),
    "200 groups": (Population(group_size=50, group_spread=0.6), 1, RISE),
}
# No rule or constant of the search was chosen with these in view.
HELD_OUT = {
    "even classes, with 2 and 4% errors": (Population((0.5, 0.5), (0.02, 0.04)), 1, RISE),
    "a rarer class that is easier, 30 and 20% errors": (Population((0.75, 0.25), (0.3, 0.2)), 1, RISE),
    "4 classes, two faults of 20 points": (Population((0.4, 0.3, 0.2, 0.1), (0.1, 0.05, 0.09, 0.2)), 2, 0.2),
    "20 classes": (Population((0.25, 0.21, *(0.03,) * 18), tuple(np.linspace(0.05, 0.3, 20))), 1, RISE),
    "1,250 groups, with weights": (Population(group_size=8, group_spread=0.7, weight_spread=0.6), 1, RISE),
    "250 groups, 3 classes": (Population((0.5, 0.3, 0.2), (0.06, 0.1, 0.14), group_size=40, group_spread=0.7), 1, RISE),
}


def share(outcomes):
    return f"{100 * statistics.fmean(outcomes):.1f}%"


def spots_in(cases):
    return weak_spots(Evaluation(cases), cases.metadata.own_columns).spots


def oracle_finds(cases, fault):
    """Whether the planted rows themselves pass the test, at the level that the search must meet for their like."""
    features = cases.metadata.own_columns.features(fault.forms)
    penalty = column_penalty(len(cases.metadata.own_columns.columns), len(fault.forms))
    for name, form in fault.forms.items():
        penalties = binned(name, features[name]).runs.penalties
        penalty += penalties.max() if form == "band" else penalties.min()
    name = None if fault.of_class is None else str(fault.of_class)
    scope = next(target for target in targets(Evaluation(cases)) if target.class_name == name).scope()
    is_inside = fault.inside[cases.metadata.row_numbers[scope.rows]]
    return scope.outcomes.excess(is_inside).surprise - penalty - scope.target.penalty >= LEAST_SURPRISE


def faulty(population, rng, index, count=1, rise=RISE, generator=Draw):
    """A draw with faults in different columns, and those columns."""
    draw = generator(population, rng)
    planted = []
    for number in range(index * count, (index + 1) * count):
        of_class = population.scope(number, rng)
        planted.append(draw.plant(KINDS[number % len(KINDS)], rise, of_class, set().union(*planted)))
    return draw, planted


def trials(setting, generator, files, rng):
    """Which sound files raise an alarm, which faults are named and found by the oracle, and which files get more."""
    population, count, rise = setting
    tries = files if population.rows == Population.rows else files // 4
    alarms = [bool(spots_in(generator(population, rng).cases())) for _ in range(tries)]
    named, findable, further = [], [], []
    for index in range(tries):
        draw, planted = faulty(population, rng, index, count, rise, generator)
        cases = draw.cases()
        columns = [set(spot.columns) for spot in spots_in(cases)]
        named += [fault in columns for fault in planted]
        findable += [oracle_finds(cases, fault) for fault in draw.faults]
        further.append(len(columns) > count)
    return alarms, named, findable, further


def spots(files):
    headers = ["alarms on sound files", "faults named", "the oracle finds", "a further spot"]
    tables = ((STUDIED, Draw, 3100), (STUDIED | ALSO_STUDIED, FieldDraw, 3400), (HELD_OUT, FieldDraw, 3700))
    pooled = [[] for _ in headers]
    for settings, generator, first_seed in tables:
        print(f"| population | {' | '.join(headers)} |\n|---|{'--:|' * len(headers)}")
        for seed, (name, setting) in enumerate(settings.items(), first_seed):
            outcomes = trials(setting, generator, files, np.random.default_rng(seed))
            print(f"| {name} | {' | '.join(map(share, outcomes))} |", flush=True)
            for so_far, of_population in zip(pooled, outcomes, strict=True):
                so_far += of_population
        print()
    for header, outcomes in zip(headers, pooled, strict=True):
        print(f"Over all populations, {header}: {share(outcomes)} of {len(outcomes):,}")


def ceilings(files):
    population, _, rise = STUDIED["two classes, faults of 15 points"]
    for seed, (name, generator) in enumerate({"first": Draw, "second": FieldDraw}.items(), 4000):
        ceiling = among_independent_cases(population, rise, generator, np.random.default_rng(seed), 3 * files)
        print(f"Of the {name} generator's faults of 15 points, no method names more than {ceiling:.1%}.", flush=True)


def declines(population, rng, story):
    """Whether it is raised. Groups stay within a week, and the class mix drifts in all but the steady story."""
    draw = Draw(replace(population, columns=0), rng)
    days = np.arange(draw.rows) * 7 * WEEKS // draw.rows
    progress = days / days.max()
    if story != "steady":
        draw.draw_classes(2 * progress - 1)
    if story == "step":
        draw.chances += 0.08 * (progress > 0.75)
    elif story == "slope":
        draw.chances += 0.1 * progress
    elif story == "one class":
        draw.chances += 0.2 * ((progress > 0.75) & (draw.truth == 1))
    cases = draw.cases(days)
    return bool(timeline(Evaluation(cases), cases.metadata.dates).findings)


def decline(files):
    stories = ("steady", "mix alone", "step", "slope", "one class")
    print(f"| population | {' | '.join(stories)} |\n|---|{'--:|' * len(stories)}")
    for seed, (name, population) in enumerate(POPULATIONS.items(), 2200):
        rng = np.random.default_rng(seed)
        rates = [share([declines(population, rng, story) for _ in range(files)]) for story in stories]
        print(f"| {name} | {' | '.join(rates)} |", flush=True)


def sliceline(files):
    python = peer_python("sliceline", "sliceline[optimized]")
    rng = np.random.default_rng(2300)
    count = min(files, 36)
    draws = [faulty(Population(), rng, index) for index in range(count)]
    draws += [(Draw(Population(), rng), []) for _ in range(count)]
    ours, paths = [], []
    for index, (draw, _) in enumerate(draws):
        cases = draw.cases()
        start = time.process_time()
        columns = [spot.columns for spot in spots_in(cases)]
        ours.append({"seconds": time.process_time() - start, "slices": columns})
        paths.append(WORK / f"faults-{index}.npz")
        np.savez(
            paths[-1],
            values=np.column_stack([feature.values for feature in draw.features.values()]),
            is_number=[feature.kind == "number" for feature in draw.features.values()],
            is_wrong=cases.predicted != cases.truth,
        )
    printed = subprocess.run([python, HERE / "sliceline_peer.py", *paths], check=True, capture_output=True).stdout
    print("| | faults named | alarms on sound files | median time |\n|---|--:|--:|--:|")
    for name, runs in (("evalreport", ours), ("sliceline", list(map(json.loads, printed.splitlines())))):
        pairs = zip(draws[:count], runs[:count], strict=True)
        named = sum(planted[0] in map(set, run["slices"]) for (_, planted), run in pairs)
        alarms = sum(bool(run["slices"]) for run in runs[count:])
        seconds = statistics.median(run["seconds"] for run in runs)
        print(f"| {name} | {named} of {count} | {alarms} of {count} | {seconds:.3f} s |")


def wide_file(rows, suffix):
    """Five classes with scores, 50 unused columns, and more mistakes for one value of one column."""
    path = WORK / f"wide-{rows}{suffix}"
    if path.exists():
        return path
    draw = Draw(Population(rows=rows, columns=50), np.random.default_rng(0))
    table = predictions(rows, 5)
    is_wrong = table.iloc[:, 1] != table.iloc[:, 2]
    for name, feature in draw.features.items():
        table[name] = feature.values.round(3)
        if feature.names:
            table[name] = pd.Categorical.from_codes(feature.values.astype(int), feature.names).astype(str)
    table.loc[is_wrong & (draw.rng.random(rows) < 0.3), "c1"] = "v0"
    write = csv.write_csv if suffix == ".csv" else parquet.write_table
    write(pa.Table.from_pandas(table, preserve_index=False), path)
    return path


def processor_seconds(command):
    """Of all its threads and processes. Other work on the machine sways that less than the time on the clock."""
    before = psutil.Process().cpu_times()
    subprocess.run(command, check=True, **QUIET)
    after = psutil.Process().cpu_times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def cost(files):
    print("| input | output | with the search | with `--by none` | added |\n|---|---|--:|--:|--:|")
    settings = [(rows, suffix, "json", RUNS[rows]) for rows in RUNS for suffix in (".csv", ".parquet")]
    for rows, suffix, form, runs in [*settings, (10_000, ".csv", "pdf", 5)]:
        command = [EVALREPORT, wide_file(rows, suffix), "-o", WORK / f"ours.{form}"]
        turns = [(processor_seconds(command), processor_seconds([*command, "--by", "none"])) for _ in range(runs)]
        searching, plain = map(statistics.fmean, zip(*turns, strict=True))
        times = f"{searching:.2f} s | {plain:.2f} s | {searching / plain - 1:.0%}"
        print(f"| {rows:,} rows, {suffix[1:]} | {form} | {times} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (spots, ceilings, decline, sliceline, cost)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--files", type=int, default=360, help="of each kind, for each population")
    arguments = parser.parse_args()
    prepare()
    for name in arguments.parts or parts:
        parts[name](arguments.files)
        print()
