"""What the slopes of an area leave out where few cases decide it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.arrays import Bools, Floats, Totals
from evalreport.metrics.estimates import NO_VARIANCE, Estimate

_MANY_POSITIVES = 20_000  # from here on, none of these allowances is anything beside the sampling error
_UNSEEN_NEGATIVES = 2  # the failures that Agresti and Coull add for a 95% interval
_MOST_SHORTFALLS = 2.5  # set by simulation: it keeps the interval of a nearly perfect ranking useful
_HIGHEST_NEGATIVES = 10  # enough to show what a case that scores high tends to weigh


@dataclass(frozen=True)
class PrecisionCurve:
    """A sweep's totals, and the average precision that follows from them."""

    value: float
    positives: Totals  # at each threshold
    negatives: Totals  # in each slot
    true_positives: Totals  # at each threshold or above
    false_positives: Totals
    negative_slopes: Floats
    positive_weight: float  # of one case, on average
    negative_weight: float


@dataclass(frozen=True)
class Allowances:
    """What an area's interval must allow for beyond its slopes. An AUC needs none."""

    curve: PrecisionCurve | None = None
    bias: float = 0.0
    further_variance: float = 0.0
    negative_fourths: float = 0.0  # the sum of the fourth powers of the negatives' influences

    def added_to(self, estimate: Estimate) -> Estimate:
        """The estimate that was made from the slopes, with what they leave out."""
        if self.curve is None:
            return estimate
        variance = estimate.moments()[1] + self.further_variance
        tail_freedom = None
        if self.negative_fourths > NO_VARIANCE**2:
            tail_freedom = 2 * variance**2 / self.negative_fourths
        setback = _setback(self.curve, estimate.rows_in_a_miss)
        return replace(estimate, variance=variance, bias=self.bias, setback=setback, tail_freedom=tail_freedom)


def are_few(positive_count: int, positive_total: float, negative_weight: float) -> bool:
    """Whether the positives are few, in number or beside the weight of one negative."""
    return min(positive_count, positive_total / negative_weight) <= _MANY_POSITIVES


def of_average_precision(curve: PrecisionCurve) -> Allowances:
    """At the top of the ranking a precision rests on a few cases, where slopes understate what one of them does.

    Leaving each out shows it: a positive flatters the precision at its own score, and a negative harms it more than its
    slope says.
    """
    flagged = curve.true_positives + curve.false_positives
    precision = curve.true_positives / flagged
    shares = curve.positives / curve.positives.sum()

    own_weight = np.minimum(curve.positive_weight, curve.positives)
    own_gain = (1 - precision) * own_weight / np.maximum(flagged - own_weight, own_weight)
    less_a_negative = np.maximum(flagged - curve.negative_weight, curve.true_positives)
    jackknife_bias = curve.false_positives * precision * (1 / less_a_negative - 1 / flagged)

    left_out_slopes = np.concatenate([[0.0], (shares * precision / less_a_negative).cumsum().repeat(2)])
    squared_slopes = np.square(curve.negative_slopes, dtype=np.float64)
    squared_weights = curve.negatives * curve.negative_weight
    return Allowances(
        curve,
        bias=float((shares * (own_gain + jackknife_bias)).sum()),
        further_variance=float((squared_weights * (left_out_slopes**2 - squared_slopes)).sum()),
        negative_fourths=float((squared_weights * squared_slopes**2).sum()) * curve.negative_weight**2,
    )


def _setback(curve: PrecisionCurve, rows_in_a_miss: float) -> float:
    """How far the average precision would fall, had its highest negatives outscored every positive.

    One such negative costs about log(n) times as much as a missed positive, and a sample often has none.
    """
    at_the_top = _UNSEEN_NEGATIVES * rows_in_a_miss * curve.negative_weight
    precision = curve.true_positives / (curve.true_positives + np.maximum(curve.false_positives, at_the_top))
    fall = curve.value - float(np.average(precision, weights=curve.positives))
    one_miss = curve.negative_weight / (float(curve.positives.sum()) + curve.negative_weight)
    return min(fall, _MOST_SHORTFALLS * (1 - curve.value + one_miss))


def of_classes(average: Estimate, classes: Sequence[Estimate], shares: Floats) -> Estimate:
    """The mean of the classes' areas with these shares, with the allowances that each of them has."""
    bias = float(shares @ [estimate.bias for estimate in classes])
    setback = float(np.linalg.norm(shares * [estimate.setback for estimate in classes]))
    return replace(average, bias=bias, setback=setback)


def share_of_a_miss(weights: Floats, is_positive: Bools, scores: Floats) -> float:
    """The weight of a positive that scores low and that the sample lacks, as a share of the positives' weight.

    It is as heavy as the positives that make up the variance. A study that checks only some of the low scores may have
    no such positive, and then the negatives show how much heavier it would be.
    """
    own = weights.compress(is_positive)
    weight = float(np.average(own, weights=own**2))
    if len(own) <= _MANY_POSITIVES:
        others, their_scores = weights.compress(~is_positive), scores.compress(~is_positive)
        lower = max(len(others) - _HIGHEST_NEGATIVES, 0)
        is_high = their_scores >= np.partition(their_scores, lower)[lower]
        weight = max(weight, float(own.mean() * others.mean() / others.compress(is_high).mean()))
    return min(weight / float(own.sum()), 1.0)
