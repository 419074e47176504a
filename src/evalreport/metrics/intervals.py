"""From an estimate to its interval, in the form that suits its scale.

A sample that happens to lack its share of misses has both a flattering value and too small a variance. So, as in
Wilson's interval, each bound is judged by the variance that the metric would have at that bound.

Student's t allows for the luck in a measured variance. It multiplies that alone, and no allowance that is added to it.
"""

import math
from dataclasses import replace
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

lazy from scipy.special import stdtrit

from evalreport.metrics.estimates import LEAST_FREEDOM, NO_VARIANCE, Estimate, IntervalScale, Quotient, effective_size
from evalreport.results.metric import Metric

Bounds = tuple[float, float]

_FEW_MISSES = 3.5  # up to three, with room for an effective size that is not whole
_USUAL_LEVEL = 0.95

# What the misses that a sample lacks would cost, as a share of the worst that a case can do, where that is under 1.
# They were set by simulation, and the Method section states them.
COST_OF_A_MISS: dict[IntervalScale, float] = {
    "graded": 0.6,
    "area": 0.4,
    "precision": 0.6,
    "loss": 0.75,
    "slope": 0.5,
}


def interval(estimate: Estimate, level: float) -> tuple[str, float, float]:
    """The method's name and the two bounds, for an estimate that has a variance."""
    value, _ = estimate.moments()
    if estimate.quotient is not None:
        return "mover", *_of_quotient(estimate.quotient, level)
    method, bounds = _BY_SCALE[estimate.scale]
    low, high = bounds(estimate, _reach(estimate, level), level)
    return method, min(float(low), value), max(float(high), value)


def cost_of_a_miss(estimate: Estimate) -> float:
    """What a miss that the sample lacks would cost, in the estimate's steps."""
    return COST_OF_A_MISS.get(estimate.scale, 1.0)


def wilson(share: float, size: float, level: float) -> Metric:
    """A share of so many independent cases, with Wilson's own interval."""
    low, high = _wilson_bounds(share, size, quantile(level))
    return Metric(share, min(low, share), max(high, share), "wilson")


def lowest_ratio(top: float, top_low: float, bottom: float, bottom_high: float, correlation: float = 0.0) -> float:
    """Donner and Zou's lower bound of top / bottom, from one bound of each."""
    # The smaller root of their quadratic, in the form that stays finite when its leading term is 0.
    constant = top_low * (2 * top - top_low)
    if constant <= 0:
        return 0.0
    product = top * bottom - correlation * (top - top_low) * (bottom_high - bottom)
    leading = bottom_high * (2 * bottom - bottom_high)
    divisor = product + math.sqrt(max(product**2 - constant * leading, 0))
    if divisor <= 0:
        return math.inf
    return constant / divisor


def _of_quotient(quotient: Quotient, level: float) -> Bounds:
    top, _ = quotient.top.moments()
    bottom, _ = quotient.bottom.moments()
    _, top_low, top_high = interval(quotient.top, level)
    _, bottom_low, bottom_high = interval(quotient.bottom, level)
    low = lowest_ratio(top, top_low, bottom, bottom_high, quotient.correlation)
    high = 1 / lowest_ratio(bottom, bottom_low, top, top_high, quotient.correlation)
    return min(low, top / bottom), max(high, top / bottom)


@cache
def quantile(level: float, freedom: int | None = None) -> float:
    """How many standard errors a two-sided interval reaches. With `freedom`, it is Student's."""
    if freedom is None:
        return NormalDist().inv_cdf((1 + level) / 2)
    return float(stdtrit(freedom, (1 + level) / 2))


def _reach(estimate: Estimate, level: float) -> float:
    """Student's quantile wherever the variance is itself an estimate, and else the normal one."""
    if estimate.freedom is not None:
        return quantile(level, estimate.freedom)
    z = quantile(level)
    if estimate.scale == "proportion" or estimate.moments()[1] < NO_VARIANCE:
        return z
    if estimate.model_variance:
        return z  # a fit has degrees of freedom of its own, which `_wald` takes
    return _student(z, estimate.size - 1)


