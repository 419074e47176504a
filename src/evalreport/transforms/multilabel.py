"""Predictions from each label's scores, and one case for each group."""

from dataclasses import replace

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.core.errors import message, public
from evalreport.core.multilabel import LabelCases, LabelMatrix, cells_of, label_matrix, matrix_of_cases
from evalreport.core.provenance import Note
from evalreport.results.thresholds import USUAL_THRESHOLD
from evalreport.transforms.groups import Groups, Method
from evalreport.transforms.thresholds import reaches, refusal, undecided


def labels_decided(cases: LabelCases) -> LabelCases:
    """The cases with predictions: their own, else from their probabilities. Raw scores stay without."""
    if cases.predicted_labels is not None or cases.score_kind == "raw":
        return cases
    thresholds = np.full(len(cases.classes), USUAL_THRESHOLD)
    return at_thresholds(cases, thresholds).noting(Note("label-threshold", {"threshold": USUAL_THRESHOLD}))


def at_thresholds(cases: LabelCases, thresholds: Floats) -> LabelCases:
    """A score of its label's threshold or more is positive, whatever the input predicted."""
    assert cases.scores is not None
    by_label = []
    for scores, threshold in zip(cases.scores, thresholds.tolist(), strict=True):
        by_label.append(np.flatnonzero(reaches(cases, scores, threshold)))
    predicted = matrix_of_cases(by_label, cases.rows)
    return replace(labels_undecided(cases), predicted_labels=predicted, label_thresholds=thresholds)


def labels_undecided(cases: LabelCases) -> LabelCases:
    """The cases without their predictions."""
    return replace(undecided(cases), predicted_labels=None, label_thresholds=None)


def labels_by_group(cases: LabelCases, groups: Groups, method: Method) -> LabelCases:
    """Each label is aggregated as two classes are. A group goes by its first row."""
    counter = _Counter(groups)
    positives, unknown = counter.rows_with(cases.true_labels), counter.rows_with(cases.unknown_labels)
    if method == "max":
        # An unknown row may be the positive one. Between sparse flags, `a > b` is "a and not b".
        is_unknown = (unknown > 0) > (positives > 0)
    else:
        _refuse_two_truths(cases, groups, counter, positives, unknown)
        is_unknown = counter.shares(unknown) >= 1
    by_group = cases.subset(groups.first_rows).with_truth(positives > 0, is_unknown)

    if cases.scores is not None:
        by_group = _with_scores(by_group, cases, groups, method)
    if method == "vote":
        return _by_vote(by_group, cases, counter)
    if cases.scores is not None:
        return labels_undecided(by_group)
    if method == "mean":
        raise refusal(cases, public("--aggregate mean needs a score for each label. For tags, use vote or max."))
    return replace(by_group, predicted_labels=counter.rows_with(cases.predicted_labels) > 0)


class _Counter:
    """Sparse tables with a row for each label and a column for each group."""

    def __init__(self, groups: Groups) -> None:
        rows = len(groups.codes)
        self._members = label_matrix(np.arange(rows), groups.codes, (rows, len(groups.sizes))).astype(np.int64)
        self._sizes = groups.sizes

    def rows_with(self, matrix: LabelMatrix) -> LabelMatrix:
        return matrix @ self._members

    def shares(self, counts: LabelMatrix) -> LabelMatrix:
        shares = counts.astype(np.float64)
        shares.data /= self._sizes[shares.indices]
        return shares


def _with_scores(by_group: LabelCases, cases: LabelCases, groups: Groups, method: Method) -> LabelCases:
    assert cases.scores is not None
    if method != "max":
        means = np.array([groups.mean(scores) for scores in cases.scores])
        return replace(by_group, scores=means, ranks=None, score_precision="float64")
    ranks = None
    if cases.ranks is not None:
        ranks = np.array([groups.highest(of_label) for of_label in cases.ranks])
    return replace(by_group, scores=np.array([groups.highest(scores) for scores in cases.scores]), ranks=ranks)


def _by_vote(by_group: LabelCases, cases: LabelCases, counter: _Counter) -> LabelCases:
    """A tie goes by the mean probability or, without one, against the label."""
    if cases.predicted_labels is None:
        raise refusal(cases, public("--aggregate vote needs predicted labels. For raw scores, use mean or max."))
    shares = counter.shares(counter.rows_with(cases.predicted_labels))
    labels, groups = cells_of(shares)
    wins = shares.data > 0.5
    if by_group.scores is not None and by_group.score_kind != "raw":
        wins |= (shares.data == 0.5) & (by_group.scores[labels, groups] > USUAL_THRESHOLD)
    predicted = label_matrix(labels[wins], groups[wins], shares.shape)
    return replace(by_group, predicted_labels=predicted, label_thresholds=None)


def _refuse_two_truths(
    cases: LabelCases, groups: Groups, counter: _Counter, positives: LabelMatrix, unknown: LabelMatrix
) -> None:
    has_no_negative = counter.shares(positives + unknown) >= 1
    labels, mixed = cells_of((positives > 0) > has_no_negative)
    if not len(mixed):
        return
    raise refusal(
        cases,
        message(
            "the group of {row} has the label {label!r} in some rows and not in others. {count:,} of the groups "
            "have more than one truth.\nMend the labels, leave out --aggregate or, where any positive row makes a "
            "group positive, use --aggregate max.",
            row=cases.metadata.row_name(groups.first_rows[mixed[0]]),
            label=cases.classes[labels[0]],
            count=len(np.unique(mixed)),
        ),
    )
