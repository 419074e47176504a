"""Columns that restate the truth or the output, whatever they are called. Mistakes gather there by definition."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evalreport.analysis.diagnosis.bins import BinnedColumn
from evalreport.analysis.diagnosis.scopes import Target
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.multilabel.evaluation import LabelEvaluation
from evalreport.analysis.multilabel.mistakes import case_measures
from evalreport.core.arrays import Bools, Floats, Ints, renumbered
from evalreport.core.features import Feature

_SEPARATED = 0.98  # of the mistakes are at one end of a loss. Even a gross fault leaves more of them elsewhere
_EXPLAINED = 0.85  # of the variance of a score's ranks. A column of two values explains at most 0.75
_FEWEST_CASES_IN_A_BIN = 10  # on average. With fewer, any column seems to explain everything


class Giveaways:
    """The checks on some rows of an evaluation."""

    def __init__(self, evaluation: Evaluation, rows: Ints, targets: Sequence[Target]) -> None:
        """The targets are of those rows."""
        self._evaluation = evaluation
        self._rows = rows
        self._targets = targets

    @cached_property
    def _score_ranks(self) -> list[Floats]:
        """By the scores of the predicted class and of the true one or, with several labels, by measures of the case."""
        evaluation, task, rows = self._evaluation, self._evaluation.task, self._rows
        if isinstance(evaluation, LabelEvaluation):
            return [_centred_ranks(measure[rows]) for measure in case_measures(evaluation)]
        ranks = []
        if task.has_scores or task.has_confidence:
            ranks.append(_centred_ranks(evaluation.prediction_scores[rows]))
        if task.has_scores:
            ranks.append(_centred_ranks(evaluation.scores[evaluation.cases.truth[rows], rows]))
        return ranks

    def include(self, feature: Feature, column: BinnedColumn) -> bool:
        """Whether the column is one."""
        if self._follows_a_score(column):
            return True
        if self._evaluation.task.is_multi_label:
            return any(_tells_mistakes(feature, column, target) for target in self._targets)
        if self._is_coding(feature, column):
            return True
        if feature.kind != "number":
            return False
        predicted = self._evaluation.predicted[self._rows]
        is_cut_score = self._evaluation.task.is_two_class and _separates(feature.values, predicted == 1)
        return is_cut_score or _separates(feature.values, self._targets[0].outcomes.is_wrong)

    def _is_coding(self, feature: Feature, column: BinnedColumn) -> bool:
        """Of the truth, of the prediction, or of how the two compare, as `TP` and `FN` are."""
        classes = self._evaluation.task.classes
        truth, predicted = self._evaluation.cases.truth[self._rows], self._evaluation.predicted[self._rows]
        codes = renumbered(column.bins)
        could_number_classes = feature.kind == "number" and classes >= column.count
        if could_number_classes:
            codes = np.unique(feature.values, return_inverse=True)[1]
        if codes.max() <= classes and (_determines(codes, truth) or _determines(codes, predicted)):
            return True
        return _marks_mistakes(codes, truth != predicted, classes)

    def _follows_a_score(self, column: BinnedColumn) -> bool:
        """As a loss, an entropy or a margin does."""
        sizes = np.bincount(column.bins)
        if len(column.bins) < _FEWEST_CASES_IN_A_BIN * np.count_nonzero(sizes):
            return False
        for ranks in self._score_ranks:
            sums = np.bincount(column.bins, ranks)
            if (sums**2 / np.maximum(sizes, 1)).sum() > _EXPLAINED:
                return True
        return False


def _tells_mistakes(feature: Feature, column: BinnedColumn, target: Target) -> bool:
    """As a copy of one label's score or prediction does, among the cases that have the label or those that lack it."""
    scope = target.scope()
    if feature.kind == "number" and _separates(feature.values[scope.rows], scope.outcomes.is_wrong):
        return True
    return _marks_mistakes(column.bins[scope.rows], scope.outcomes.is_wrong, values_when_right=1)


def _marks_mistakes(codes: Ints, is_wrong: Bools, values_when_right: int) -> bool:
    """A site where everything fails also tells the mistakes apart, but the right cases then have many values."""
    if is_wrong.all() or not is_wrong.any():
        return False
    return int(np.count_nonzero(np.bincount(codes[~is_wrong]))) <= values_when_right and _determines(codes, is_wrong)


def _centred_ranks(scores: Floats) -> Floats:
    """Their squares add up to 1, or to 0 where all are tied."""
    _, places, counts = np.unique(scores, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[places] - len(scores) / 2
    centred: Floats = ranks / max(np.linalg.norm(ranks), 1)
    return centred


def _determines(codes: Ints, target: Ints | Bools) -> bool:
    if target.min() == target.max():
        return False  # any column would, in a file of one class
    target_of_code = np.zeros(codes.max() + 1, target.dtype)
    target_of_code[codes] = target
    return bool((target_of_code[codes] == target).all())


def _separates(values: Floats, is_marked: Bools) -> bool:
    """Whether one cut parts nearly all the marked cases from nearly all the others."""
    is_known = ~np.isnan(values)
    marked, others = np.sort(values[is_marked & is_known]), np.sort(values[~is_marked & is_known])
    allowed = int((1 - _SEPARATED) * min(len(marked), len(others)))
    if not len(marked) or not len(others):
        return False
    return bool(marked[allowed] > others[-1 - allowed] or marked[-1 - allowed] < others[allowed])
