"""The working that metrics share, each piece done when first asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, score_of, top_class, totals_by
from evalreport.core.cases import Cases
from evalreport.metrics import agreement, calibration, ranking, ratios
from evalreport.metrics.calibration import Forecast
from evalreport.metrics.confusion import TN, Confusion
from evalreport.metrics.estimates import Estimate
from evalreport.metrics.ranking import Areas, roc_of_classes
from evalreport.metrics.rates import Rates
from evalreport.metrics.sampling import Sampling


def _given[Given](value: Given | None) -> Given:
    assert value is not None, "a metric or a rule uses more than it declares that it needs"
    return value


class Measures:
    """The catalogue's formulas draw on this. They declare what they need, so nothing here is ever missing."""

    is_glance = False  # whether only a few metrics will be asked for, as of a slice

    def __init__(self, cases: Cases, sampling: Sampling) -> None:
        self.cases = cases
        self.sampling = sampling
        self.support = self._support()
        self.task = replace(
            cases.task, counts_invalid=cases.counts_invalid, predicts_absent_class=self._predicts_absent_class()
        )

    def _support(self) -> Ints:
        return totals_by(self.cases.truth, len(self.cases.classes))

    def _predicts_absent_class(self) -> bool:
        if self.cases.predicted is None or self.support.all():
            return False
        predictions = np.bincount(self.cases.predicted, minlength=len(self.support))
        return bool(predictions[np.flatnonzero(self.support == 0)].any())

    @property
    def predicted(self) -> Ints:
        return _given(self.cases.predicted)

    @property
    def scores(self) -> Floats:
        return _given(self.cases.scores)

    @property
    def ranks(self) -> Floats:
        """What orders the cases and the classes: the scores, unless rounding has made ties among those."""
        if self.cases.ranks is None:
            return self.scores
        return self.cases.ranks

    @property
    def focus(self) -> int:
        """Of two classes, the positive one, else the second."""
        return _given(self.cases.focus)

    @cached_property
    def truth_shares(self) -> Floats:
        """Each class's share of the cases, by weight."""
        return self.sampling.totals_by(self.cases.truth, self.task.classes) / self.sampling.total

    @cached_property
    def class_sizes(self) -> Floats:
        """For each class, how many independent cases of equal weight its own are worth, at most."""
        return self.sampling.sizes_by_class(self.cases.truth, self.task.classes)

    @cached_property
    def is_right(self) -> Bools:
        is_right: Bools = self.predicted == self.cases.truth
        return is_right

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self.cases.truth, self.predicted, self.task.classes, self.sampling)

    @cached_property
    def rates(self) -> Rates:
        return Rates(self.confusion)

    @cached_property
    def is_invalid(self) -> Bools:
        """Whether each prediction is no valid answer."""
        is_invalid: Bools = self.predicted == self.task.classes
        return is_invalid

    @cached_property
    def clearing_confusion(self) -> Confusion:
        """What true negatives are counted in. Of two classes, an invalid answer is taken for the wrong one."""
        if not (self.task.is_two_class and self.task.counts_invalid):
            return self.confusion
        judged = np.where(self.is_invalid, 1 - self.cases.truth, self.predicted)
        return Confusion(self.cases.truth, judged, self.task.classes, self.sampling)

    @cached_property
    def clearing_rates(self) -> Rates:
        """For the rates that rest on true negatives."""
        if self.clearing_confusion is self.confusion:
            return self.rates
        return Rates(self.clearing_confusion)

    @cached_property
    def outcomes(self) -> Ints:
        """For each class, its counts of TP, FP, FN and TN."""
        counts = self.confusion.counts.copy()
        counts[:, TN] = self.clearing_confusion.counts[:, TN]
        return counts

    @cached_property
    def ranking(self) -> ranking.Ranking:
        return ranking.rank(self.cases.truth, self.ranks, self.sampling)

    @cached_property
    def roc_of_classes(self) -> Areas:
        """Each class's AUC, and their macro average."""
        if self.is_glance and not self.task.is_multi_label:
            return roc_of_classes(self.cases.truth, self.ranks, self.sampling)
        return self.ranking.roc

    @cached_property
    def prediction_scores(self) -> Floats:
        """The score of each case's predicted class, which need not be its highest. An invalid answer has 0."""
        if not self.task.has_scores:
            return _given(self.cases.confidence)
        if not self.task.counts_invalid:
            return score_of(self.scores, self.predicted)
        any_class = np.where(self.is_invalid, 0, self.predicted)
        return np.where(self.is_invalid, 0.0, score_of(self.scores, any_class))

    @cached_property
    def top_class_forecast(self) -> Forecast:
        """The probability of each case's top-scoring class, and whether that class is the truth."""
        if not self.task.has_probabilities:
            return Forecast(self.prediction_scores, self.is_right)
        top = top_class(self.ranks)
        if self.task.has_predictions and np.array_equal(top, self.predicted):
            return Forecast(self.prediction_scores, self.is_right)
        return Forecast(score_of(self.scores, top), top == self.cases.truth)

    @cached_property
    def focus_forecast(self) -> Forecast:
        """The probability of the class in focus, and whether that class is the truth."""
        return Forecast(self.scores[self.focus], self.cases.truth == self.focus)

    @property
    def judged_forecast(self) -> Forecast:
        """What the calibration error and the reliability figure bin: of two classes the one in focus, else the top."""
        if self.task.is_two_class and self.task.has_scores:
            return self.focus_forecast
        return self.top_class_forecast

    @cached_property
    def _true_class_places(self) -> Ints:
        return ranking.true_class_places(self.cases.truth, self.ranks, self.cases.predicted)

    def invalid_rate(self) -> Estimate:
        return self.sampling.mean(self.is_invalid)

    def likelihood_ratio(self, is_flagged: bool) -> Estimate:
        return ratios.likelihood_ratio(self.clearing_rates, self.focus, is_flagged)

    def kappa(self) -> Estimate:
        return agreement.kappa(self.confusion)

    def weighted_kappa(self, power: int) -> Estimate:
        grades = self.cases.grades
        if grades is None:
            grades = np.arange(self.task.classes)
        return agreement.weighted_kappa(self.confusion, grades, power)

    def matthews_correlation(self) -> Estimate:
        return agreement.matthews_correlation(self.confusion)

    def top_k_accuracy(self, k: int) -> Estimate:
        return self.sampling.mean(self._true_class_places < k)

    def log_loss(self) -> Estimate:
        return calibration.log_loss(self.cases.truth, self.scores, self.sampling)

    def brier(self) -> Estimate:
        if self.task.is_two_class:
            return calibration.brier_of_event(self.focus_forecast, self.sampling)
        return calibration.brier_of_classes(self.cases.truth, self.scores, self.sampling)

    def expected_calibration_error(self) -> Estimate:
        return calibration.expected_calibration_error(self.judged_forecast, self.sampling)

    def calibration_slope(self) -> Estimate:
        return calibration.calibration_slope(self.focus_forecast, self.sampling)

    def calibration_intercept(self) -> Estimate:
        return calibration.calibration_intercept(self.focus_forecast, self.sampling)
