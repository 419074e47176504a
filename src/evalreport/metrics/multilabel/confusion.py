"""Each label's four outcomes, in the form in which `Rates` takes each class's."""

from functools import cached_property

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.multilabel import LabelMatrix, cells_of, count_by_case, count_by_label
from evalreport.metrics.confusion import FN, FP, TN, TP, Confusion, GroupOutcomes
from evalreport.metrics.estimates import Estimate, IntervalScale, kish_size
from evalreport.metrics.grouping import share_in_a_miss
from evalreport.metrics.multilabel.clusters import allowing_for_clusters
from evalreport.metrics.sampling import Sampling, distinct


class LabelConfusion(Confusion):
    """The labels that are found, added and missed are sparse, and all the rest that is known is a true negative.

    No two cases need share a cell, so wherever a `Confusion` takes a slope for each cell, this takes one for each case.
    """

    def __init__(self, truth: LabelMatrix, predicted: LabelMatrix, unknown: LabelMatrix, sampling: Sampling) -> None:
        self.classes = truth.shape[0]
        self.sampling = sampling
        self.total = sampling.total
        self.hits = truth.multiply(predicted)
        self.additions = predicted > truth + unknown
        self.misses = truth > predicted
        self.unknown = unknown

        self.counts = self._sums(None).astype(np.int64)
        self.totals = self.squares = self.counts.astype(np.float64)
        if sampling.weights is not None:
            # True negatives come from a subtraction, whose rounding must not pass for a case.
            self.totals = np.where(self.counts > 0, self._sums(sampling.weights), 0.0)
            self.squares = np.where(self.counts > 0, self._sums(sampling.weights**2), 0.0)
        self.support = self.counts[:, TP] + self.counts[:, FN]
        self.predictions = self.counts[:, TP] + self.counts[:, FP]

    @property
    def marked(self) -> list[LabelMatrix]:
        """All that is no true negative: TP, FP and FN in their order, and then what is unknown."""
        return [self.hits, self.additions, self.misses, self.unknown]

    @cached_property
    def by_case(self) -> Ints:
        """Each case's number of TP, FP, FN and TN, with a row for each outcome."""
        tp, fp, fn, unknown = map(count_by_case, self.marked)
        return np.array([tp, fp, fn, self.classes - tp - fp - fn - unknown])

    @cached_property
    def by_group(self) -> GroupOutcomes:
        return _LabelsByGroup(self)

    def share_in_a_mistake(self, index: int) -> float:
        return float(self._shares_in_a_mistake[index])

    @cached_property
    def _shares_in_a_mistake(self) -> Floats:
        """`Sampling.share_in_a_mistake` for every label, without a pass over the cases for each."""
        shares: Floats = np.maximum(self._shares_that_go_together([FP, FN]), self._shares_that_go_together([TP, FN]))
        return shares

    def _shares_that_go_together(self, outcomes: list[int]) -> Floats:
        is_marked = np.isin(np.arange(4), outcomes)
        is_shown = (self.counts @ is_marked > 0) & (self.counts @ ~is_marked > 0)
        totals = self.totals.sum(axis=1)
        rates = self.totals @ is_marked / np.where(is_shown, totals, 1)
        sums = self.by_group.sums(is_marked - rates[:, None], self.squares)
        sizes = np.minimum(kish_size(totals, self.squares.sum(axis=1)), self.by_group.groups_with(np.ones(4, bool)))
        shares = np.ones(self.classes)
        for label in np.flatnonzero(is_shown).tolist():
            shares[label] = share_in_a_miss(sums[label], sizes[label])
        return shares

    def case_slopes(self, slopes: Floats) -> Floats:
        """From how a metric moves with each outcome of each label, how it moves with each case.

        A case's slope is the sum over its labels, which is how intervals allow for labels that occur together.
        """
        of_negatives = slopes[:, TN]
        by_case: Floats = of_negatives.sum() - of_negatives @ self.unknown
        for outcome in (TP, FP, FN):
            by_case += (slopes[:, outcome] - of_negatives) @ self.marked[outcome]
        return by_case

    def influence(self, cell_slopes: Floats) -> Floats:
        return self.sampling.by_unit(self.sampling.weighted(cell_slopes))

    def estimate(self, value: float, cell_slopes: Floats, size: float | None, scale: IntervalScale) -> Estimate:
        estimate = self.sampling.estimate(value, cell_slopes, size, scale)
        return allowing_for_clusters(estimate, self.influence(cell_slopes))

    def _sums(self, weights: Floats | None) -> Floats:
        if weights is None:
            whole = float(self.sampling.rows)
            tp, fp, fn, unknown = map(count_by_label, self.marked)
        else:
            whole = float(weights.sum())
            tp, fp, fn, unknown = (matrix @ weights for matrix in self.marked)
        return np.column_stack([tp, fp, fn, whole - tp - fp - fn - unknown])


