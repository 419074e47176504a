"""The confusion matrix, and each class's four outcomes in it."""

from functools import cached_property

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, looked_up
from evalreport.metrics.estimates import Estimate, IntervalScale, kish_size
from evalreport.metrics.grouping import GroupSums, terms, typical_slopes
from evalreport.metrics.sampling import Sampling, distinct

TP, FP, FN, TN = range(4)


class Confusion:
    """The matrix is kept as its non-zero cells, so that thousands of classes cost no more than their rows.

    Counts are of real cases, and totals are of their weights. A prediction of `classes` is no valid answer: it has a
    cell, and is a false negative of the true class, but is no class itself.
    """

    def __init__(self, truth: Ints, predicted: Ints, classes: int, sampling: Sampling) -> None:
        self.classes = classes
        self.sampling = sampling
        self._truth = truth
        self._predicted = predicted

        possible_cells = classes * (classes + 1)
        keys = truth.astype(np.min_scalar_type(-possible_cells)) * (classes + 1) + predicted
        cells, self._cell_of_case, self.cell_counts = distinct(keys, possible_cells)
        self.cell_truth, self.cell_predicted = np.divmod(cells.astype(np.int64), classes + 1)
        self.cell_is_valid = self.cell_predicted < classes
        self.cell_is_right = self.cell_truth == self.cell_predicted
        self.cell_totals = self._cell_sums(power=1)
        self._cell_squares = self._cell_sums(power=2)
        self.total = float(self.cell_totals.sum())

        # Each has a row for each class, and the columns TP, FP, FN and TN.
        self.counts = self._outcomes(self.cell_counts.astype(np.float64)).astype(np.int64)
        self.totals = self._weighted_outcomes(self.cell_totals)
        self.squares = self._weighted_outcomes(self._cell_squares)

        self.support = self.counts[:, TP] + self.counts[:, FN]
        self.predictions = self.counts[:, TP] + self.counts[:, FP]
        self.truth_shares = (self.totals[:, TP] + self.totals[:, FN]) / self.total
        self.predicted_shares = (self.totals[:, TP] + self.totals[:, FP]) / self.total
        self.invalid_share = float(self.cell_totals[~self.cell_is_valid].sum()) / self.total

    @cached_property
    def accuracy(self) -> Estimate:
        """The share of cases that are right."""
        return self.cell_mean(self.cell_is_right, "proportion")

    @cached_property
    def by_group(self) -> GroupOutcomes:
        """The outcomes within each group, where there are groups."""
        return GroupOutcomes(self._truth, self._predicted, self.classes, self.sampling)

    def share_in_a_mistake(self, index: int) -> float:
        """How much of a group may be predicted wrongly together, as far as it concerns that class."""
        return self.sampling.share_in_a_mistake

    def at_prediction(self, by_class: Floats, if_invalid: float = 0.0) -> Floats:
        """For each cell, the value of its predicted class."""
        by_prediction: Floats = np.append(by_class, if_invalid)
        return by_prediction[self.cell_predicted]

    def sizes(self, outcomes: Bools) -> Floats:
        """For each class, how many independent cases those of these outcomes are worth."""
        if self.sampling.groups is None:
            return self.row_sizes(outcomes)
        return np.minimum(self.row_sizes(outcomes), self.by_group.groups_with(outcomes))

    def row_sizes(self, outcomes: Bools) -> Floats:
        """The same, if the rows were independent."""
        sizes = kish_size(self.totals @ outcomes, self.squares @ outcomes)
        if self.sampling.weights is not None:
            heaviest_unseen = (self._unseen_weights * outcomes).max(axis=1)
            is_limited = heaviest_unseen > 0
            in_unseen_cases = (self.totals @ outcomes)[is_limited] / heaviest_unseen[is_limited]
            sizes[is_limited] = np.minimum(sizes[is_limited], np.maximum(in_unseen_cases, 1))
        return sizes

    @cached_property
    def _unseen_weights(self) -> Floats:
        """Where a class has three of the four outcomes, what a case of the fourth would weigh, and else 0.

        Studies sample by the truth or by the prediction. Either way, tp x tn = fp x fn holds for the mean weights.
        """
        means = self.totals / np.maximum(self.counts, 1)
        opposite = means[:, [TN, FN, FP, TP]]
        neighbours = means[:, [FP, TP, TP, FP]] * means[:, [FN, TN, TN, FN]]
        is_inferred = (self.counts == 0) & (opposite > 0)
        weights: Floats = np.divide(neighbours, opposite, out=np.zeros(means.shape), where=is_inferred)
        return weights

    def influence(self, cell_slopes: Floats) -> Floats:
        """For each independent row or group, its influence on a metric in which one cell's cases have one slope."""
        return self.sampling.by_unit(self.sampling.weighted(looked_up(cell_slopes, self._cell_of_case)))

    def estimate(self, value: float, cell_slopes: Floats, size: float | None, scale: IntervalScale) -> Estimate:
        """The estimate of a metric in which the cases of one cell have one slope."""
        sampling = self.sampling
        if sampling.groups is None and not sampling.paired:
            variance = float((self._cell_squares * cell_slopes**2).sum())
            return Estimate(float(value), variance, min(size or sampling.size, sampling.units), scale)
        return sampling.estimate(value, looked_up(cell_slopes, self._cell_of_case), size, scale)

    def cell_mean(self, by_cell: Floats | Bools, scale: IntervalScale) -> Estimate:
        """The mean over the cases of a value that depends on the cell alone."""
        mean = (by_cell * self.cell_totals).sum() / self.total
        return self.estimate(mean, (by_cell - mean) / self.total, None, scale)

    def cell_ratio(self, numerators: Floats | Bools, denominators: Floats | Bools, scale: IntervalScale) -> Estimate:
        """The ratio of the sums over the cases of two values that depend on the cell alone."""
        divisor = (denominators * self.cell_totals).sum()
        ratio = (numerators * self.cell_totals).sum() / divisor
        size = self.sampling.size_of(looked_up(denominators > 0, self._cell_of_case))
        return self.estimate(ratio, (numerators - ratio * denominators) / divisor, size, scale)

    def _cell_sums(self, power: int) -> Floats:
        if self.sampling.weights is None:
            return self.cell_counts.astype(np.float64)
        return self.sampling.totals_by(self._cell_of_case, len(self.cell_counts), power)

    def _outcomes(self, by_cell: Floats) -> Floats:
        right = by_cell * self.cell_is_right
        wrong = by_cell - right
        tp = np.bincount(self.cell_truth, right, self.classes)
        fp = np.bincount(self.cell_predicted, wrong, self.classes)[: self.classes]
        fn = np.bincount(self.cell_truth, wrong, self.classes)
        return np.column_stack([tp, fp, fn, by_cell.sum() - tp - fp - fn])

    def _weighted_outcomes(self, by_cell: Floats) -> Floats:
        # True negatives come from a subtraction, whose rounding must not pass for a case.
        return np.where(self.counts > 0, self._outcomes(by_cell), 0.0)


