"""Tests on counts, and the difference between two samples."""

import math
from collections.abc import Sequence

import numpy as np
lazy from scipy.special import bdtr

from evalreport.metrics.intervals import quantile
from evalreport.results.metric import Difference, Metric

ALPHA = 0.05
NO_DIFFERENCE = 1e-12  # values that are equal on paper can differ by this


def _divergence(observed: float, expected: float) -> float:
    """Kullback and Leibler's, between two shares."""
    total = 0.0
    for seen, foreseen in ((observed, expected), (1 - observed, 1 - expected)):
        if seen > 0 and foreseen > 0:
            total += seen * math.log(seen / foreseen)
    return total


def beyond_chance(observed: float, size: float, expected: float, tests: int) -> bool:
    """Chernoff's bound with Bonferroni's correction. Unlike a normal approximation, it holds far out in the tail."""
    return size * _divergence(observed, expected) > math.log(tests / ALPHA)


def differ(first: float, first_size: float, second: float, second_size: float, tests: int) -> bool:
    """The same for two samples, each held against their pooled share."""
    pooled = (first * first_size + second * second_size) / (first_size + second_size)
    evidence = first_size * _divergence(first, pooled) + second_size * _divergence(second, pooled)
    return evidence > math.log(tests / ALPHA)


def mcnemar(mended: int, broken: int) -> float:
    """The exact two-sided p value, from the cases on which two models differ."""
    if mended == broken:
        return 1.0
    return min(1.0, 2 * float(bdtr(min(mended, broken), mended + broken, 0.5)))


def holm(p_values: Sequence[float]) -> list[float]:
    """The p values, adjusted by Holm's method for there being several."""
    order = np.argsort(p_values)
    tests_left = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * tests_left)
    return [min(float(p), 1.0) for p in adjusted]


def unpaired_difference(first: Metric, second: Metric, level: float = 0.95) -> Difference:
    """The first less the second, where they rest on different cases and their intervals are at this level.

    The interval is Newcombe's square-and-add of the two. The p value takes its standard error from the arm that
    points towards 0, so it is under 1 - level exactly where the interval leaves out 0.
    """
    if first.value is None or second.value is None:
        return Difference(None, reason=first.reason or second.reason)
    value = first.value - second.value
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Difference(value)
    reach_down = math.hypot(first.value - first.low, second.high - second.value)
    reach_up = math.hypot(first.high - first.value, second.value - second.low)
    reach_towards_zero = reach_down if value > 0 else reach_up
    p = 1.0
    if abs(value) > NO_DIFFERENCE:
        standard_error = max(reach_towards_zero, NO_DIFFERENCE) / quantile(level)
        p = math.erfc(abs(value) / standard_error / math.sqrt(2))
    return Difference(value, value - reach_down, value + reach_up, "mover", p=p)
