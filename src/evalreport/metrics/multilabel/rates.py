"""Precision, recall and the like, of each label and over all of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.metrics.confusion import FN, TP
from evalreport.metrics.estimates import Estimate, IntervalScale, size_of_average, undefined
from evalreport.metrics.multilabel.confusion import LabelConfusion, PooledLabels
from evalreport.metrics.rates import Coefficients, Rate, Rates


@dataclass(frozen=True)
class LabelRate(Rate):
    """One rate for every label."""

    confusion: LabelConfusion

    def macro(self) -> Estimate:
        """The mean over all labels. An undefined rate counts as 0."""
        return self._mean_over(np.ones(self.confusion.classes, bool))

    def weighted(self) -> Estimate:
        """The mean over the labels, each weighted by its positives."""
        positives = self.confusion.totals[:, TP] + self.confusion.totals[:, FN]
        if not positives.any():
            return undefined("class-absent")
        shares = positives / positives.sum()
        value = float(np.average(self.values, weights=positives))
        slopes = self.slopes * shares[:, None]
        slopes[:, [TP, FN]] += (self.values[:, None] - value) / positives.sum()
        size = size_of_average(shares, np.maximum(self.sizes, self.confusion.support))
        estimate = self.confusion.estimate(value, self.confusion.case_slopes(slopes), size, "share")
        return self._as_average(estimate, shares)

    def _as_average(self, estimate: Estimate, shares: Floats) -> Estimate:
        """Labels can be missed together, so a miss counts for no less than one of the cases that have any."""
        has_label = self.confusion.by_case[TP] + self.confusion.by_case[FN] > 0
        most = max(self.confusion.sampling.size_of(has_label), float(self.sizes.max()), 1.0)
        estimate = replace(estimate, size=min(estimate.size, most), grain=max(estimate.step, 1 / most))
        estimate = super()._as_average(estimate, shares)
        if not self.is_defined.any():
            return estimate
        # More cases would give a rare label a value in place of its 0, so the interval reaches up to a usual one.
        lacking = float(shares[~self.is_defined].sum() * self.values[self.is_defined].mean())
        return replace(estimate, bias=estimate.bias - lacking)

    def _cell_slopes(self, shares: Floats) -> Floats:
        return self.confusion.case_slopes(self.slopes * shares[:, None])


class LabelRates(Rates):
    """The same ratios as for classes."""

    _confusion: LabelConfusion

    @cached_property
    def _pooled(self) -> LabelRates:
        return LabelRates(PooledLabels(self._confusion))

    def pooled_precision(self) -> Estimate:
        return _micro(self._pooled.precision)

    def pooled_recall(self) -> Estimate:
        return _micro(self._pooled.recall)

    def pooled_f1(self) -> Estimate:
        return _micro(self._pooled.f1)

    def _ratio(
        self, numerator: Coefficients, denominator: Coefficients, reason: str, scale: IntervalScale = "proportion"
    ) -> Rate:
        return LabelRate(**vars(super()._ratio(numerator, denominator, reason, scale)))


def _micro(pooled: Rate) -> Estimate:
    """A case's labels are no independent trials, so it is a share and not a proportion."""
    return replace(pooled, scale="share").of_class(0)
