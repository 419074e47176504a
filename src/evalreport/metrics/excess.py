"""Whether some cases are misjudged more often than other cases of the same classes.

The test is the one-sided likelihood-ratio test for two proportions, with each case's expected error taken from its own
class, so that a different mix of classes counts for nothing. Groups and weights divide its statistic by a design
effect, as in Rao and Scott's correction. That cannot tell a few bad groups from chance however bad they are, so groups
are also put to Wilcoxon's rank-sum test.
"""

import math
from functools import cached_property

import numpy as np
from msgspec import Struct

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.metrics.estimates import NO_VARIANCE, sum_of_squares
from evalreport.metrics.group_ranks import GroupRanks, sums_by_group
from evalreport.metrics.serial import Memory, memory, serial_effect

_TINY = 1e-12  # keeps a logarithm finite


class Tally(Struct, frozen=True):
    """Sums over each of several sets of cases, or 0-dimensional ones over one set."""

    cases: Floats
    mistakes: Floats
    expected: Floats  # the mistakes that they would make at their classes' overall rates

    def summed(self) -> Tally:
        """Of all the sets together."""
        return Tally(np.asarray(self.cases.sum()), np.asarray(self.mistakes.sum()), np.asarray(self.expected.sum()))

    def scaled(self, factor: float) -> Tally:
        """As if there were so many times the cases."""
        return Tally(self.cases * factor, self.mistakes * factor, self.expected * factor)


def surprise(part: Tally, whole: Tally) -> Floats:
    """Minus the logarithm of about the mid-p value, for each part. It is 0 for a part with no excess of mistakes."""
    expected = part.expected * whole.mistakes / np.maximum(whole.expected, _TINY)
    inside = _half_deviance(part.cases, part.mistakes, expected)
    outside = _half_deviance(whole.cases - part.cases, whole.mistakes - part.mistakes, whole.mistakes - expected)
    half_deviance = np.where(part.mistakes > expected, inside + outside, 0.0)
    # Mills's bound on the normal tail at the deviance's square root.
    bound: Floats = half_deviance + np.log(np.maximum(4 * math.pi * half_deviance, 1)) / 2
    return bound


def _half_deviance(cases: Floats, mistakes: Floats, expected: Floats) -> Floats:
    return _log_ratio(mistakes, expected) + _log_ratio(cases - mistakes, cases - expected)


def _log_ratio(observed: Floats, expected: Floats) -> Floats:
    observed = np.maximum(observed, _TINY)
    return observed * np.log(observed / np.maximum(expected, _TINY))


class Excess(Struct, frozen=True):
    """How the cases inside some part differ from those outside it. Rates and amounts are weighted."""

    surprise: float
    error_rate: float
    usual_rate: float  # what it would be if each class did as well inside as it does outside
    extra_mistakes: float

    def is_at_least(self, ratio: float, gap: float) -> bool:
        """Whether the error rate is so many times the usual one, or so far above it."""
        return self.error_rate >= min(ratio * self.usual_rate, self.usual_rate + gap)


_NO_EXCESS = Excess(0.0, 0.0, 0.0, 0.0)


