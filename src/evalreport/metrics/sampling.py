"""One mechanism for every variance.

A case's slope is how fast a metric moves with that case's weight, and its influence is its slope times its weight. The
sum of squared influences is the metric's variance. Summing them within groups first respects those groups, and
subtracting two models' influences pairs them.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from evalreport.core.arrays import Bools, Floats, Ints, are_sparse, blocks, filled, looked_up, renumbered, totals_by
from evalreport.core.parallel import map_blocks
from evalreport.metrics import grouping, intervals, textbook
from evalreport.metrics.estimates import (
    NO_VARIANCE,
    Estimate,
    IntervalScale,
    Textbook,
    carrying_cases,
    kish_size,
    sum_of_squares,
    undefined,
)
from evalreport.results.metric import Metric

ValuesIn = Callable[[slice], Floats | Bools]

_MANY_GROUPS = 2000  # from here on, no allowance for few or uneven groups is worth its time
_MANY_CASES = 20_000  # likewise for uneven weights
_HEAVY = 2  # times the lightest weight


@dataclass(frozen=True)
class _Cells:
    """The cases of each true class within each group, with the sums of their weights and of the squares of those."""

    group: Ints
    stratum: Ints
    totals: Floats
    squares: Floats
    squares_by_stratum: Floats


@dataclass(frozen=True)
class Sampling:
    """How the cases were drawn: one by one or in groups, and alike or with weights."""

    rows: int
    groups: Ints | None = None
    weights: Floats | None = None
    level: float = 0.95
    paired: bool = False  # whether estimates keep their influences, for a comparison
    is_textbook: bool = False  # whether intervals are to be the textbook's
    truth: Ints | None = None  # with groups, it tells which of their cases a metric rests on
    is_right: Bools | None = None  # with groups, it tells how mistakes cluster to a rate that has none of its own

    @cached_property
    def units(self) -> int:
        """The number of independent rows or groups."""
        if self.groups is None:
            return self.rows
        return int(self.groups.max()) + 1

    @property
    def is_simple(self) -> bool:
        """Whether the rows are independent and count alike, as the classic formulas assume."""
        return self.groups is None and self.weights is None

    @cached_property
    def total(self) -> float:
        """The weight of all cases."""
        if self.weights is None:
            return float(self.rows)
        return float(self.weights.sum())

    @cached_property
    def size(self) -> float:
        """How many independent cases of equal weight the sample is worth, at most."""
        return min(self.units, self._row_size)

    @cached_property
    def _row_size(self) -> float:
        """The same, if the rows were independent."""
        if self.weights is None:
            return self.rows
        return self.total**2 / sum_of_squares(self.weights)

    def weighted(self, values: Floats) -> Floats:
        """Each case's value times its weight."""
        if self.weights is None:
            return values
        return values * self.weights

    def by_unit(self, values: Floats) -> Floats:
        """The sums of the cases' values within each independent row or group."""
        if self.groups is None:
            return values
        return np.bincount(self.groups, values).astype(np.float64, copy=False)

    def weights_of(self, places: Ints | Bools | slice) -> Floats | None:
        """The weights of some cases, for NumPy's `weights` parameters."""
        if self.weights is None:
            return None
        return self.weights[places]

    def total_of(self, chosen: Bools) -> float:
        """The weight of the chosen cases."""
        if self.weights is None:
            return float(np.count_nonzero(chosen))
        return float(self.weights[chosen].sum())

    def totals_by(self, codes: Ints, length: int, power: int = 1) -> Floats:
        """For each code, the sum of its cases' weights, raised to `power`."""
        if self.weights is None:
            return totals_by(codes, length).astype(np.float64)
        weights = self.weights if power == 1 else self.weights**power
        return totals_by(codes, length, weights).astype(np.float64, copy=False)

    def units_by_class(self, labels: Ints, classes: int) -> Ints:
        """For each class, the number of independent rows or groups that hold it."""
        if self.groups is not None:
            keys = self.groups.astype(np.int64) * classes + labels
            if not are_sparse(self.units * classes, self.rows):
                is_held = np.bincount(keys, minlength=self.units * classes).reshape(-1, classes) > 0
                units: Ints = is_held.sum(axis=0)
                return units
            labels = np.unique(keys) % classes
        return totals_by(labels, classes)

    def sizes_by_class(self, labels: Ints, classes: int) -> Floats:
        """`size`, for each class."""
        units = self.units_by_class(labels, classes).astype(np.float64)
        if self.weights is None:
            return units
        return np.minimum(units, kish_size(self.totals_by(labels, classes), self.totals_by(labels, classes, power=2)))

    def size_of(self, chosen: Bools) -> float:
        """`size`, for the chosen cases."""
        return float(self.sizes_by_class(chosen.view(np.int8), 2)[1])

    def estimate(
        self, value: float, slopes: Floats, size: float | None = None, scale: IntervalScale = "share", span: float = 1.0
    ) -> Estimate:
        """The estimate of a metric with this value and these slopes, which rests on `size` cases or on all."""
        is_share_of_all = size is None and scale == "proportion"
        if size is None:
            size = self.size
        influence = self.weighted(slopes)
        estimate = Estimate(float(value), sum_of_squares(influence), min(size, self.units), scale, span)
        if scale == "area" and size <= _MANY_CASES and self._has_heavy_cases:
            # A few heavy cases on the wrong side can make up nearly all of the variance.
            estimate = replace(estimate, tail_freedom=carrying_cases(influence))
        if self.groups is not None:
            by_group = self.by_unit(influence)
            estimate = self._between_groups(estimate, influence, by_group)
            if is_share_of_all:
                estimate = self.with_step(estimate, 1 / self._row_size)
            influence = by_group
        if self.paired:
            return replace(estimate, influence=influence)
        return estimate

    @cached_property
    def _has_heavy_cases(self) -> bool:
        return self.weights is not None and bool(self.weights.max() > _HEAVY * self.weights.min())

    def with_step(self, rate: Estimate, row_step: float, share: Callable[[], float] | None = None) -> Estimate:
        """The rate with how far one more miss would move it, where a single row would move it by `row_step`.

        `share` stands in for `share_in_a_mistake`, for a rate that has mistakes of its own to go by.
        """
        step = row_step * rate.rows_in_a_miss
        if self.groups is not None and rate.moments()[1] < NO_VARIANCE:
            # It has no misses to show how they cluster, so they are taken to do as other mistakes, or the classes, do.
            together = share() if share else self.share_in_a_mistake
            step = row_step + together * (rate.step - row_step)
        return replace(rate, grain=min(step, 1.0))

    @cached_property
    def share_in_a_mistake(self) -> float:
        """How much of the rest of its group may be predicted wrongly with a row.

        Rows that share their class, as a patient's do, can be missed as one even where other mistakes are scattered.
        """
        if self.is_right is None:
            return 1.0
        is_commonest = self._strata == totals_by(self._strata, int(self._strata.max()) + 1).argmax()
        return max(self._share_that_goes_together(self.is_right), self._share_that_goes_together(is_commonest))

    def _share_that_goes_together(self, marks: Bools) -> float:
        """Of a group's rows, in having this mark or not. Where nothing shows it, all of them do."""
        if marks.all() or not marks.any():
            return 1.0
        influence = self.weighted(marks.astype(np.float64) - self.average(marks))
        return grouping.share_in_a_miss(self._group_sums(influence, self.by_unit(influence)), self.size)

    def _between_groups(self, by_rows: Estimate, by_case: Floats, by_group: Floats) -> Estimate:
        if by_rows.size > _MANY_GROUPS:
            return grouping.between_many_groups(by_rows, sum_of_squares(by_group))
        return grouping.between_groups(by_rows, self._group_sums(by_case, by_group))

    def _group_sums(self, by_case: Floats, by_group: Floats) -> grouping.GroupSums:
        cells = self._cells
        squares = by_case**2
        influence_squares = np.bincount(self._strata, squares).astype(np.float64, copy=False)
        slopes = grouping.typical_slopes(influence_squares, cells.squares_by_stratum)[cells.stratum]
        exposure = np.bincount(cells.group, cells.totals * slopes).astype(np.float64, copy=False)
        row_squares = np.bincount(cells.group, cells.squares * slopes**2).astype(np.float64, copy=False)
        terms = grouping.terms(by_group, self.by_unit(squares), exposure, row_squares)
        return grouping.GroupSums(*(float(term.sum()) for term in terms))

    @cached_property
    def _strata(self) -> Ints:
        if self.truth is None:
            return np.zeros(self.rows, np.intp)
        return self.truth

    @cached_property
    def _cells(self) -> _Cells:
        assert self.groups is not None
        strata = int(self._strata.max()) + 1
        keys, cell_of_case, _ = distinct(self.groups.astype(np.int64) * strata + self._strata, self.units * strata)
        group, stratum = np.divmod(keys, strata)
        totals = self.totals_by(cell_of_case, len(keys))
        squares = self.totals_by(cell_of_case, len(keys), power=2)
        return _Cells(group, stratum, totals, squares, self.totals_by(self._strata, strata, power=2))

    def average(self, values: Floats | Bools) -> float:
        """The weighted mean of a value for each case."""
        return float(np.average(values, weights=self.weights))

    def mean(self, values: Floats | Bools, scale: IntervalScale = "proportion", span: float = 1.0) -> Estimate:
        """The estimate of the mean of a value for each case."""
        return self.mean_by_block(lambda block: values[block], scale, span)

    def mean_by_block(self, values_in: ValuesIn, scale: IntervalScale, span: float = 1.0) -> Estimate:
        """The same, of values that are worked out for a block of cases at a time, and held only if they must be."""
        if self.is_simple and not self.paired:
            mean, squares = _mean_and_squares(values_in, self.rows)
            return Estimate(mean, squares / self.rows**2, self.rows, scale, span)
        slopes = filled(values_in, self.rows)
        mean = self.average(slopes)
        slopes -= mean
        slopes /= self.total
        return self.estimate(mean, slopes, scale=scale, span=span)

    def ratio(self, tops: Ints, bottoms: Ints) -> Estimate:
        """The share of some trials that succeed, where each case has several. There must be some."""
        total = float(self.weighted(bottoms.astype(np.float64)).sum())
        value = float(self.weighted(tops.astype(np.float64)).sum()) / total
        return self.estimate(value, (tops - value * bottoms) / total, self.size_of(bottoms > 0))

    def subset(self, rows: Ints) -> Sampling:
        """That of the cases in these places."""
        groups = truth = is_right = None
        if self.groups is not None:
            groups = renumbered(self.groups[rows])
        if self.truth is not None:
            truth = self.truth[rows]
        if self.is_right is not None:
            is_right = self.is_right[rows]
        weights = self.weights_of(rows)
        return replace(self, rows=len(rows), groups=groups, weights=weights, truth=truth, is_right=is_right)

    def proportion(self, hits: Bools, among: Bools, reason: str) -> Estimate:
        """The share of the cases `among` that are `hits`. Where there are none, it is undefined for that reason."""
        total = self.total_of(among)
        if not total:
            return undefined(reason)
        hits = hits & among
        value = self.total_of(hits) / total
        estimate = Estimate(value, value * (1 - value) / total, total, "proportion")
        if not self.is_simple:
            estimate = self.estimate(value, (hits - value * among) / total, self.size_of(among), "proportion")
        if self.groups is not None:
            squares = float(self.totals_by(among.view(np.int8), 2, power=2)[1])
            estimate = self.with_step(estimate, squares / total**2)
        if not self.is_textbook:
            return estimate

        def resampled() -> Floats:
            tops, bottoms = (self.by_unit(self.weighted(chosen.astype(np.float64))) for chosen in (hits, among))
            return textbook.resampled_ratio(tops, bottoms)

        return replace(estimate, textbook=Textbook("wilson" if self.is_simple else None, resampled))

    def metric(self, estimate: Estimate) -> Metric:
        """The estimate as it is stored, with its interval."""
        if estimate.value is None or estimate.variance is None:
            return Metric(estimate.value, reason=estimate.reason)
        if estimate.textbook is None:
            method, low, high = intervals.interval(estimate, self.level)
            metric = Metric(estimate.value, low, high, method)
        else:
            metric = textbook.metric(estimate, self.level)
        if self.groups is None:
            return metric
        return structs.replace(metric, method=f"{metric.method}-grouped")


def _mean_and_squares(values_in: ValuesIn, rows: int) -> tuple[float, float]:
    """The mean, and the sum of the squared deviations from it: those within the blocks, and those between them."""

    def of_block(block: slice) -> tuple[int, float, float]:
        values = values_in(block)
        total = float(values.sum(dtype=np.float64))
        return len(values), total, sum_of_squares(np.subtract(values, total / len(values), dtype=np.float64))

    sizes, totals, squares = np.array(list(map_blocks(of_block, blocks(rows)))).T
    mean = float(totals.sum() / rows)
    return mean, float(squares.sum() + (sizes * (totals / sizes - mean) ** 2).sum())


def distinct(keys: Ints, limit: int) -> tuple[Ints, Ints, Ints]:
    """The distinct keys, each key's place among them, and their counts."""
    if are_sparse(limit, len(keys)):
        return np.unique(keys, return_inverse=True, return_counts=True)
    counts = totals_by(keys, limit)
    present = np.flatnonzero(counts)
    places = np.cumsum(counts > 0) - 1
    return present, looked_up(places.astype(keys.dtype), keys), counts[present]
