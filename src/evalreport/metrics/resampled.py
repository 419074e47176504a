"""Uncertainty from training again: between the runs of a method, and between the folds of a cross-validation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

lazy from scipy.special import stdtr, stdtrit

from evalreport.core.arrays import Floats
from evalreport.metrics.estimates import NO_VARIANCE
from evalreport.results.metric import Difference


@dataclass(frozen=True)
class Variance:
    """One part of a variance, with the degrees of freedom that it was estimated on."""

    value: float
    freedom: float


def between_runs(values: Floats) -> Variance:
    """Of the mean of independent runs."""
    if len(values) < 2:
        return Variance(0.0, math.inf)
    return Variance(float(values.var(ddof=1)) / len(values), len(values) - 1)


def between_folds(values: Floats, folds: int) -> Variance:
    """Of the mean over folds, perhaps repeated, which share their training data (Nadeau and Bengio 2003)."""
    test_over_training = 1 / (folds - 1)
    return Variance(float(values.var(ddof=1)) * (1 / len(values) + test_over_training), len(values) - 1)


def welch_freedom(variances: Sequence[Variance]) -> float:
    """The degrees of freedom of their sum, by Welch and Satterthwaite's equation."""
    unsureness = sum(variance.value**2 / variance.freedom for variance in variances)
    if unsureness < NO_VARIANCE**2:
        return math.inf
    return sum(variance.value for variance in variances) ** 2 / unsureness


def t_difference(value: float, variances: Sequence[Variance], level: float, method: str) -> Difference:
    """A difference with Student's interval and test, which always agree."""
    variance = sum(part.value for part in variances)
    if variance < NO_VARIANCE:
        return Difference(value, value, value, method, p=float(abs(value) < math.sqrt(NO_VARIANCE)))
    error = math.sqrt(variance)
    freedom = welch_freedom(variances)
    reach = error * float(stdtrit(freedom, (1 + level) / 2))
    p = 2 * float(stdtr(freedom, -abs(value) / error))
    return Difference(value, value - reach, value + reach, method, p=p)
