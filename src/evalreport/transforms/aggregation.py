"""One case for each group, such as one for each patient."""

from dataclasses import replace

import numpy as np

from evalreport.core.arrays import Ints
from evalreport.core.cases import Cases
from evalreport.core.errors import message, public
from evalreport.core.findings import DUPLICATE_IDS
from evalreport.core.multilabel import LabelCases
from evalreport.transforms.group_columns import GroupColumns
from evalreport.transforms.groups import MIXED, Groups, Method
from evalreport.transforms.multilabel import labels_by_group
from evalreport.transforms.thresholds import refusal, undecided


def aggregated(cases: Cases, method: Method) -> Cases:
    """Each group goes by the row number and id of one of its rows: the top-scoring one under `max`, else the first.

    `vote` needs the rows' predictions. The other methods leave the groups' predictions to be decided from their scores.
    """
    if cases.groups is None:
        raise refusal(cases, public("--aggregate needs the column that says which rows belong together: --group COL."))
    groups = Groups(cases, cases.groups)
    by_group: Cases
    if isinstance(cases, LabelCases):
        by_group = labels_by_group(cases, groups, method)
    elif method == "max":
        by_group = _by_highest_score(cases, groups)
    elif method == "mean":
        by_group = _by_mean_score(cases, groups)
    else:
        by_group = _by_vote(cases, groups)

    slices = {name: groups.shared(column) for name, column in cases.metadata.slices.items()}
    weights = None
    if cases.weights is not None:
        weights = groups.mean(cases.weights)
    # Rows that repeat an id now count once.
    findings = tuple(finding for finding in by_group.findings if finding.code != DUPLICATE_IDS.code)
    metadata = replace(by_group.metadata, slices=slices)
    if cases.metadata.own_columns is not None and metadata.own_columns is not None:
        every_group = np.arange(by_group.rows)
        own_columns = GroupColumns(cases.metadata.own_columns, cases.groups, metadata.own_columns, every_group, MIXED)
        metadata = replace(metadata, own_columns=own_columns)
    return replace(by_group, groups=None, weights=weights, confidence=None, metadata=metadata, findings=findings)


def _by_highest_score(cases: Cases, groups: Groups) -> Cases:
    if not cases.task.is_two_class:
        raise refusal(
            cases, public("--aggregate max needs two classes. Use mean or vote, or join classes with --merge.")
        )
    if cases.positive is None:
        raise refusal(cases, public("--aggregate max needs to know the positive class. Name it with --positive."))
    positive = cases.positive
    if cases.scores is None:
        assert cases.predicted is not None
        by_group = cases.subset(groups.top_rows((cases.predicted == positive).astype(np.float64)))
    else:
        order = cases.ranks
        if order is None:
            order = cases.scores
        by_group = undecided(cases.subset(groups.top_rows(order[positive])))
    has_positive = groups.total((cases.truth == positive).astype(np.float64)) > 0
    return replace(by_group, truth=np.where(has_positive, positive, 1 - positive))


def _by_mean_score(cases: Cases, groups: Groups) -> Cases:
    if cases.scores is None:
        raise refusal(cases, public("--aggregate mean needs a score for each class. For labels, use --aggregate vote."))
    return undecided(_with_mean_scores(cases, groups))


def _by_vote(cases: Cases, groups: Groups) -> Cases:
    """A tie goes to the higher mean score, else to the earlier class. No valid answer wins only where there is none."""
    if cases.predicted is None:
        raise refusal(cases, public("--aggregate vote needs predicted labels. For a raw score, use mean or max."))
    by_group = _with_mean_scores(cases, groups)
    no_answer = len(cases.classes)
    choices = no_answer + 1
    pairs, votes = np.unique(groups.codes.astype(np.int64) * choices + cases.predicted, return_counts=True)
    group, choice = np.divmod(pairs, choices)
    is_valid = choice < no_answer
    mean_scores = np.zeros(len(pairs))
    if by_group.scores is not None:
        mean_scores[is_valid] = by_group.scores[choice[is_valid], group[is_valid]]
    best_first = np.lexsort((choice, -mean_scores, -votes, ~is_valid, group))
    _, winners = np.unique(group[best_first], return_index=True)
    return replace(by_group, predicted=choice[best_first[winners]], threshold=None)


def _with_mean_scores(cases: Cases, groups: Groups) -> Cases:
    by_group = cases.subset(groups.first_rows)
    _refuse_two_truths(cases, groups, by_group.truth)
    if cases.scores is None:
        return by_group
    scores = np.array([groups.mean(column) for column in cases.scores])
    return replace(by_group, scores=scores, ranks=None, score_precision="float64")


def _refuse_two_truths(cases: Cases, groups: Groups, first_truth: Ints) -> None:
    differing = np.flatnonzero(cases.truth != first_truth[groups.codes])
    if not len(differing):
        return
    row = int(differing[0])
    first_row = groups.first_rows[groups.codes[row]]
    raise refusal(
        cases,
        message(
            "{first} and {second} are of one group, but their truth differs: {one!r} and {other!r}. "
            "{count:,} of the groups have more than one truth.\n"
            "Mend the labels, leave out --aggregate or, where any positive row makes a group positive, use "
            "--aggregate max.",
            first=cases.metadata.row_name(first_row),
            second=cases.metadata.row_name(row),
            one=cases.classes[cases.truth[first_row]],
            other=cases.classes[cases.truth[row]],
            count=len(np.unique(groups.codes[differing])),
        ),
    )