class PooledLabels(LabelConfusion):
    """The outcomes of all labels added up, as those of one label. Its rates are the micro averages."""

    def __init__(self, labels: LabelConfusion) -> None:
        self.classes = 1
        self.sampling = labels.sampling
        self.by_case = labels.by_case
        self.counts = labels.counts.sum(axis=0, keepdims=True)
        self.totals = labels.totals.sum(axis=0, keepdims=True)
        self.squares = labels.squares.sum(axis=0, keepdims=True)
        self.support = labels.support.sum(keepdims=True)

    def share_in_a_mistake(self, index: int) -> float:
        return 1.0

    def sizes(self, outcomes: Bools) -> Floats:
        return np.array([self.sampling.size_of(self.by_case[outcomes].sum(axis=0) > 0)])

    def row_sizes(self, outcomes: Bools) -> Floats:
        rows = Sampling(self.sampling.rows, weights=self.sampling.weights)
        return np.array([rows.size_of(self.by_case[outcomes].sum(axis=0) > 0)])

    def case_slopes(self, slopes: Floats) -> Floats:
        by_case: Floats = np.einsum("i,ij", slopes[0], self.by_case)
        return by_case


class _LabelsByGroup(GroupOutcomes):
    def __init__(self, confusion: LabelConfusion) -> None:
        sampling, groups = confusion.sampling, confusion.sampling.groups
        assert groups is not None
        self._classes = confusion.classes
        self._group_totals = sampling.totals_by(groups, sampling.units)
        self._group_squares = sampling.totals_by(groups, sampling.units, power=2)

        cells = [cells_of(matrix) for matrix in confusion.marked]
        labels, cases = np.concatenate(cells, axis=1)
        kind_of_cell = np.arange(len(cells)).repeat([len(of_kind) for of_kind, _ in cells])
        keys = groups[cases].astype(np.int64) * self._classes + labels
        pairs, pair_of_cell, _ = distinct(keys, sampling.units * self._classes)
        group_of_pair, self._class_of_pair = np.divmod(pairs, self._classes)

        def sums(weights: Floats | None, whole: Floats | Ints) -> Floats:
            flat = np.bincount(pair_of_cell * len(cells) + kind_of_cell, weights, len(pairs) * len(cells))
            outcomes = flat.reshape(-1, len(cells)).astype(np.float64)
            outcomes[:, TN] = whole[group_of_pair] - outcomes.sum(axis=1)  # in place of what is unknown
            return outcomes

        self._counts = self._totals = self._squares = sums(None, np.bincount(groups))
        if sampling.weights is not None:
            self._totals = sums(sampling.weights[cases], self._group_totals)
            self._squares = sums(sampling.weights[cases] ** 2, self._group_squares)

        # The groups that never meet a label are all but the whole of those that do, unknown cases included.
        self._pair_totals = self._group_totals[group_of_pair]
        self._pair_squares = self._group_squares[group_of_pair]
        self._unmet_weights = list(self._unmet_weights)
        self._pair_totals = self._totals.sum(axis=1)
        self._pair_squares = self._squares.sum(axis=1)
