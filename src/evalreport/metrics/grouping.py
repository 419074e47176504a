"""Variances for rows that come in groups.

The spread between the groups' influences (the sandwich variance) is right on average, but too small just when the
large groups happen to be ordinary ones. Kish's design effect does not depend on that luck: it comes from the groups'
sizes, and from how alike a group's rows are, of which small groups tell nearly as much as large ones. The larger of
the two is used.

A case's exposure is the size that its influence would typically have: its weight, times the root mean square of the
slopes in its true class. It stands in for a count of rows, so that cases on which a metric does not rest do not count.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.metrics.estimates import LEAST_FREEDOM, NO_VARIANCE, Estimate

# A sample that lacks its share of bad groups also looks less correlated than it is. So unseen misses are taken to
# cluster as they would with this many times the variance between the groups.
_UNSEEN_SPREAD = 3
_ROUNDING = 1e-9  # relative


class GroupSums(NamedTuple):
    """Sums over the groups. Each has an influence E and an exposure A, and its rows' squares of those, S and Q."""

    squares: float  # E²
    scaled_squares: float  # E² / A
    scaled_own_squares: float  # S / A
    exposure: float  # A
    exposure_squares: float  # A²
    row_squares: float  # Q
    scaled_row_squares: float  # Q / A

    @property
    def rows_in_a_group(self) -> float:
        """In that of a typical row."""
        return self.exposure_squares / self.row_squares


def terms(influence: Floats, own_squares: Floats, exposure: Floats, row_squares: Floats) -> list[Floats]:
    """What each group adds to each of the `GroupSums`."""
    scale = np.divide(1, exposure, out=np.zeros(len(exposure)), where=exposure > 0)
    squares = influence**2
    return [squares, squares * scale, own_squares * scale, exposure, exposure**2, row_squares, row_squares * scale]


def typical_slopes(influence_squares: Floats, weight_squares: Floats) -> Floats:
    """The root mean square of the slopes in each class, from the sums of its squared influences and weights."""
    mean_squares = np.divide(
        influence_squares, weight_squares, out=np.zeros(len(weight_squares)), where=weight_squares > 0
    )
    slopes: Floats = np.sqrt(mean_squares)
    return slopes


def between_many_groups(by_rows: Estimate, squares: float) -> Estimate:
    """The estimate from the sum of the groups' squared influences alone, which is enough for thousands of them."""
    return replace(by_rows, variance=max(squares, by_rows.moments()[1]))


def between_groups(by_rows: Estimate, sums: GroupSums) -> Estimate:
    """The estimate for grouped rows. Its variance is never less than that of independent rows."""
    _, row_variance = by_rows.moments()
    if row_variance < NO_VARIANCE:
        # Its own rows do not show how alike a group's are, so each group counts as one case.
        return by_rows
    correlation = _correlation_within_groups(sums, by_rows.size)
    even_groups = min(by_rows.size, sums.exposure**2 / sums.exposure_squares)
    by_spread = sums.squares * even_groups / max(even_groups - 1, even_groups / 2)
    design_effect = 1 + correlation * (sums.rows_in_a_group - 1)

    rows_in_a_miss = 1 + _unseen_correlation(correlation) * (sums.rows_in_a_group - 1)
    return replace(
        by_rows,
        variance=max(by_spread, row_variance * design_effect),
        freedom=max(round(by_rows.size) - 1, LEAST_FREEDOM),
        design_effect=design_effect,
        rows_in_a_miss=rows_in_a_miss,
        grain=by_rows.span * rows_in_a_miss / sums.rows_in_a_group / max(even_groups, 1),
    )


def share_in_a_miss(sums: GroupSums, groups: float) -> float:
    """How much of the rest of its group tends to go wrong with a row."""
    return _unseen_correlation(_correlation_within_groups(sums, groups))


def _unseen_correlation(correlation: float) -> float:
    between = _UNSEEN_SPREAD * correlation
    return between / (between + 1 - correlation)


def _correlation_within_groups(sums: GroupSums, groups: float) -> float:
    """The moment estimate of the intraclass correlation, as in an analysis of variance."""
    if groups < 2:
        return 1.0
    if_copies = sums.exposure - sums.scaled_row_squares
    if if_copies < _ROUNDING * sums.exposure:
        return 0.0
    # Less each row's own square, only pairs of rows are left. So a lone miss is no cluster, however small its group.
    of_pairs = sums.scaled_squares - sums.scaled_own_squares
    # Influences add up to 0, which takes the estimate's own variance out of those pairs.
    lost_in_centring = sums.squares * groups / (groups - 1) / sums.exposure
    return min(max((of_pairs + lost_in_centring) / if_copies, 0.0), 1.0)