class GroupOutcomes:
    """The four outcomes for each group and class that meet. Any other group is all true negatives of that class."""

    def __init__(self, truth: Ints, predicted: Ints, classes: int, sampling: Sampling) -> None:
        groups = sampling.groups
        assert groups is not None
        self._classes = classes
        self._group_totals = sampling.totals_by(groups, sampling.units)
        self._group_squares = sampling.totals_by(groups, sampling.units, power=2)

        is_wrong = truth != predicted
        is_false_positive = is_wrong & (predicted < classes)
        first_key = groups.astype(np.int64) * classes
        keys = np.concatenate([first_key + truth, (first_key + predicted)[is_false_positive]])
        pairs, pair_of_key, _ = distinct(keys, sampling.units * classes)
        group_of_pair, self._class_of_pair = np.divmod(pairs, classes)
        self._pair_totals = self._group_totals[group_of_pair]
        self._pair_squares = self._group_squares[group_of_pair]

        true_pair = pair_of_key[: len(truth)]
        mistaken_pair = pair_of_key[len(truth) :]

        def outcomes(drawn: Sampling, all_cases: Floats | Ints) -> Floats:
            tp = np.bincount(true_pair[~is_wrong], drawn.weights_of(~is_wrong), len(pairs))
            fp = np.bincount(mistaken_pair, drawn.weights_of(is_false_positive), len(pairs))
            fn = np.bincount(true_pair[is_wrong], drawn.weights_of(is_wrong), len(pairs))
            return np.column_stack([tp, fp, fn, all_cases - tp - fp - fn])

        self._counts = outcomes(Sampling(sampling.rows), np.bincount(groups)[group_of_pair])
        self._totals = self._squares = self._counts
        if sampling.weights is not None:
            self._totals = outcomes(sampling, self._pair_totals)
            self._squares = outcomes(Sampling(sampling.rows, weights=sampling.weights**2), self._pair_squares)

    def groups_with(self, outcomes: Bools) -> Floats:
        """For each class, the number of groups that hold any of these outcomes."""
        unmet = len(self._group_totals) - np.bincount(self._class_of_pair, minlength=self._classes)
        groups: Floats = self._by_class(self._counts @ outcomes > 0) + outcomes[TN] * unmet
        return groups

    def sums(self, slopes: Floats, squares: Floats) -> list[GroupSums]:
        """For each class, from its slopes and the sums of its squared weights in each of the four outcomes."""
        influence_squares = squares * slopes**2
        of_members = typical_slopes(influence_squares[:, [TP, FN]].sum(axis=1), squares[:, [TP, FN]].sum(axis=1))
        of_others = typical_slopes(influence_squares[:, [FP, TN]].sum(axis=1), squares[:, [FP, TN]].sum(axis=1))

        owner = self._class_of_pair
        member_totals = self._totals[:, TP] + self._totals[:, FN]
        member_squares = self._squares[:, TP] + self._squares[:, FN]
        other_squares = self._pair_squares - member_squares
        pair_slopes = slopes[owner]
        met = terms(
            np.einsum("ij,ij->i", self._totals, pair_slopes),
            np.einsum("ij,ij,ij->i", self._squares, pair_slopes, pair_slopes),
            member_totals * of_members[owner] + (self._pair_totals - member_totals) * of_others[owner],
            member_squares * of_members[owner] ** 2 + other_squares * of_others[owner] ** 2,
        )
        # In a group that never meets the class, each term is the product of one of weights and one of slopes.
        of_slopes = terms(slopes[:, TN], slopes[:, TN] ** 2, of_others, of_others**2)
        columns = []
        for met_term, unmet_weights, slope_term in zip(met, self._unmet_weights, of_slopes, strict=True):
            columns.append((self._by_class(met_term) + unmet_weights * slope_term).tolist())
        return list(map(GroupSums._make, zip(*columns, strict=True)))

    @cached_property
    def _unmet_weights(self) -> list[Floats]:
        of_all = terms(self._group_totals, self._group_squares, self._group_totals, self._group_squares)
        of_met = terms(self._pair_totals, self._pair_squares, self._pair_totals, self._pair_squares)
        return [np.maximum(whole.sum() - self._by_class(met), 0) for whole, met in zip(of_all, of_met, strict=True)]

    def _by_class(self, by_pair: Floats | Bools) -> Floats:
        return np.bincount(self._class_of_pair, by_pair, self._classes).astype(np.float64, copy=False)