def _student(z: float, freedom: float) -> float:
    """Fisher's expansion of Student's quantile, since importing SciPy would take longer than a small evaluation."""
    freedom = max(freedom, LEAST_FREEDOM)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _wilson_bounds(share: float, size: float, z: float) -> Bounds:
    variance = share * (1 - share) / size
    return _score_low(share, variance, 1 / size, z), 1 - _score_low(1 - share, variance, 1 / size, z)


def _score_low(share: float, variance: float, growth: float, z: float) -> float:
    """The lower bound b that lies z errors away, where the variance there is larger by growth times the rise in
    b (1 - b). It is Wilson's bound where `growth` is one over the size."""
    if share <= 0:
        return 0.0
    leading = 1 + z * z * growth
    pull = z * z * growth * (share - 0.5)
    distance = (pull + math.sqrt(pull**2 + leading * z * z * max(variance, 0))) / leading
    return max(share - distance, 0.0)


def _poisson_low(share: float, size: float, level: float) -> float:
    """After up to three events Wilson's lower bound is too high, and Brown, Cai and DasGupta put Poisson's for it."""
    events = max(share * size, 1)
    if events >= _FEW_MISSES:
        return share
    one_sided = NormalDist().inv_cdf(level)
    # Wilson and Hilferty's form of Poisson's lower limit, as a share of the events seen.
    return share * max(1 - 1 / (9 * events) - one_sided / (3 * math.sqrt(events)), 0) ** 3


def _half_a_cluster(estimate: Estimate) -> float:
    """The correction for continuity, where misses come several rows at a time. It is 0 for independent rows."""
    beyond_one_row = estimate.step * (1 - 1 / estimate.rows_in_a_miss)
    return min(beyond_one_row, math.sqrt(estimate.moments()[1])) / 2


def _reach_with_misses(estimate: Estimate, t: float, level: float) -> float:
    """How far off a bound lies, where each further miss on the way to it adds to the variance."""
    _, variance = estimate.moments()
    # Only some rows of a group are confidently wrong, so these misses cluster half as much as others.
    step = estimate.step * (1 + 1 / estimate.rows_in_a_miss) / 2
    pull = quantile(level) ** 2 * cost_of_a_miss(estimate) * step / 2
    return pull + math.sqrt(pull**2 + t * t * variance)


class _Trials(NamedTuple):
    """A bounded metric as a share of independent trials."""

    share: float
    size: float  # which would give a proportion the metric's variance
    growth: float  # of that variance with further misses; see `_score_low`

    @property
    def variance(self) -> float:
        return self.share * (1 - self.share) / self.size

    def lowest(self, t: float, level: float) -> float:
        """The lower bound, however the variance grows on the way to it."""
        as_a_proportion = self._low(1 / self.size, t, level)
        with_misses = self._low(self.growth, t, level)
        return min(as_a_proportion, with_misses, _poisson_low(self.share, self.size, level))

    def highest(self, t: float, level: float) -> float:
        """The upper bound, likewise."""
        return 1 - self._replace(share=1 - self.share).lowest(t, level)

    def _low(self, growth: float, t: float, level: float) -> float:
        """Student's t multiplies a fall in the variance too, or the bound could reach 0. It multiplies no rise."""
        z = quantile(level)
        if_it_falls = _score_low(self.share, self.variance, growth, t)
        if_it_rises = _score_low(self.share, self.variance * (t / z) ** 2, growth, z)
        return max(if_it_falls, if_it_rises)