class Outcomes(Struct, frozen=True, dict=True):
    """Each case's class or, with several labels, its set of them, and whether the model is wrong on it."""

    truth: Ints
    is_wrong: Bools
    groups: Ints | None = None
    weights: Floats | None = None

    def subset(self, rows: Ints) -> Outcomes:
        """The cases in these places."""
        groups = weights = None
        if self.groups is not None:
            groups = self.groups[rows]
        if self.weights is not None:
            weights = self.weights[rows]
        return Outcomes(self.truth[rows], self.is_wrong[rows], groups, weights)

    @property
    def is_plain(self) -> bool:
        """Whether the cases are independent, and count alike."""
        return self.groups is None and self.weights is None

    @cached_property
    def _by_class(self) -> tuple[Floats, Floats]:
        return self._sums_by_class(slice(None))

    @cached_property
    def class_rates(self) -> Floats:
        """Each class's error rate."""
        cases, mistakes = self._by_class
        return mistakes / np.maximum(cases, _TINY)

    @cached_property
    def unweighted_rates(self) -> Floats:
        """Each class's error rate, with every case counted once."""
        return Outcomes(self.truth, self.is_wrong).class_rates

    @property
    def total_mistakes(self) -> float:
        """The weight of all mistakes."""
        return float(self._by_class[1].sum())

    @cached_property
    def _classes(self) -> int:
        return int(self.truth.max(initial=0)) + 1

    def _sums_by_class(self, rows: Ints | slice) -> tuple[Floats, Floats]:
        weights = None
        if self.weights is not None:
            weights = self.weights[rows]
        cells = 2 * self.truth[rows].astype(np.intp) + self.is_wrong[rows]
        sums = np.bincount(cells, weights, 2 * self._classes).reshape(-1, 2).astype(np.float64)
        return sums.sum(axis=1), sums[:, 1]

    def excess(self, is_inside: Bools) -> Excess:
        """The test of the cases inside against the rest."""
        all_cases, all_mistakes = self._by_class
        cases, mistakes = self._sums_by_class(np.flatnonzero(is_inside))
        expected = cases * self.class_rates
        if mistakes.sum() <= expected.sum():
            return _NO_EXCESS
        part = Tally(cases, mistakes, expected).summed()
        whole = Tally(all_cases, all_mistakes, all_mistakes).summed()

        # A class that has no case outside is held against itself.
        other_cases = all_cases - cases
        has_others = other_cases > _TINY * all_cases
        usual_rates = np.divide(all_mistakes - mistakes, other_cases, out=self.class_rates.copy(), where=has_others)
        usual_mistakes = float((cases * usual_rates).sum())
        return Excess(
            surprise=self._surprise(part, whole, is_inside, cases / np.maximum(all_cases, _TINY)),
            error_rate=float(part.mistakes / part.cases),
            usual_rate=usual_mistakes / float(part.cases),
            extra_mistakes=float(part.mistakes) - usual_mistakes,
        )

    def _surprise(self, part: Tally, whole: Tally, is_inside: Bools, inside_shares: Floats) -> float:
        """`inside_shares` has the share of each class that is inside."""

        def divided_by(design_effect: float) -> float:
            return float(surprise(part.scaled(1 / design_effect), whole.scaled(1 / design_effect)))

        if self.is_plain:
            return divided_by(1)
        weights, residual = self._case_weights, self._residuals
        exposure = is_inside - inside_shares[self.truth]
        # Each case's term in the statistic if there is no effect, and its spread about the effect that fits.
        terms = exposure * residual
        if sum_of_squares(np.sqrt(weights) * terms) < NO_VARIANCE:
            return divided_by(1)
        leverage = exposure**2
        spread = terms - leverage * (weights * terms).sum() / (weights * leverage).sum()
        weight_effect = 1.0
        if self.weights is not None:
            # The terms show heavy mistakes, and the spread heavy right cases.
            weight_effect = max(_weight_effect(weights, terms), _weight_effect(weights, spread))
        if self._group_ranks is None or self.groups is None:
            return divided_by(weight_effect)
        # Each of the two estimates sees what the other cannot.
        group_effect = max(1.0, self._group_effect(self.groups, exposure), _sandwich(self.groups, weights * spread))
        by_design = divided_by(weight_effect * group_effect)
        by_ranks = min(self._group_ranks.surprise(is_inside), divided_by(weight_effect))
        return max(by_design, by_ranks)

    def _group_effect(self, groups: Ints, exposure: Floats) -> float:
        """A contrast between whole groups is held to no effect at all, so that a few bad groups prove nothing."""
        group_weights, group_residuals = self._by_group
        group_exposure = sums_by_group(groups, self._case_weights * exposure) / group_weights
        residuals = self._case_weights * self._residuals
        within = exposure - group_exposure[groups]
        # Within a group, cases may be inside in runs and wrong in runs, as the frames of a video are.
        variance = sum_of_squares(within * residuals) * serial_effect(memory(within), self._memory_of_mistakes)
        variance += sum_of_squares(group_exposure * group_residuals)
        return variance / sum_of_squares(exposure * residuals)

    @cached_property
    def _memory_of_mistakes(self) -> Memory:
        """Beyond what their group explains."""
        group_weights, group_residuals = self._by_group
        return memory(self._residuals - (group_residuals / group_weights)[self.groups])

    @cached_property
    def _by_group(self) -> tuple[Floats, Floats]:
        """Each group's weight, and its mistakes beyond those expected."""
        assert self.groups is not None
        weights = np.maximum(sums_by_group(self.groups, self._case_weights), _TINY)
        return weights, sums_by_group(self.groups, self._case_weights * self._residuals)

    @cached_property
    def _case_weights(self) -> Floats:
        if self.weights is None:
            return np.ones(len(self.truth))
        return self.weights

    @cached_property
    def _residuals(self) -> Floats:
        return self.is_wrong - self.class_rates[self.truth]

    @cached_property
    def _group_ranks(self) -> GroupRanks | None:
        if self.groups is None:
            return None
        deviations = np.sqrt(self.class_rates * (1 - self.class_rates))[self.truth]
        return GroupRanks(self.groups, self._case_weights * self._residuals, self._case_weights * deviations)


def _weight_effect(weights: Floats, terms: Floats) -> float:
    """The variance of the terms' sum with these weights, over what it would be if they counted independent cases."""
    return sum_of_squares(weights * terms) / max(sum_of_squares(np.sqrt(weights) * terms), NO_VARIANCE)


def _sandwich(groups: Ints, spread: Floats) -> float:
    """The design effect that many groups show by their spread, in whatever order the rows come."""
    return sum_of_squares(sums_by_group(groups, spread)) / max(sum_of_squares(spread), NO_VARIANCE)
