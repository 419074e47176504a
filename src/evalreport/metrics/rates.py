"""Rates of each class against the rest, such as precision and recall, and their averages."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.metrics.averages import allowing_for_small_classes
from evalreport.metrics.confusion import FN, FP, TN, TP, Confusion
from evalreport.metrics.estimates import Estimate, IntervalScale, size_of_average, undefined
from evalreport.metrics.grouping import between_groups

Coefficients = tuple[int, int, int, int]  # of tp, fp, fn and tn

_FAR_LIGHTER = 4  # times: more than chance makes of uneven weights, so the cases come from another stratum


@dataclass(frozen=True)
class Rate:
    """One rate for every class. Where it is undefined, its value and slopes are 0."""

    confusion: Confusion
    values: Floats
    slopes: Floats  # (classes, 4): how it moves with one more tp, fp, fn or tn
    sizes: Floats
    steps: Floats  # how far one more row that goes the rarer way would move it
    biases: Floats  # small in one class, but an average over many has a smaller error and the same bias
    is_defined: Bools
    reason: str  # why it can be undefined
    scale: IntervalScale

    def per_class(self) -> list[Estimate]:
        """Every class's estimate, without a pass over the cases for each."""
        sampling = self.confusion.sampling
        variances = (self.confusion.squares * self.slopes**2).sum(axis=1)
        sums = None
        if sampling.groups is not None:
            sums = self.confusion.by_group.sums(self.slopes, self.confusion.squares)
        # A slice lacks most of many classes, so those cost nothing.
        estimates = [undefined(self.reason)] * self.confusion.classes
        for index in np.flatnonzero(self.is_defined).tolist():
            value, variance, size = float(self.values[index]), float(variances[index]), float(self.sizes[index])
            estimate = Estimate(value, variance, size, self.scale)
            if sums is not None:
                estimate = between_groups(estimate, sums[index])
            if not sampling.is_simple:
                estimate = self._with_own_step(estimate, index)
            estimates[index] = estimate
        return estimates

    def of_class(self, index: int) -> Estimate:
        """One class's estimate, with its influences."""
        if not self.is_defined[index]:
            return undefined(self.reason)
        return self._mean_over(np.arange(self.confusion.classes) == index, self.scale)

    def influence(self, index: int) -> Floats:
        """That of each independent row or group on one class's rate."""
        is_chosen = np.arange(self.confusion.classes) == index
        return self.confusion.influence(self._cell_slopes(is_chosen.astype(np.float64)))

    def macro(self) -> Estimate:
        """The mean over the classes that occur in the truth or the predictions. An undefined rate counts as 0."""
        return self._mean_over(self.confusion.support + self.confusion.predictions > 0)

    def macro_where_present(self) -> Estimate:
        """The mean over the classes that have cases. An undefined rate counts as 0."""
        return self._mean_over(self.confusion.support > 0)

    def macro_where_defined(self) -> Estimate:
        """The mean over the classes that have a value."""
        if not self.is_defined.any():
            return undefined("one-class")
        return self._mean_over(self.is_defined)

    def weighted(self) -> Estimate:
        """The mean over the classes, each weighted by its share of the truth."""
        confusion = self.confusion
        class_totals = confusion.totals[:, TP] + confusion.totals[:, FN]
        value = float(np.average(self.values, weights=class_totals))
        through_shares = (self.values[confusion.cell_truth] - value) / confusion.total
        cell_slopes = self._cell_slopes(confusion.truth_shares) + through_shares
        return self._as_average(confusion.estimate(value, cell_slopes, None, "share"), confusion.truth_shares)

    def _mean_over(self, chosen: Bools, scale: IntervalScale = "share") -> Estimate:
        shares = chosen / chosen.sum()
        sizes = np.where(self.is_defined, self.sizes, self.confusion.sampling.size)
        value = self.values[chosen].mean()
        estimate = self.confusion.estimate(value, self._cell_slopes(shares), size_of_average(shares, sizes), scale)
        if np.count_nonzero(chosen) == 1 and self.is_defined[chosen].all():
            return self._with_own_step(estimate, int(chosen.argmax()))
        steps = np.where(self.is_defined, self.steps, 1 / self.confusion.sampling.size)
        estimate = self.confusion.sampling.with_step(estimate, float((shares**2 * steps).sum()))
        return self._as_average(estimate, shares)

    def _with_own_step(self, estimate: Estimate, index: int) -> Estimate:
        share = partial(self.confusion.share_in_a_mistake, index)
        return self.confusion.sampling.with_step(estimate, float(self.steps[index]), share)

    def _as_average(self, estimate: Estimate, shares: Floats) -> Estimate:
        estimate = replace(estimate, bias=float((shares * self.biases).sum()))
        return allowing_for_small_classes(estimate, shares, self.values, self.sizes * self.is_defined)

    def _cell_slopes(self, shares: Floats) -> Floats:
        """A case is a true negative of every class but its truth and its prediction."""
        confusion = self.confusion
        slopes = self.slopes * shares[:, None]
        beyond_negative = slopes - slopes[:, [TN]]
        if_right = beyond_negative[confusion.cell_truth, TP]
        if_wrong = beyond_negative[confusion.cell_truth, FN] + confusion.at_prediction(beyond_negative[:, FP])
        cell_slopes: Floats = slopes[:, TN].sum() + np.where(confusion.cell_is_right, if_right, if_wrong)
        return cell_slopes


