"""Whether probabilities mean what they say."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, blocks, chosen, filled, score_in_block, sort_in_place, totals_by
from evalreport.core.parallel import map_blocks
from evalreport.metrics import logistic
from evalreport.metrics.curves import rounded
from evalreport.metrics.estimates import Estimate, IntervalScale, undefined
from evalreport.metrics.sampling import Sampling, ValuesIn
from evalreport.metrics.sweep import weight_reaching
from evalreport.results.curves import Calibration, Curve, ReliabilityBin

BINS = 10
_HISTOGRAM_BINS = 20
_SHARES_KEPT = 100  # the points on the curve of error by share kept
_MANY_CASES = 100_000  # from here on, one more mistake is nothing beside the sampling error


@dataclass(frozen=True)
class Forecast:
    """For each case, the stated probability of an event, and whether it came about."""

    probability: Floats
    happened: Bools

    def gaps(self, block: slice) -> Floats:
        """For some cases, what was stated less what came about."""
        return self.probability[block] - self.happened[block]

    def variances(self, block: slice) -> Floats:
        """For some cases, the variance of the event if what was stated is true."""
        return self.probability[block] * (1 - self.probability[block])

    @cached_property
    def fine_bins(self) -> Ints:
        """Each case's bin in the histograms."""
        inner_edges = np.linspace(0, 1, _HISTOGRAM_BINS + 1)[1:-1, None]

        def of_block(block: slice) -> Ints:
            # So few edges are counted in a quarter of the time of a search.
            edges_passed: Ints = (self.probability[block] > inner_edges).view(np.int8).sum(axis=0, dtype=np.int8)
            return edges_passed

        return filled(of_block, len(self.probability), np.int8)

    @cached_property
    def bins(self) -> Ints:
        """Each case's place among the ten equal bins."""
        return self.fine_bins // (_HISTOGRAM_BINS // BINS)

    def sums_by_bin(self, values_in: ValuesIn, sampling: Sampling) -> Floats:
        """For each of the ten bins, the weighted sum of its cases' values."""
        bins = self.bins

        def of_block(block: slice) -> Floats:
            weights = sampling.weights_of(block)
            values = values_in(block) if weights is None else values_in(block) * weights
            return np.bincount(bins[block], values, BINS).astype(np.float64)

        return sum(map_blocks(of_block, blocks(len(bins))), start=np.zeros(BINS))


def log_loss(truth: Ints, scores: Floats, sampling: Sampling) -> Estimate:
    """The mean of minus the logarithm of the true class's probability."""

    def own_probabilities(block: slice) -> Floats:
        return score_in_block(scores, truth, block).clip(logistic.EPSILON, 1 - logistic.EPSILON)

    loss = sampling.mean_by_block(lambda block: -np.log(own_probabilities(block)), "loss")
    if loss.size > _MANY_CASES:
        return loss
    own = filled(own_probabilities, len(truth))
    # Had a case gone the other way, it would have cost about its log-odds against one of the other classes.
    cost_of_a_miss = sampling.average(abs(logistic.log_odds(own))) + float(np.log(max(len(scores) - 1, 1)))
    return replace(loss, grain=loss.step * cost_of_a_miss)


def brier_of_event(forecast: Forecast, sampling: Sampling) -> Estimate:
    """The mean squared error of one probability."""
    return sampling.mean_by_block(lambda block: forecast.gaps(block) ** 2, "graded")


def brier_of_classes(truth: Ints, scores: Floats, sampling: Sampling) -> Estimate:
    """The mean of the squared errors of all classes' probabilities, added up."""

    def squared_errors(block: slice) -> Floats:
        own = score_in_block(scores, truth, block)
        of_all_classes = np.einsum("ij,ij->j", scores[:, block], scores[:, block])
        errors: Floats = np.maximum(of_all_classes - own**2, 0) + (1 - own) ** 2
        return errors

    return sampling.mean_by_block(squared_errors, "graded", span=2.0)


