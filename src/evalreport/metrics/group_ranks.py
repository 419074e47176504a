"""Whether the groups that reach into some part are among the worst, by Wilcoxon's rank-sum test.

Ranks assume nothing of how groups differ. Five groups that are the worst of fifty are beyond chance, and one group
that is always wrong is not.
"""

import math

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.metrics.estimates import NO_VARIANCE, sum_of_squares


class GroupRanks:
    """Each case has its group, its mistakes beyond those expected, and the standard deviation of that."""

    def __init__(self, groups: Ints, residuals: Floats, deviations: Floats) -> None:
        self._groups = groups
        self._residuals = residuals
        self._deviations = deviations
        excess, independent, shared = self._sums(slice(None))
        self._is_present = np.bincount(groups) > 0
        # The correlation within groups, by the method of moments.
        correlation = (sum_of_squares(excess) - independent.sum()) / max(shared.sum(), NO_VARIANCE)
        self._correlation = min(max(correlation, 0.0), 1.0)
        self._whole_scores = self._scores(slice(None))

    def surprise(self, is_inside: Bools) -> float:
        """Minus the logarithm of the p value. A group that reaches inside is judged by its cases there alone."""
        rows = np.flatnonzero(is_inside)
        reaches_inside = np.bincount(self._groups[rows], minlength=len(self._is_present)) > 0
        others = np.sort(self._whole_scores[self._is_present & ~reaches_inside])
        if not len(others):
            return 0.0
        inside = self._scores(rows)[reaches_inside[: self._groups[rows].max() + 1]]
        # Mann and Whitney's count of the pairs in which the other group is the worse. A tie is half a pair.
        places = (others.searchsorted(inside, "left") + others.searchsorted(inside, "right")) / 2
        return rank_sum_surprise(float((len(others) - places).sum()), len(inside), len(others))

    def _sums(self, rows: Ints | slice) -> tuple[Floats, Floats, Floats]:
        """By group: the excess, its variance among independent cases, and what a correlation of 1 adds to that."""
        groups, deviations = self._groups[rows], self._deviations[rows]
        independent = sums_by_group(groups, deviations**2)
        shared = sums_by_group(groups, deviations) ** 2 - independent
        return sums_by_group(groups, self._residuals[rows]), independent, shared

    def _scores(self, rows: Ints | slice) -> Floats:
        """Each group's excess in standard deviations. Those with none are tied, or size alone would rank them."""
        excess, independent, shared = self._sums(rows)
        variance = np.maximum(independent + self._correlation * shared, NO_VARIANCE)
        scores: Floats = np.maximum(excess, 0) / np.sqrt(variance)
        return scores


def sums_by_group(groups: Ints, values: Floats) -> Floats:
    """An entry for each group up to the last that occurs."""
    return np.bincount(groups, values).astype(np.float64, copy=False)


def rank_sum_surprise(inversions: float, inside: int, others: int) -> float:
    """Minus the logarithm of the chance of at most so many pairs out of order.

    The orders that have so few are counted by the volume that they fill, which overstates their number a little in
    the far tail, and greatly elsewhere.
    """
    reach = inversions + 0.5 + inside * (inside + 1) / 4
    log_orders = max(inside * math.log(reach) - 2 * math.lgamma(inside + 1), 0.0)
    log_all_orders = math.lgamma(inside + others + 1) - math.lgamma(inside + 1) - math.lgamma(others + 1)
    return max(log_all_orders - log_orders, 0.0)