class Rates:
    """The rates of one confusion matrix, each worked out when first asked for."""

    def __init__(self, confusion: Confusion) -> None:
        self._confusion = confusion

    @cached_property
    def precision(self) -> Rate:
        """tp / (tp + fp)"""
        return self._ratio((1, 0, 0, 0), (1, 1, 0, 0), "never-predicted")

    @cached_property
    def recall(self) -> Rate:
        """tp / (tp + fn)"""
        return self._ratio((1, 0, 0, 0), (1, 0, 1, 0), "class-absent")

    @cached_property
    def specificity(self) -> Rate:
        """tn / (fp + tn)"""
        return self._ratio((0, 0, 0, 1), (0, 1, 0, 1), "one-class")

    @cached_property
    def npv(self) -> Rate:
        """tn / (fn + tn)"""
        return self._ratio((0, 0, 0, 1), (0, 0, 1, 1), "always-predicted")

    @cached_property
    def f1(self) -> Rate:
        """2 tp / (2 tp + fp + fn)"""
        return self._ratio((2, 0, 0, 0), (2, 1, 1, 0), "class-absent", "share")

    @cached_property
    def one_point_area(self) -> Rate:
        """The area of the ROC curve through the predictions' one point: the mean of recall and specificity."""
        recall, specificity = self.recall, self.specificity
        is_defined = recall.is_defined & specificity.is_defined
        reason = "class-absent"
        if np.count_nonzero(self._confusion.support) < 2:
            reason = "one-class"
        return Rate(
            self._confusion,
            values=is_defined * (recall.values + specificity.values) / 2,
            slopes=is_defined[:, None] * (recall.slopes + specificity.slopes) / 2,
            sizes=4 / (1 / np.maximum(recall.sizes, 1) + 1 / np.maximum(specificity.sizes, 1)),
            steps=(recall.steps + specificity.steps) / 4,
            biases=is_defined * (recall.biases + specificity.biases) / 2,
            is_defined=is_defined,
            reason=reason,
            scale="share",
        )

    def pooled_precision(self) -> Estimate:
        """The share of the valid answers that are right."""
        confusion = self._confusion
        if not confusion.invalid_share:
            return confusion.accuracy
        if not confusion.cell_is_valid.any():
            return undefined("never-predicted")
        return confusion.cell_ratio(confusion.cell_is_right, confusion.cell_is_valid, "proportion")

    def pooled_recall(self) -> Estimate:
        """With one class for each case, it is the accuracy."""
        return self._confusion.accuracy

    def pooled_f1(self) -> Estimate:
        """The F1 of every class's outcomes pooled."""
        confusion = self._confusion
        if not confusion.invalid_share:
            return confusion.accuracy
        return confusion.cell_ratio(2.0 * confusion.cell_is_right, np.where(confusion.cell_is_valid, 2.0, 1.0), "share")

    def pooled_one_point_area(self) -> Estimate:
        """The one-point area, with every class's outcomes pooled."""
        confusion = self._confusion
        if confusion.classes < 2:
            return undefined("one-class")
        false_positive_rates = (confusion.cell_is_valid & ~confusion.cell_is_right) / (confusion.classes - 1)
        return confusion.cell_mean((1 + confusion.cell_is_right - false_positive_rates) / 2, "share")

    def _ratio(
        self, numerator: Coefficients, denominator: Coefficients, reason: str, scale: IntervalScale = "proportion"
    ) -> Rate:
        confusion = self._confusion
        is_defined = confusion.counts @ denominator > 0
        divisors = np.where(is_defined, confusion.totals @ denominator, 1)
        values = confusion.totals @ numerator / divisors
        slopes = is_defined[:, None] * (numerator - values[:, None] * denominator) / divisors[:, None]
        sizes = confusion.sizes(np.array(denominator) > 0)
        biases = self._covariances(slopes, np.array(denominator)) / -divisors
        steps = self._steps(values, np.array(numerator), np.array(denominator))
        return Rate(confusion, values, slopes, sizes, steps, biases, is_defined, reason, scale)

    def _steps(self, values: Floats, numerator: Ints, denominator: Ints) -> Floats:
        """A case's share of the divisor. It is less where the cases that go the rarer way are all far lighter, or are
        of a true class that is lighter, as in a case-control study."""
        confusion = self._confusion
        is_counted = denominator > 0
        steps = 1 / np.maximum(confusion.row_sizes(is_counted), 1)
        is_rarer = np.where(values[:, None] > 0.5, is_counted & (numerator == 0), numerator > 0)
        has_same_truth = is_rarer | is_rarer[:, [FN, TN, TP, FP]]
        of_rarer = self._typical_weights(is_rarer)
        of_a_miss = self._typical_weights(has_same_truth).clip(of_rarer, _FAR_LIGHTER * of_rarer)
        seen = of_rarer > 0
        steps[seen] = np.minimum(steps[seen], of_a_miss[seen] / (confusion.totals @ is_counted)[seen])
        return steps

    def _typical_weights(self, outcomes: Bools) -> Floats:
        """For each class, the mean weight in its chosen outcomes, where a case counts as its weight. Or else 0."""
        totals = (self._confusion.totals * outcomes).sum(axis=1)
        squares = (self._confusion.squares * outcomes).sum(axis=1)
        weights: Floats = np.divide(squares, totals, out=np.zeros(len(totals)), where=totals > 0)
        return weights

    def _covariances(self, slopes: Floats, denominator: Ints) -> Floats:
        """Of a ratio with its divisor, which gives its bias. A test set's class sizes may be left to chance or set
        beforehand, and the larger of the two is taken."""
        confusion = self._confusion
        if_left_to_chance = (confusion.squares * slopes) @ denominator
        own = [TP, FN]
        own_slopes = (confusion.totals * slopes)[:, own].sum(axis=1)
        own_divisors = confusion.totals[:, own] @ denominator[own]
        if_set = if_left_to_chance - own_slopes * own_divisors / np.maximum(confusion.support, 1)
        larger: Floats = np.where(abs(if_set) > abs(if_left_to_chance), if_set, if_left_to_chance)
        return larger