def expected_calibration_error(forecast: Forecast, sampling: Sampling) -> Estimate:
    """The mean gap between what was stated and what came about, in ten equal bins."""
    gap_by_bin = forecast.sums_by_bin(forecast.gaps, sampling)
    return Estimate(float(abs(gap_by_bin).sum()) / sampling.total)


def calibration_slope(forecast: Forecast, sampling: Sampling) -> Estimate:
    """The slope of the logistic regression of the event on its log-odds."""
    return _last_coefficient(logistic.fit_line, forecast, sampling, "slope")


def calibration_intercept(forecast: Forecast, sampling: Sampling) -> Estimate:
    """The intercept of that regression, with the slope held at 1."""
    return _last_coefficient(logistic.fit_intercept, forecast, sampling, "free")


def _last_coefficient(
    fit: Callable[[Floats, Bools, Sampling], logistic.LogisticFit | None],
    forecast: Forecast,
    sampling: Sampling,
    scale: IntervalScale,
) -> Estimate:
    if forecast.happened.all() or not forecast.happened.any():
        return undefined("one-class")
    fitted = fit(logistic.log_odds(forecast.probability), forecast.happened, sampling)
    if fitted is None:
        return undefined("no-fit")
    size = float(sampling.sizes_by_class(forecast.happened.view(np.int8), 2).min())
    estimate = sampling.estimate(fitted.coefficients[-1], fitted.slopes, size, scale)
    variance = estimate.moments()[1] * fitted.understatement
    grain = fitted.step * estimate.rows_in_a_miss
    return replace(
        estimate, variance=variance, grain=grain, tail_freedom=fitted.freedom, model_variance=fitted.variance
    )


def calibration(of_class: str | None, forecast: Forecast, of_prediction: Forecast, sampling: Sampling) -> Calibration:
    """What the figures draw. `of_prediction` is the confidence in each prediction, against its being right."""
    # With weights, the histograms keep the number of cases and take the shape of the population.
    totals = sampling.totals_by(2 * forecast.fine_bins + forecast.happened, 2 * _HISTOGRAM_BINS)
    misses_and_hits = (totals * (sampling.rows / sampling.total)).round().astype(np.int64).tolist()
    return Calibration(
        of_class=of_class,
        bins=_reliability(forecast, sampling),
        edges=rounded(np.linspace(0, 1, _HISTOGRAM_BINS + 1)),
        hits=tuple(misses_and_hits[1::2]),
        misses=tuple(misses_and_hits[::2]),
        error_by_share_kept=_error_by_share_kept(of_prediction, sampling),
    )


def _reliability(forecast: Forecast, sampling: Sampling) -> tuple[ReliabilityBin, ...]:
    counts = totals_by(forecast.bins, BINS)
    totals = sampling.totals_by(forecast.bins, BINS)
    stated = forecast.sums_by_bin(lambda block: forecast.probability[block], sampling)
    bins = []
    for index in np.flatnonzero(counts).tolist():
        observed = sampling.proportion(forecast.happened, forecast.bins == index, "no-rows")
        bins.append(
            ReliabilityBin(
                low=index / BINS,
                high=(index + 1) / BINS,
                rows=int(counts[index]),
                mean_score=float(stated[index] / totals[index]),
                observed=sampling.metric(observed),
            )
        )
    return tuple(bins)


def _error_by_share_kept(of_prediction: Forecast, sampling: Sampling) -> Curve:
    """Cases of equal confidence are kept or passed on together, since no rule could part them."""
    confidence = of_prediction.probability
    ordered = confidence.copy()
    sort_in_place(ordered)
    cuts = np.unique(ordered[np.arange(_SHARES_KEPT) * len(ordered) // _SHARES_KEPT])[::-1]
    kept = (len(ordered) - ordered.searchsorted(cuts)).astype(np.float64)
    del ordered
    if sampling.weights is not None:
        kept = weight_reaching(confidence, sampling.weights, cuts)
    is_wrong = ~of_prediction.happened
    wrong = weight_reaching(chosen(confidence, is_wrong), sampling.weights_of(is_wrong), cuts)
    return Curve(rounded(kept / sampling.total), rounded(wrong / kept))
