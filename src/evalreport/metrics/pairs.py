"""The difference between two estimates on the same cases, whose interval leaves out 0 just where its test says so."""

import math
from statistics import NormalDist

import numpy as np
lazy from scipy.special import stdtr

from evalreport.core.arrays import Floats
from evalreport.metrics import intervals, textbook
from evalreport.metrics.estimates import (
    LEAST_FREEDOM,
    NO_VARIANCE,
    Estimate,
    carrying_cases,
    correlation,
    sum_of_squares,
)
from evalreport.metrics.intervals import Bounds
from evalreport.metrics.significance import NO_DIFFERENCE
from evalreport.results.metric import Difference

_UNSEEN_DISAGREEMENTS = 2  # one each way, as in Bonett and Price's interval
_SMALLEST_P = 1e-300


def influence_on_difference(first: Estimate, second: Estimate) -> Floats:
    """That of each independent row or group. Both estimates must have kept theirs."""
    assert first.influence is not None and second.influence is not None
    return first.influence - second.influence


def influence_test(first: Estimate, second: Estimate) -> float:
    """The large-sample p value, from the spread of the differences in influence. For an AUC it is DeLong's."""
    gap = abs(first.moments()[0] - second.moments()[0])
    if gap < NO_DIFFERENCE:
        return 1.0
    return math.erfc(gap / max(_standard_error(first, second), math.sqrt(NO_VARIANCE)) / math.sqrt(2))


def student_test(first: Estimate, second: Estimate) -> float:
    """The same test with Satterthwaite's degrees of freedom, which are few where a few groups carry the variance."""
    error = _standard_error(first, second)
    if error**2 < NO_VARIANCE:
        return influence_test(first, second)
    freedom = carrying_cases(influence_on_difference(first, second))
    gap = abs(first.moments()[0] - second.moments()[0])
    return 2 * float(stdtr(max(freedom, LEAST_FREEDOM), -gap / error))


def paired_difference(first: Estimate, second: Estimate, p: float, level: float, widest: float) -> Difference:
    """The first less the second, where a test gave this p value. The metric's range allows `widest` at most."""
    value = first.moments()[0] - second.moments()[0]
    method, (low, high) = _textbook_bounds(first, second, level) or ("mover", _joined_bounds(first, second, level))
    low, high = min(low, value), max(high, value)
    is_clear = p < 1 - level
    if is_clear != (low > 0 or high < 0):
        nearer_bound = value * _share_that_is_sure(p, level)
        if value > 0:
            low = nearer_bound
        else:
            high = nearer_bound
    return Difference(value, max(low, -widest), min(high, widest), method, p=p)


def _standard_error(first: Estimate, second: Estimate) -> float:
    return math.sqrt(sum_of_squares(influence_on_difference(first, second)))


def _joined_bounds(first: Estimate, second: Estimate, level: float) -> Bounds:
    """The two models' own intervals, joined with their correlation (Newcombe's method, or MOVER).

    Each interval is lopsided for the misses that a sample can lack. As far as the models are alike they would share
    those, so there only the two mean arms are set against each other. Yet models that agree on every row of a sample
    may differ on others, so a few such rows are allowed for.
    """
    assert first.influence is not None and second.influence is not None
    first_value, second_value = first.moments()[0], second.moments()[0]
    _, first_low, first_high = intervals.interval(first, level)
    _, second_low, second_high = intervals.interval(second, level)
    alike = correlation(first.influence, second.influence)
    between_arms = ((first_high - first_low) - (second_high - second_low)) / 2
    disagreement = max(_cost_of_a_disagreement(first), _cost_of_a_disagreement(second))
    unseen = _UNSEEN_DISAGREEMENTS * max(alike, 0) * (intervals.quantile(level) * disagreement) ** 2

    def reach(one: float, other: float) -> float:
        joined = (1 - alike) * (one**2 + other**2) + alike * between_arms**2
        return math.sqrt(max(joined, 0) + unseen)

    value = first_value - second_value
    return (
        value - reach(first_value - first_low, second_high - second_value),
        value + reach(first_high - first_value, second_value - second_low),
    )


def _cost_of_a_disagreement(estimate: Estimate) -> float:
    """With groups, it takes in as many rows as are seen to go together."""
    row_step = estimate.step / estimate.rows_in_a_miss
    return intervals.cost_of_a_miss(estimate) ** 2 * row_step * estimate.design_effect


def _textbook_bounds(first: Estimate, second: Estimate, level: float) -> tuple[str, Bounds] | None:
    if first.textbook is None or second.textbook is None:
        return None
    if first.textbook.formula == "delong":
        value = first.moments()[0] - second.moments()[0]
        reach = intervals.quantile(level) * _standard_error(first, second)
        return "delong", (value - reach, value + reach)
    differences = first.textbook.resampled() - second.textbook.resampled()
    if np.isnan(differences).all():
        return None
    return "bootstrap", textbook.percentiles(differences, level)


def _share_that_is_sure(p: float, level: float) -> float:
    """Miettinen's test-based bound, as a share of the difference. It is above 0 just where p is under 1 - level."""
    needed = intervals.quantile(level)
    reached = -NormalDist().inv_cdf(max(p, _SMALLEST_P) / 2)
    if p < 1 - level:
        return max(1 - needed / reached, NO_DIFFERENCE)
    # A p value near 1 would put the bound at infinity, so it goes no further than the difference's mirror image.
    return min(1 - needed / max(reached, needed / 2), 0.0)
