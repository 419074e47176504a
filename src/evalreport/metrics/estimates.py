"""A metric's value, with what is needed to put an interval around it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evalreport.core.arrays import Floats, Ints

# What sort of number a value is, which decides the form of its interval. In a share one case can be wholly wrong, as
# in a proportion. In a graded share, such as the Brier score, it seldom is. An area is an AUC, a precision is an
# average precision, and a slope is that of calibration.
IntervalScale = Literal[
    "proportion", "share", "graded", "area", "precision", "agreement", "loss", "ratio", "slope", "free"
]

# Influences that cancel exactly on paper leave rounding of about this size.
NO_VARIANCE = 1e-26
LEAST_FREEDOM = 2  # with one degree of freedom, Student's quantile is too large to be of use


@dataclass(frozen=True)
class Quotient:
    """The two proportions that a ratio is made of."""

    top: Estimate
    bottom: Estimate
    correlation: float


@dataclass(frozen=True)
class Textbook:
    """How to get an estimate's textbook interval: by a formula, or else from its values in the resamples."""

    formula: Literal["wilson", "delong"] | None
    resampled: Callable[[], Floats]


@dataclass(frozen=True)
class EstimatePart:
    """One class in an average."""

    share: float  # of the average
    value: float
    size: float


@dataclass(frozen=True)
class Estimate:
    """A value and its variance, or None with a reason."""

    value: float | None
    variance: float | None = None  # None where the metric has no interval
    size: float = 0  # the independent rows or groups that it rests on
    scale: IntervalScale = "share"
    span: float = 1.0  # the top of a share's range
    freedom: int | None = None  # for Student's t, with groups or runs
    influence: Floats | None = None  # for each independent unit; kept only for comparisons
    reason: str | None = None
    quotient: Quotient | None = None  # of a ratio
    grain: float | None = None  # how far one more independent miss would move it, where that is not span / size
    design_effect: float = 1.0  # Kish's: with groups, how many rows are seen to go together
    rows_in_a_miss: float = 1.0  # how many may do so in a miss that the sample lacks
    bias: float = 0.0  # how far it tends to lie above the true value, in samples of this size
    setback: float = 0.0  # how far it would fall with the worst misses that a sample can lack, at 95%
    tail_freedom: float | None = None  # Satterthwaite's, where a few cases may make up most of the variance
    model_variance: float = 0.0  # of a fit's coefficient, if the fitted model is true and the rows are independent
    blind_spots: tuple[EstimatePart, ...] = ()  # classes whose cases show no spread, so that the variance misses them
    textbook: Textbook | None = None  # where that kind of interval is asked for

    def moved_to(self, value: float) -> Estimate:
        """For a value that is made from several estimates like this one: without what belongs to this one alone."""
        return replace(self, value=value, quotient=None, tail_freedom=None, blind_spots=(), textbook=None)

    @property
    def step(self) -> float:
        """How far one more independent miss would move it."""
        if self.grain is None:
            return self.span / max(self.size, 1)
        return self.grain

    def moments(self) -> tuple[float, float]:
        """The value and the variance of an estimate that has both."""
        assert self.value is not None and self.variance is not None
        return self.value, self.variance


def undefined(reason: str) -> Estimate:
    """No value, and the code of the reason."""
    return Estimate(None, reason=reason)


def sum_of_squares(values: Floats) -> float:
    """On this thread: `@` would wake a BLAS pool that fights our own threads."""
    return float(np.einsum("i,i", values, values, dtype=np.float64))


def carrying_cases(influence: Floats) -> float:
    """How many cases of equal influence would make up a variance that is as sure as theirs (Satterthwaite).

    It is infinite where there is no variance.
    """
    squares = np.square(influence, dtype=np.float64)
    variance = float(squares.sum())
    if variance < NO_VARIANCE:
        return math.inf
    return 1 / sum_of_squares(squares / variance)


def correlation(first: Floats, second: Floats) -> float:
    """That of two estimates with these influences, and 0 where either has no spread."""
    first_squares, second_squares = sum_of_squares(first), sum_of_squares(second)
    if min(first_squares, second_squares) < NO_VARIANCE:
        return 0.0
    return float(np.einsum("i,i", first, second, dtype=np.float64) / np.sqrt(first_squares * second_squares))


def effective_size(estimate: Estimate) -> float:
    """How many independent trials would give a share this variance."""
    value, variance = estimate.moments()
    share = value / estimate.span
    if variance < NO_VARIANCE or not 0 < share < 1:
        return estimate.size
    return share * (1 - share) * estimate.span**2 / variance


def size_of_average(weights: Floats, sizes: Ints | Floats) -> float:
    """The size of one sample that is as sure as this weighted mean of samples."""
    is_used = weights > 0
    relative_variances = weights[is_used] ** 2 / np.maximum(sizes[is_used], 1)
    return float(1 / relative_variances.sum())


def kish_size(totals: Floats, squares: Floats) -> Floats:
    """Kish's effective sample size, from the sums of the weights and of their squares. It is 0 for no cases."""
    sizes: Floats = np.divide(totals**2, squares, out=np.zeros(np.shape(totals)), where=squares > 0)
    return sizes
