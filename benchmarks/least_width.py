"""The least median width that any interval can have in a population, if it covers 90% in that one and in a rival.

A test set is n independent units: its rows, its groups, or with fixed class sizes the cases of one class. In the rival,
each unit is replaced with chance e by a spoilt one. With chance c = (1 - e)^n none is, and the test set is then
distributed just as in the first population. So an interval that misses the rival's value in at most 10% of the rival's
test sets misses it in at most 0.1 / c of the first's. It misses the first's own value in at most 10% more. Where
c > 1/4, that leaves over half of the first's test sets, in which it holds both values and so spans their gap.
"""

from dataclasses import replace

import numpy as np

from evalreport.analysis.evaluation import Evaluation

LEAST_COVERAGE = 0.9
LEAST_GROUPS = 30  # with fewer, a rival that has spoilt groups need not be covered
CHANCE_OF_NONE = (1 - LEAST_COVERAGE) / (LEAST_COVERAGE - 0.5)


def mislabelled(rng, cases, spoilt_class, count):
    """The places of the cases whose outputs the spoilt ones get: any of another class."""
    return rng.choice(np.flatnonzero(cases.truth != spoilt_class), count)


def at_its_worst(rng, cases, spoilt_class, count):
    """Likewise: the one with the lowest score for the spoilt class."""
    return np.full(count, cases.scores[spoilt_class].argmin())


def as_usual(rng, cases, spoilt_class, count):
    """Likewise: any of the same class."""
    return rng.choice(np.flatnonzero(cases.truth == spoilt_class), count)


def spoilt_share(scenario, spoilt_class):
    """The largest chance of being spoilt at which the argument holds."""
    units = scenario.groups or sum(scenario.counts)
    if scenario.is_fixed:
        units = scenario.counts[spoilt_class]
    return 1 - CHANCE_OF_NONE ** (1 / units)


def rival(scenario, cases, spoilt_class, donors_of):
    """From a large sample of the population, one of the rival in which every spoilt case is of that class."""
    rng = np.random.default_rng(4)
    candidates = np.arange(cases.rows)
    if scenario.is_fixed:
        candidates = np.flatnonzero(cases.truth == spoilt_class)
    count = int(spoilt_share(scenario, spoilt_class) * len(candidates))
    spoilt = rng.choice(candidates, count, replace=False)
    places = np.arange(cases.rows)
    places[spoilt] = donors_of(rng, cases, spoilt_class, count)
    truth = cases.truth.copy()
    truth[spoilt] = spoilt_class
    return Evaluation(replace(cases.subset(places), truth=truth))


def least_widths(scenario, whole, values_of, donors_of, subtracted=None):
    """For each of the values that `values_of` takes from an evaluation, its gap to the farther of two rivals.

    One spoils the first and largest class, and one the last and smallest. For a difference, `subtracted` is the other
    model's evaluation, and that model does as usual on the spoilt cases.
    """
    if scenario.groups and scenario.groups < LEAST_GROUPS:
        return np.full(len(values_of(whole)), np.nan)

    def shift(evaluation, spoilt_class, donors):
        spoilt = rival(scenario, evaluation.cases, spoilt_class, donors)
        return np.subtract(values_of(spoilt), values_of(evaluation))

    gaps = []
    for spoilt_class in (0, len(scenario.counts) - 1):
        gap = shift(whole, spoilt_class, donors_of)
        if subtracted is not None:
            gap -= shift(subtracted, spoilt_class, as_usual)
        gaps.append(abs(gap))
    return np.max(gaps, axis=0)
