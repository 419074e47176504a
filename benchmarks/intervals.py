"""How often the 95% intervals hold the true value, how wide they are, and how often the paired tests err.

Prints the tables of docs/metrics.md. Every rate starts with `--files` test sets. While it lies within two standard
errors of its target, on either side, their number is doubled, up to three times. So luck seldom decides an outcome.
"""

import argparse
from collections import defaultdict
from typing import NamedTuple

import held_out
import numpy as np
import populations
import scenarios
from least_width import LEAST_COVERAGE, LEAST_GROUPS, at_its_worst, least_widths, mislabelled

from evalreport.analysis import catalog
from evalreport.analysis.contrasts import paired
from evalreport.analysis.evaluation import Evaluation

FAMILIES = ("counts", "ranking", "probability")
MOST_WIDTH = 2
MOST_WIDTH_IN_WEAK_GROUPS = 1.5
LEAST_CASES = 10  # in each class
LEAST_WEAK_GROUPS = 10
MOST_ALARMS = 0.06
MOST_DOUBLINGS = 3
UNEQUAL_PAIRS = 500
TAIL = 0.025

# The metrics that stay the same when the two classes change places.
SYMMETRIC = (
    catalog.ACCURACY,
    catalog.BALANCED_ACCURACY,
    catalog.F1_MACRO,
    catalog.MCC,
    catalog.ROC_AUC,
    catalog.LOG_LOSS,
    catalog.BRIER,
)

LABELS_AT_THE_LIMIT = {
    "5 grades, 200 down to 10": ["roc_auc[class]"],
    "16 twin classes, 160 down to 10": ["roc_auc[class]"],
    "nearly perfect, 40 positives": ["roc_auc", "average_precision", "log_loss"],
    "30 sound devices": ["accuracy", "recall", "roc_auc"],
    "30 devices, one in twenty dead": ["accuracy", "recall", "roc_auc"],
}


class Outcome(NamedTuple):
    coverage: float
    width: float  # the median, over what is needed
    files: int
    needed: float  # the range that holds 95% of the estimates


def settled(draw, labels, target, files, doublings):
    """For each label, whether its event came about in each test set. `draw` takes the labels that are still unsure."""
    events = defaultdict(list)
    for count in [files, *(files * 2**doubling for doubling in range(doublings))]:
        for _ in range(count if labels else 0):
            for label, event in draw(labels).items():
                events[label].append(event)
        labels = [label for label in labels if is_unsure(events[label], target)]
    return events


def is_unsure(events, target):
    standard_error = np.sqrt(target * (1 - target) / len(events))
    return abs(np.mean(events) - target) < 2 * standard_error


def estimate_of(evaluation, label):
    """A label is a metric's key, with `[class]` behind it for that of the last and smallest class."""
    if label.endswith("[class]"):
        return evaluation.by_class(label.removesuffix("[class]"))[-1]
    return evaluation.estimate(label)


def spec_of(label):
    return catalog.METRICS[label.removesuffix("[class]")]


def studied(evaluation):
    """The labels of the intervals that a report shows. One on two classes has no averages over them."""
    if evaluation.task.is_two_class:
        labels = [key for key in evaluation.keys if not spec_of(key).is_average]
    else:
        labels = [*evaluation.keys, *(f"{key}[class]" for key in evaluation.class_keys)]
    return [label for label in labels if estimate_of(evaluation, label).variance is not None]


def outcome(metrics, true_value):
    """A value that is undefined in more than a tail's share of the test sets has no range to hold its width against."""
    defined = [(metric.value, metric.low, metric.high) for metric in metrics if metric.low is not None]
    values, lows, highs = np.array(defined).T
    needed = np.ptp(np.quantile(values, [TAIL, 1 - TAIL]))
    width = np.nan
    if needed and len(defined) >= (1 - TAIL) * len(metrics):
        width = np.median(highs - lows) / needed
    return Outcome(np.mean((lows <= true_value) & (true_value <= highs)), width, len(defined), needed)


