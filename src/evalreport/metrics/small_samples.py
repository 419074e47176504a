"""What the slopes of an average precision leave out where the positives are few."""

from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.arrays import Floats, Totals
from evalreport.metrics.estimates import Estimate

_MANY_POSITIVES = 20_000  # from here on, the bias of an average precision is nothing beside its sampling error


@dataclass(frozen=True)
class Allowances:
    """What an area's interval must allow for beyond its slopes."""

    bias: float = 0.0
    grain: float = 0.0  # how far one more negative would move it, if it scored among the positives
    further_variance: float = 0.0

    def added_to(self, estimate: Estimate) -> Estimate:
        """The estimate that was made from the slopes, with what they leave out."""
        variance = estimate.moments()[1] + self.further_variance
        return replace(estimate, variance=variance, bias=self.bias, grain=max(estimate.step, self.grain))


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
    positives = curve.positives.sum()
    shares = curve.positives / positives

    own_weight = np.minimum(curve.positive_weight, curve.positives)
    own_gain = (1 - precision) * own_weight / np.maximum(flagged - own_weight, own_weight)
    less_a_negative = np.maximum(flagged - curve.negative_weight, curve.true_positives)
    jackknife_bias = curve.false_positives * precision * (1 / less_a_negative - 1 / flagged)
    left_out_slopes = np.concatenate([[0.0], (shares * precision / less_a_negative).cumsum().repeat(2)])
    understated = curve.negatives * curve.negative_weight * (left_out_slopes**2 - curve.negative_slopes**2)
    return Allowances(
        bias=float((shares * (own_gain + jackknife_bias)).sum()),
        grain=curve.value * curve.negative_weight / (positives + curve.negative_weight),
        further_variance=float(understated.sum()),
    )
