"""Two classes: what other thresholds would give, and what the model is worth in use."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from evalreport.core.arrays import Bools, Floats, chosen, sort_in_place, without_repeats
from evalreport.metrics.intervals import lowest_ratio
from evalreport.metrics.sampling import Sampling
from evalreport.metrics.sweep import Stretch, Sweep, weight_reaching
from evalreport.results.metric import Metric
from evalreport.results.thresholds import DecisionCurve, OperatingPoint, PointRule, Population

_TARGETS = (0.90, 0.95, 0.99)
ROUNDING = 1e-12  # rates that are equal on paper can differ by this
_HIGHEST_THRESHOLD = 20  # of a decision curve in another population, as a multiple of its prevalence


def operating_point(
    rule: PointRule,
    target: float | None,
    threshold: float | None,
    is_flagged: Bools,
    is_positive: Bools,
    sampling: Sampling,
) -> OperatingPoint:
    """The four rates of predicting the flagged cases positive."""
    return OperatingPoint(
        rule=rule,
        target=target,
        threshold=threshold,
        recall=sampling.metric(sampling.proportion(is_flagged, is_positive, "class-absent")),
        specificity=sampling.metric(sampling.proportion(~is_flagged, ~is_positive, "one-class")),
        precision=sampling.metric(sampling.proportion(is_positive, is_flagged, "never-predicted")),
        npv=sampling.metric(sampling.proportion(~is_positive, ~is_flagged, "always-predicted")),
    )


def chosen_points(
    sweep: Sweep, ranks: Floats, scores: Floats, is_positive: Bools, sampling: Sampling
) -> Iterator[OperatingPoint]:
    """The best threshold that reaches each target on this data, and Youden's.

    The sweep is over `ranks`, and each threshold is given as the score of the case that sets it.
    """
    thresholds = chosen(ranks, is_positive)
    sort_in_place(thresholds)
    thresholds = without_repeats(thresholds)

    def point(rule: PointRule, target: float | None, place: int) -> OperatingPoint:
        if place == len(thresholds):
            return operating_point(rule, target, None, np.zeros_like(is_positive), is_positive, sampling)
        threshold = float(scores[(ranks == thresholds[place]).argmax()])
        return operating_point(rule, target, threshold, ranks >= thresholds[place], is_positive, sampling)

    sensitive, unspecific, youdens = zip(*sweep.by_stretch(partial(_standing, sweep)), strict=True)
    for target, count in zip(_TARGETS, np.sum(sensitive, axis=0), strict=True):
        yield point("sensitivity", target, count - 1)
    for target, count in zip(_TARGETS, np.sum(unspecific, axis=0), strict=True):
        yield point("specificity", target, count)
    best = max(index for index, _ in youdens)
    yield point("youden", None, max(place for index, place in youdens if index >= best - ROUNDING))


def _standing(sweep: Sweep, stretch: Stretch) -> tuple[list[int], list[int], tuple[float, int]]:
    """How many thresholds reach each target of sensitivity, and how many miss each of specificity. Both are the lowest.

    Then Youden's best index, with the highest threshold that has it.
    """
    sensitivity = stretch.true_positives / sweep.positive_total
    specificity = 1 - stretch.false_positives / sweep.negative_total
    sensitive = [int(np.count_nonzero(sensitivity >= target - ROUNDING)) for target in _TARGETS]
    unspecific = [int(np.count_nonzero(specificity < target - ROUNDING)) for target in _TARGETS]
    youden = sensitivity + specificity
    highest = int(np.flatnonzero(youden >= youden.max() - ROUNDING)[-1])
    return sensitive, unspecific, (float(youden.max()), stretch.thresholds.start + highest)


def decision_curve(
    probability: Floats,
    is_positive: Bools,
    sampling: Sampling,
    lowest_reaching: Callable[[float], float],
    prevalence: float | None = None,
) -> DecisionCurve:
    """Vickers and Elkin's net benefit at each threshold probability, here or where that share is positive.

    In another population the sensitivity and specificity at each threshold are taken to stay as they are here.
    `lowest_reaching` gives the lowest saved probability that is meant to reach a threshold.
    """
    thresholds = np.arange(1, 100) / 100
    if prevalence is None:
        prevalence = sampling.average(is_positive)
    else:
        thresholds = (thresholds * min(1.0, _HIGHEST_THRESHOLD * prevalence)).round(12)
    cuts = np.array([lowest_reaching(threshold) for threshold in thresholds.tolist()])

    def share_flagged(among: Bools) -> Floats:
        flagged = weight_reaching(chosen(probability, among), sampling.weights_of(among), cuts)
        return flagged / sampling.total_of(among)

    harm = (1 - prevalence) * thresholds / (1 - thresholds)
    of_model = prevalence * share_flagged(is_positive) - harm * share_flagged(~is_positive)
    of_treating_all = prevalence - harm
    return DecisionCurve(tuple(thresholds.tolist()), tuple(of_model.tolist()), tuple(of_treating_all.tolist()))


def in_population(prevalence: float, recall: Metric, specificity: Metric) -> Population:
    """Precision and NPV where that share of the cases is positive."""
    return Population(
        prevalence,
        precision=_predictive_value(prevalence, recall, specificity, "never-predicted"),
        npv=_predictive_value(1 - prevalence, specificity, recall, "always-predicted"),
    )


def _predictive_value(share: float, caught: Metric, cleared: Metric, reason: str) -> Metric:
    """Bayes' rule. Its interval is Donner and Zou's for the ratio caught / (1 - cleared), from those two intervals."""
    if caught.value is None or cleared.value is None:
        return Metric(None, reason=caught.reason or cleared.reason)
    assert caught.low is not None and caught.high is not None and cleared.low is not None and cleared.high is not None
    hits = share * caught.value
    alarms = (1 - share) * (1 - cleared.value)
    if hits + alarms == 0:
        return Metric(None, reason=reason)
    lowest_odds = lowest_ratio(hits, share * caught.low, alarms, (1 - share) * (1 - cleared.low))
    lowest_odds_against = lowest_ratio(alarms, (1 - share) * (1 - cleared.high), hits, share * caught.high)
    return Metric(hits / (hits + alarms), 1 - 1 / (1 + lowest_odds), 1 / (1 + lowest_odds_against), "mover")
