"""Every estimate for cases with several labels, behind the same calls as for cases with one."""

from functools import cached_property, partial

import numpy as np

from evalreport.analysis import catalog
from evalreport.analysis.bootstrap import FROM_ONE_SORT, Bootstrap, Estimates, Label
from evalreport.analysis.evaluation import DEFAULTS, Evaluation
from evalreport.analysis.measures import Measures
from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.cases import Cases
from evalreport.core.multilabel import LabelCases, cells_of, count_by_label
from evalreport.core.options import EvaluationOptions
from evalreport.metrics import textbook
from evalreport.metrics.estimates import Estimate, effective_size, kish_size
from evalreport.metrics.multilabel import by_case
from evalreport.metrics.multilabel.calibration import LabelCalibration
from evalreport.metrics.multilabel.confusion import LabelConfusion
from evalreport.metrics.multilabel.ranking import LabelRanker
from evalreport.metrics.multilabel.rates import LabelRates
from evalreport.metrics.ranking import Ranking
from evalreport.metrics.resampled_areas import ResampledAreas, resampled_areas
from evalreport.metrics.sampling import distinct

_FEWEST_IN_A_STRATUM = 30  # a rarer set of labels is pooled with the others of its size


def evaluation_of(cases: Cases, options: EvaluationOptions = DEFAULTS, paired: bool = False) -> Evaluation:
    """The kind of evaluation that suits the cases."""
    if isinstance(cases, LabelCases):
        return LabelEvaluation(cases, options, paired)
    return Evaluation(cases, options, paired)


class LabelEvaluation(Evaluation):
    """Its classes are the labels, and a case is right where all its labels are."""

    cases: LabelCases

    def _with_cases(self, cases: Cases) -> Evaluation:
        return LabelEvaluation(cases, self.options, self.sampling.paired)

    def _support(self) -> Ints:
        return count_by_label(self.cases.true_labels)

    @cached_property
    def keys(self) -> list[str]:
        return list(catalog.OF_LABELS)

    @cached_property
    def class_keys(self) -> list[str]:
        return [key for key in catalog.PER_CLASS if key != catalog.HARD_LABEL_AUC]

    @cached_property
    def truth_shares(self) -> Floats:
        """Each label's positives as a share of all cases, by weight."""
        shares: Floats = self.cases.true_labels @ self._weights / self.sampling.total
        return shares

    @cached_property
    def class_units(self) -> Ints:
        """For each label, the number of independent rows or groups that have it."""
        if self.cases.groups is None:
            return self.support
        labels, cases = cells_of(self.cases.true_labels)
        keys = self.cases.groups[cases].astype(np.int64) * self.task.classes + labels
        pairs, _, _ = distinct(keys, self.sampling.units * self.task.classes)
        return np.bincount(pairs % self.task.classes, minlength=self.task.classes)

    @cached_property
    def class_sizes(self) -> Floats:
        truth = self.cases.true_labels
        return np.minimum(self.class_units, kish_size(truth @ self._weights, truth @ self._weights**2))

    @cached_property
    def design_effect(self) -> float:
        """How many true labels it takes to tell as much about recall as one independent label."""
        recall = self.estimate(catalog.RECALL_MICRO)
        if recall.value is None:
            return 1.0
        return max(1.0, float(self.support.sum()) / effective_size(recall))

    @cached_property
    def strata(self) -> Ints:
        """Cases with the same true labels, which are about as hard to get wholly right."""
        _, patterns, sizes = np.unique(self.cases.truth_codes(), return_inverse=True, return_counts=True)
        strata = np.where(sizes[patterns] < _FEWEST_IN_A_STRATUM, len(sizes) + self.cases.truth, patterns)
        return np.unique(strata, return_inverse=True)[1]

    @cached_property
    def confusion(self) -> LabelConfusion:
        cases = self.cases
        return LabelConfusion(cases.true_labels, cases.predicted_labels, cases.unknown_labels, self.sampling)

    @cached_property
    def rates(self) -> LabelRates:
        return LabelRates(self.confusion)

    @cached_property
    def is_right(self) -> Bools:
        return by_case.is_exact(self.confusion)

    @cached_property
    def ranking(self) -> Ranking:
        return self._ranker.ranking

    @cached_property
    def calibration(self) -> LabelCalibration:
        """It needs probabilities."""
        return LabelCalibration(self.cases.true_labels, self.cases.unknown_labels, self.scores, self.sampling)

    def subset_accuracy(self) -> Estimate:
        return self.sampling.mean(self.is_right)

    def hamming_loss(self) -> Estimate:
        return by_case.hamming_loss(self.confusion)

    def f1_by_case(self) -> Estimate:
        return by_case.f1(self.confusion)

    def jaccard_by_case(self) -> Estimate:
        return by_case.jaccard(self.confusion)

    def label_ranking_average_precision(self) -> Estimate:
        return self.sampling.mean(self.ranking_precision_by_case(), "share")

    def ranking_precision_by_case(self) -> Floats:
        """What the label ranking average precision is the mean of."""
        return self._ranker.precision_by_case()

    @cached_property
    def _ranker(self) -> LabelRanker:
        return LabelRanker(self.cases.true_labels, self.cases.unknown_labels, self.ranks, self.sampling)

    @cached_property
    def _weights(self) -> Floats:
        return self.sampling.weighted(np.ones(self.cases.rows))

    def _formula(self, key: str) -> Estimate:
        of_labels = catalog.METRICS[key].of_labels
        if of_labels is None:
            return super()._formula(key)
        return of_labels(self)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return _LabelBootstrap(self.cases, self.sampling)


class _LabelBootstrap(Bootstrap):
    _cases: LabelCases

    def _measures_of(self, drawn: Cases) -> LabelEvaluation:
        return LabelEvaluation(drawn)

    def _work_out(self, label: Label) -> None:
        if label[0] != catalog.LABEL_RANKING_AVERAGE_PRECISION:
            super()._work_out(label)
            return
        # A case's own value is the same in every resample.
        sampling = self._sampling
        precisions = self._measures_of(self._cases).ranking_precision_by_case()
        totals = sampling.by_unit(sampling.weighted(precisions))
        sizes = sampling.by_unit(sampling.weighted(np.ones(sampling.rows)))
        self._values[label] = textbook.resampled_ratio(totals, sizes)[:, None]

    def _areas(self) -> tuple[ResampledAreas, ResampledAreas]:
        is_positive = self._cases.true_labels.toarray()
        is_negative = ~(is_positive | self._cases.unknown_labels.toarray())
        return resampled_areas(self._ranks, is_positive, is_negative, self._sampling)

    def _family_of(self, label: Label) -> dict[Label, Estimates]:
        needs = catalog.METRICS[label[0]].needs
        family: dict[Label, Estimates] = {}
        for key, spec in catalog.METRICS.items():
            if spec.needs != needs or key in FROM_ONE_SORT:
                continue
            if key in catalog.OF_LABELS:
                family[key, False] = partial(_overall, key)
            if spec.by_class and key != catalog.HARD_LABEL_AUC:
                family[key, True] = spec.by_class
        return family


def _overall(key: str, measures: Measures) -> list[Estimate]:
    assert isinstance(measures, Evaluation)
    return [measures.estimate(key)]
