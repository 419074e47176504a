"""Logistic regression of the truth on a probability's log-odds, by Newton's method."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evalreport.core.arrays import Bools, Floats, blocks, chosen, filled, slope_type
from evalreport.core.parallel import map_blocks
from evalreport.metrics.estimates import NO_VARIANCE, carrying_cases, sum_of_squares
from evalreport.metrics.sampling import Sampling

EPSILON = float(np.finfo(np.float64).eps)

_MOST_STEPS = 200
_MOST_HALVINGS = 40
_LONGEST_STEP = 5  # in log-odds
_CONVERGED = 1e-11  # a step, relative to the coefficients
_FLAT = 1e-3  # a gradient, for cases of weight 1
_WELL_INFORMED = 2000  # the summed binomial variances from which no single case sways a fit
_FIRST_FITTED = 30_000  # cases, whose fit starts that of many more near its end
_MOST_LEVERAGE = 0.75  # Fay and Graubard's bound


@dataclass(frozen=True)
class LogisticFit:
    """The coefficients, and each case's slope on the last of them."""

    coefficients: Floats
    slopes: Floats
    # The rest matter only where single cases sway the fit.
    understatement: float = 1.0  # how many times too small the variance from those slopes tends to be
    step: float = 0.0  # how far the coefficient would move if one case went the other way
    variance: float = 0.0  # what the model expects, for a sample that lacks its surprising cases
    freedom: float | None = None  # how many cases make that up


def log_odds(probability: Floats) -> Floats:
    """Finite, even for a probability of 0 or 1."""

    def of_block(block: slice) -> Floats:
        clipped = probability[block].clip(EPSILON, 1 - EPSILON)
        odds: Floats = np.log(clipped / (1 - clipped))
        return odds

    return filled(of_block, len(probability))


def fit_line(predictor: Floats, is_positive: Bools, sampling: Sampling) -> LogisticFit | None:
    """An intercept and a slope, or None where the predictor parts the classes, so that no finite ones fit best."""
    lowest_positive, highest_positive = _range_of(chosen(predictor, is_positive))
    lowest_negative, highest_negative = _range_of(chosen(predictor, ~is_positive))
    classes_overlap = lowest_positive < highest_negative and lowest_negative < highest_positive
    if not classes_overlap:
        return None
    return _fit(_Regression(predictor, is_positive, sampling.weights, has_slope=True), sampling)


def fit_intercept(predictor: Floats, is_positive: Bools, sampling: Sampling) -> LogisticFit | None:
    """An intercept, with the slope held at 1."""
    return _fit(_Regression(predictor, is_positive, sampling.weights, has_slope=False), sampling)


def _range_of(values: Floats) -> tuple[float, float]:
    return values.min(), values.max()


@dataclass(frozen=True)
class _Regression:
    predictor: Floats
    is_positive: Bools
    weights: Floats | None
    has_slope: bool  # or else it is held at 1

    def part(self, rows: slice) -> _Regression:
        """That of some of the cases."""
        weights = None if self.weights is None else self.weights[rows]
        return _Regression(self.predictor[rows], self.is_positive[rows], weights, self.has_slope)

    def design(self) -> Floats:
        """A row for each coefficient."""
        design = np.ones((1 + self.has_slope, len(self.predictor)))
        design[1:] = self.predictor
        return design

    def residuals(self, coefficients: Floats) -> Floats:
        """Each case's truth less its fitted probability."""
        slope = coefficients[1] if self.has_slope else 1.0
        with np.errstate(over="ignore"):
            odds_against = np.exp(-slope * self.predictor - coefficients[0])
        # Both halves round alike, so a fit that saturates gives residuals of 0 on either side.
        residuals: Floats = self.is_positive - 0.5 - (1 / (1 + odds_against) - 0.5)
        return residuals

    def derivatives(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's gradient, and the information."""
        by_block = map_blocks(partial(self._block_derivatives, coefficients), blocks(len(self.predictor)))
        gradients, informations = zip(*by_block, strict=True)
        return np.sum(gradients, axis=0), np.sum(informations, axis=0)

    def _block_derivatives(self, coefficients: Floats, block: slice) -> tuple[Floats, Floats]:
        part = self.part(block)
        design = weighted = part.design()
        if part.weights is not None:
            weighted = design * part.weights
        residuals = part.residuals(coefficients)
        information = np.einsum("ki,li->kl", weighted * _variances(residuals), design)
        return np.einsum("ki,i->k", weighted, residuals), information


def _variances(residuals: Floats) -> Floats:
    sizes = abs(residuals)
    return sizes * (1 - sizes)


def _fit(regression: _Regression, sampling: Sampling) -> LogisticFit | None:
    flat = _FLAT * sampling.total / sampling.rows
    start = np.zeros(1 + regression.has_slope)
    peak = None
    stride = sampling.rows // _FIRST_FITTED
    if stride > 1 and (of_some := _peak(regression.part(slice(None, None, stride)), start, flat)):
        peak = _peak(regression, of_some[0], flat)
    peak = peak or _peak(regression, start, flat)
    if peak is None:
        return None

    coefficients, information = peak
    inverse_information = np.linalg.pinv(information)

    def slopes_in(block: slice) -> Floats:
        part = regression.part(block)
        slopes: Floats = np.einsum("k,ki->i", inverse_information[-1], part.design()) * part.residuals(coefficients)
        return slopes

    slopes = filled(slopes_in, sampling.rows, slope_type(sampling.rows))
    if information[0, 0] >= _WELL_INFORMED * sampling.total / sampling.size:
        return LogisticFit(coefficients, slopes)

    design, residuals = regression.design(), regression.residuals(coefficients)
    pulls = sampling.weighted(np.einsum("k,ki->i", inverse_information[-1], design))
    variances = sampling.weighted(_variances(residuals))
    leverages = np.einsum("ki,kl,li->i", design, inverse_information, design) * variances
    understatement = _understatement(pulls, residuals, leverages)
    expected = pulls * np.sqrt(_variances(residuals))
    step = float(abs(pulls).mean())
    return LogisticFit(coefficients, slopes, understatement, step, sum_of_squares(expected), carrying_cases(expected))


def _peak(regression: _Regression, coefficients: Floats, flat: float) -> tuple[Floats, Floats] | None:
    """The likeliest coefficients and the information there, sought from these.

    A step that overshoots the likelihood's peak is halved, as saturated scores can make it.
    """
    gradient, information = regression.derivatives(coefficients)
    for _ in range(_MOST_STEPS):
        inverse_information = np.linalg.pinv(information)
        step = inverse_information @ gradient
        if abs(step).max() < _CONVERGED * max(1, abs(coefficients).max()):
            is_stuck = abs(gradient).max() > flat or not inverse_information.any()
            if is_stuck:
                return None
            return coefficients, information
        step /= max(1, abs(step).max() / _LONGEST_STEP)
        gradient_before = gradient
        for _ in range(_MOST_HALVINGS):
            gradient, information = regression.derivatives(coefficients + step)
            if step @ gradient > -0.5 * (step @ gradient_before):
                break
            step /= 2
        coefficients = coefficients + step
    return None


def _understatement(pulls: Floats, residuals: Floats, leverages: Floats) -> float:
    """A fit bends towards its few surprising cases, which MacKinnon and White's HC3 makes up for."""
    plain = sum_of_squares(pulls * residuals)
    if plain < NO_VARIANCE:
        return 1.0
    left_out = sum_of_squares(pulls * residuals / (1 - leverages.clip(0, _MOST_LEVERAGE)))
    return left_out / plain