def _as_trials(estimate: Estimate) -> _Trials:
    value, variance = estimate.moments()
    step = estimate.step / estimate.span
    growth = cost_of_a_miss(estimate) * step
    size = effective_size(estimate)
    if variance < NO_VARIANCE:
        size = 1 / growth
    # A handful of cases can agree by luck, and one always does. So n of them never pass for more than n² trials.
    size = min(size, max(1 / step**2, 1))
    share = min(max(value / estimate.span, 0.0), 1.0)
    return _Trials(share, size, max(growth, 1 / size))


def _share(estimate: Estimate, z: float, level: float) -> Bounds:
    """Wilson's interval at the effective sample size, widened by each allowance that the estimate carries."""
    trials = _as_trials(estimate)
    low, high = trials.lowest(z, level), trials.highest(z, level)

    # The arm towards the middle of the range has its further misses, so only the other needs this.
    continuity = _half_a_cluster(estimate) / estimate.span
    if trials.share > 0.5:
        high += min(continuity, (1 - high) / 2)
    else:
        low -= min(continuity, low / 2)

    if estimate.tail_freedom is not None:
        t = _student(quantile(level), estimate.tail_freedom)
        low = min(low, _score_low(trials.share, trials.variance, 1 / trials.size, t))
    setback = estimate.setback * (quantile(level) / quantile(_USUAL_LEVEL)) ** 2
    low = min(low, trials.share - setback)

    reach = z * math.sqrt(trials.variance)
    for part in estimate.blind_spots:
        part_low, part_high = _wilson_bounds(part.value, part.size / cost_of_a_miss(estimate), quantile(level))
        low = min(low, trials.share - math.hypot(reach, part.share * (part.value - part_low)))
        high = max(high, trials.share + math.hypot(reach, part.share * (part_high - part.value)))

    low -= max(estimate.bias, 0)
    high -= min(estimate.bias, 0)
    return max(low, 0) * estimate.span, min(high, 1) * estimate.span


def _agreement(estimate: Estimate, z: float, level: float) -> Bounds:
    """As a share of the range from -1 to 1."""
    value, _ = estimate.moments()
    low, high = _share(replace(estimate, value=value + 1, span=2.0, grain=2 * estimate.step), z, level)
    return low - 1, high - 1


def _log(estimate: Estimate, z: float, level: float) -> Bounds:
    value, variance = estimate.moments()
    if value == 0:
        return 0.0, z * math.sqrt(variance)
    reach = z * math.sqrt(variance) / value
    return value * math.exp(-reach), value * math.exp(reach)


def _loss(estimate: Estimate, z: float, level: float) -> Bounds:
    """A few confident mistakes make most of a loss, so its upper bound allows for those that the sample lacks."""
    value, _ = estimate.moments()
    low, high = _log(estimate, z, level)
    low -= min(_half_a_cluster(estimate), low / 2)
    return low, max(high, value + _reach_with_misses(estimate, z, level))


def _slope(estimate: Estimate, z: float, level: float) -> Bounds:
    """Confident mistakes flatten a slope, so its lower bound allows for those that the sample lacks."""
    value, _ = estimate.moments()
    low, high = _wald(estimate, z, level)
    # However many they are, they take it no further than 0.
    with_misses = max(value - _reach_with_misses(estimate, z, level), 0.0)
    return min(low, with_misses), high + _half_a_cluster(estimate)


def _wald(estimate: Estimate, z: float, level: float) -> Bounds:
    value, variance = estimate.moments()
    if estimate.tail_freedom is not None:
        z = max(z, _student(quantile(level), estimate.tail_freedom))
    reach = max(z * math.sqrt(variance), quantile(level) * math.sqrt(estimate.model_variance))
    return value - reach, value + reach


_BY_SCALE = {
    "proportion": ("wilson", _share),
    "share": ("wilson-effective", _share),
    "graded": ("wilson-effective", _share),
    "area": ("wilson-effective", _share),
    "precision": ("wilson-effective", _share),
    "agreement": ("wilson-effective", _agreement),
    "loss": ("log", _loss),
    "ratio": ("log", _log),
    "slope": ("wald", _slope),
    "free": ("wald", _wald),
}