def coverage(population, files, doublings=0):
    """The outcome for each metric, over the test sets in which it is defined."""
    rng = np.random.default_rng(1)
    whole = population.true_evaluation()
    true = {label: estimate_of(whole, label).value for label in studied(whole)}
    metrics = defaultdict(list)

    def holds(labels):
        evaluation = Evaluation(population.draw(rng))
        events = {}
        for label in labels:
            metric = evaluation.sampling.metric(estimate_of(evaluation, label))
            metrics[label].append(metric)
            if metric.low is not None:
                events[label] = metric.low <= true[label] <= metric.high
        return events

    settled(holds, list(true), LEAST_COVERAGE, files, doublings)
    return {label: outcome(drawn, true[label]) for label, drawn in metrics.items()}


def compared(evaluation):
    shown = [*studied(evaluation), catalog.F1_MACRO]
    return [key for key in catalog.COMPARED if key in shown]


def false_alarms(population, keys, files, doublings):
    """For each metric, whether two equal models are called different in each test set."""
    rng = np.random.default_rng(2)

    def alarms(unsure_keys):
        first, second = (Evaluation(cases, paired=True) for cases in population.draw_rivals(rng)[1:])
        p_values = {key: paired(first, second, key).p for key in unsure_keys}
        return {key: p < 0.05 for key, p in p_values.items() if p is not None}

    if population.is_mirrored:
        keys = [key for key in keys if key in SYMMETRIC]
    return settled(alarms, keys, MOST_ALARMS, files, doublings)


def differences(population, whole, keys):
    """For each metric, the outcome of the difference between two unequal models."""
    rng = np.random.default_rng(3)
    worse = population.worse().true_evaluation()
    drawn = defaultdict(list)
    for _ in range(UNEQUAL_PAIRS):
        first, second = (Evaluation(cases, paired=True) for cases in population.draw_rivals(rng)[:2])
        for key in keys:
            drawn[key].append(paired(first, second, key))
    return {key: outcome(drawn[key], whole.estimate(key).value - worse.estimate(key).value) for key in keys}


def cells(outcomes):
    """The lowest coverage with the mean, and the highest width with the median."""
    coverages, widths, *_ = np.array(list(outcomes)).T
    return (
        f"{100 * coverages.min():.1f} ({100 * coverages.mean():.0f})",
        f"{np.nanmax(widths):.1f} ({np.nanmedian(widths):.1f})",
    )


def has_aims(population):
    """Whether it is large enough for those of coverage and width."""
    least_groups = LEAST_WEAK_GROUPS if population.is_weakly_grouped else LEAST_GROUPS
    return min(population.counts) >= LEAST_CASES and (population.groups or least_groups) >= least_groups


def too_wide(population, outcomes):
    """The labels whose width is over its aim."""
    aim = MOST_WIDTH_IN_WEAK_GROUPS if population.is_weakly_grouped else MOST_WIDTH
    return [label for label, result in outcomes.items() if result.width > aim]


def width_rows(name, population, outcomes, labels, are_differences=False):
    """Each label's width beside the least that any method can have."""
    if not labels:
        return []

    def values_of(evaluation):
        return [estimate_of(evaluation, label).value for label in labels]

    least = np.full((2, len(labels)), np.nan)
    if isinstance(population, scenarios.Scenario):
        whole = population.true_evaluation()
        worse = population.worse().true_evaluation() if are_differences else None
        least = [least_widths(population, whole, values_of, donors, worse) for donors in (mislabelled, at_its_worst)]
    rows = []
    for label, mild, worst in zip(labels, *least, strict=True):
        coverage, width, _, needed = outcomes[label]
        rows.append(
            f"| {name} | `{label}` | {100 * coverage:.1f} | {width:.2f} | {mild / needed:.2f} | {worst / needed:.2f} |"
        )
    return rows


