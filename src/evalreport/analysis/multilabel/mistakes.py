"""The labels that are missed or wrongly added, and which of them go together."""

from typing import NamedTuple

import numpy as np

from evalreport.analysis.mistakes import MOST_MISTAKES, whereabouts
from evalreport.analysis.multilabel.evaluation import LabelEvaluation
from evalreport.core.arrays import Bools, Floats, Ints, sorting
from evalreport.core.multilabel import cells_of
from evalreport.metrics.confusion import FN, FP
from evalreport.results.metric import NO_VALID_ANSWER
from evalreport.results.mistakes import Mistakes


class WrongLabels(NamedTuple):
    """An entry for each wrong label of each case."""

    labels: Ints
    cases: Ints
    is_missed: Bools  # or else added
    confidence: Floats | None  # the probability that the model gave to its wrong answer


class Swaps(NamedTuple):
    """An entry for each pair of a missed and an added label that meet in some case, the commonest first."""

    missed: Ints
    added: Ints
    counts: Ints


def wrong_labels(evaluation: LabelEvaluation) -> WrongLabels:
    """The most confident come first, where there are probabilities to tell, and else the earlier cases."""
    confusion = evaluation.confusion
    labels, cases = np.concatenate([cells_of(confusion.misses), cells_of(confusion.additions)], axis=1)
    is_missed = np.arange(len(labels)) < confusion.misses.nnz
    if not evaluation.task.has_probabilities or not len(labels):
        order = cases.argsort(kind="stable")
        return WrongLabels(labels[order], cases[order], is_missed[order], None)
    scores = evaluation.scores[labels, cases]
    confidence = np.where(is_missed, 1 - scores, scores)
    order, _ = sorting(-confidence)
    return WrongLabels(labels[order], cases[order], is_missed[order], confidence[order])


def mistakes(evaluation: LabelEvaluation, with_ids: bool) -> Mistakes:
    """A missed label is the truth beside an empty prediction, and an added one the prediction beside an empty truth."""
    if not evaluation.task.has_predictions:
        return Mistakes()
    wrong = wrong_labels(evaluation)
    listed = slice(MOST_MISTAKES)
    labels, places, is_missed = wrong.labels[listed], wrong.cases[listed], wrong.is_missed[listed]
    found_by = whereabouts(evaluation.cases.metadata, places, with_ids)
    names = np.array([*evaluation.cases.classes, NO_VALID_ANSWER], object)
    confidence = None
    if wrong.confidence is not None:
        confidence = tuple(wrong.confidence[listed].tolist())
    return Mistakes(
        total=len(wrong.labels),
        rows=found_by.rows,
        truth=tuple(names[np.where(is_missed, labels, -1)].tolist()),
        predicted=tuple(names[np.where(is_missed, -1, labels)].tolist()),
        confidence=confidence,
        ids=found_by.ids,
        files=found_by.files,
    )


def swaps(evaluation: LabelEvaluation) -> Swaps:
    """Which labels are added where another is missed."""
    together = evaluation.confusion.misses.astype(np.int32) @ evaluation.confusion.additions.T
    together.sort_indices()
    missed, added = cells_of(together)
    order = (-together.data).argsort(kind="stable")
    return Swaps(missed[order], added[order], together.data[order])


def case_measures(evaluation: LabelEvaluation) -> list[Floats]:
    """What a column of the user's may merely restate: each case's wrong labels, its doubt, and its squared error."""
    counts = evaluation.confusion.by_case
    measures = [(counts[FP] + counts[FN]).astype(np.float64)]
    if evaluation.task.has_probabilities:
        scores = evaluation.scores
        squares = np.einsum("ij,ij->j", scores, scores)
        labels, cases = cells_of(evaluation.cases.true_labels)
        errors = squares + np.bincount(cases, 1 - 2 * scores[labels, cases], len(squares))
        measures += [scores.sum(axis=0) - squares, errors]
    return measures