def print_widths(rows):
    print("\n| population | metric | coverage | width | least, if mislabelled | least, at worst |")
    print("|---|---|--:|--:|--:|--:|", *rows, sep="\n")


def print_coverage(chosen, files, detail):
    print("\n| population | counts | ranking | probability | width: counts | ranking | probability |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    every_outcome, wide_rows = [], []
    for name, population in chosen.items():
        outcomes = coverage(population, files, MOST_DOUBLINGS)
        wide_rows += width_rows(name, population, outcomes, too_wide(population, outcomes))
        every_outcome += outcomes.values()
        by_family = []
        for family in FAMILIES:
            by_family.append(cells(result for label, result in outcomes.items() if spec_of(label).family == family))
        held, wide = zip(*by_family, strict=True)
        print(f"| {name} | {' | '.join(held + wide)} |", flush=True)
        for label, result in outcomes.items() if detail else ():
            print(f"    {label} {result.coverage:.4f} {result.width:.2f} {result.files}")
    coverages, widths, *_ = np.array(every_outcome).T
    print(
        f"\n{len(coverages)} intervals cover {coverages.mean():.1%}, at a median width of {np.nanmedian(widths):.2f}."
    )
    print(f"{np.sum(coverages < LEAST_COVERAGE)} cover under 90%, and {len(wide_rows)} are wider than their aim.")
    print_widths(wide_rows)


def print_limits(chosen, files, detail):
    rows = []
    for name, population in chosen.items():
        outcomes = coverage(population, files)
        labels = LABELS_AT_THE_LIMIT.get(name)
        if detail or labels is None:
            labels = list(outcomes)
        rows += width_rows(name, population, outcomes, labels)
    print_widths(rows)


def print_comparisons(chosen, files, detail):
    print("\n| population | equal models called different | coverage of a difference | its width |\n|---|--:|--:|--:|")
    every_rate, wide_rows = [], []
    for name, population in chosen.items():
        whole = population.true_evaluation()
        alarms = false_alarms(population, compared(whole), files, MOST_DOUBLINGS)
        outcomes = differences(population, whole, compared(whole))
        if has_aims(population):
            wide_rows += width_rows(name, population, outcomes, too_wide(population, outcomes), are_differences=True)
        rates = np.array([np.mean(events) for events in alarms.values()])
        every_rate += rates.tolist()
        held, wide = cells(outcomes.values())
        print(f"| {name} | {100 * rates.max():.1f} ({100 * rates.mean():.1f}) | {held} | {wide} |", flush=True)
        for key, events in alarms.items() if detail else ():
            print(
                f"    {key} {np.mean(events):.4f} {len(events)} {outcomes[key].coverage:.3f} {outcomes[key].width:.2f}"
            )
    too_high = np.sum(np.array(every_rate) > MOST_ALARMS)
    print(f"\n{len(every_rate)} rates average {np.mean(every_rate):.1%}, and {too_high} are over 6%.")
    print_widths(wide_rows)


STUDIES = {
    "coverage": (print_coverage, held_out.COVERAGE),
    "limits": (print_limits, scenarios.AT_THE_LIMIT),
    "comparisons": (print_comparisons, held_out.COMPARISONS),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=STUDIES)
    parser.add_argument("--files", type=int, default=1000, help="the first test sets of each population")
    parser.add_argument("--development", action="store_true", help="use the populations that the methods were set on")
    parser.add_argument("--only", default="", help="use the populations whose names hold this")
    parser.add_argument("--detail", action="store_true", help="print each metric's figures")
    arguments = parser.parse_args()
    study, by_name = STUDIES[arguments.study]
    if arguments.development:
        by_name = populations.DEVELOPMENT | scenarios.DEVELOPMENT
    chosen = {name: population for name, population in by_name.items() if arguments.only in name}
    study(chosen, arguments.files, arguments.detail)


if __name__ == "__main__":
    main()
