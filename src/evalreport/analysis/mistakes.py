"""The list of wrongly predicted cases."""

from bisect import bisect_right

import numpy as np
from msgspec.structs import astuple, replace

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.arrays import Bools, Ints, sorting
from evalreport.core.cases import Metadata
from evalreport.results.metric import NO_VALID_ANSWER
from evalreport.results.mistakes import CONFUSIONS_OF_A_CLASS, MISTAKES_IN_A_CELL, CellMistakes, Mistakes

MOST_MISTAKES = 1_048_575  # the rows of a sheet, under its header
_MOST_IN_ALL_CELLS = 10_000  # about 250 KB of JSON
_FEWEST_IN_A_CELL = 5


def mistakes(evaluation: Evaluation, with_ids: bool) -> Mistakes:
    """The most confident come first, where there are scores to tell."""
    task = evaluation.task
    if not task.has_predictions:
        return Mistakes()
    places = np.flatnonzero(~evaluation.is_right)
    if task.has_scores or task.has_confidence:
        order, _ = sorting(-evaluation.prediction_scores[places])
        places = places[order]
    listed = places[:MOST_MISTAKES]
    columns = _columns(evaluation, listed, with_ids)
    truth, predicted = _names(evaluation, listed)
    cells = _by_cell(evaluation, places, with_ids)
    return Mistakes(
        len(places), columns.rows, truth, predicted, columns.confidence, columns.ids, cells=cells, files=columns.files
    )


def _names(evaluation: Evaluation, places: Ints) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The true classes of those cases, and the predicted ones."""
    names = np.array([*evaluation.cases.classes, NO_VALID_ANSWER], object)
    truth = names[evaluation.cases.truth[places]]
    predicted = names[evaluation.predicted[places]]
    return tuple(truth.tolist()), tuple(predicted.tolist())


def _columns(evaluation: Evaluation, places: Ints, with_ids: bool) -> CellMistakes:
    cases, task = evaluation.cases, evaluation.task
    confidence = None
    if (task.has_scores or task.has_confidence) and cases.score_kind != "raw":
        confidence = tuple(evaluation.prediction_scores[places].tolist())
    return replace(whereabouts(cases.metadata, places, with_ids), confidence=confidence)


def whereabouts(metadata: Metadata, places: Ints, with_ids: bool) -> CellMistakes:
    """The columns by which those cases can be looked up."""
    ids = None
    if with_ids and metadata.ids is not None:
        ids = tuple(metadata.ids.subset(places).strings())
    rows, files = metadata.located(places)
    return CellMistakes(rows, ids=ids, files=files)


def _by_cell(evaluation: Evaluation, places: Ints, with_ids: bool) -> dict[str, dict[str, CellMistakes]]:
    """The first of each cell's mistakes."""
    columns_of_matrix = evaluation.task.classes + 1
    cell_of = evaluation.cases.truth[places].astype(np.int64) * columns_of_matrix + evaluation.predicted[places]
    # A stable sort of small integers is a radix sort, which takes a tenth of the time.
    order = cell_of.astype(np.min_scalar_type(columns_of_matrix**2)).argsort(kind="stable")
    starts = np.flatnonzero(np.diff(cell_of[order], prepend=-1))
    sizes = np.diff(starts, append=len(order))
    kept = _kept_of_each(sizes, truths=cell_of[order[starts]] // columns_of_matrix)

    rank_in_cell = np.arange(len(order)) - np.repeat(starts, sizes)
    chosen = places[order[rank_in_cell < np.repeat(kept, sizes)]]
    columns = _columns(evaluation, chosen, with_ids)
    truth, predicted = _names(evaluation, chosen)
    cells: dict[str, dict[str, CellMistakes]] = {}
    start = 0
    for count in kept[kept > 0].tolist():
        of_cell = [column and column[start : start + count] for column in astuple(columns)]
        cells.setdefault(truth[start], {})[predicted[start]] = CellMistakes(*of_cell)
        start += count
    return cells


def _kept_of_each(sizes: Ints, truths: Ints) -> Ints:
    """How many of each cell's mistakes are kept. Many cells keep fewer each, and then only the largest keep any."""
    if np.minimum(sizes, _FEWEST_IN_A_CELL).sum() > _MOST_IN_ALL_CELLS:
        sizes = sizes * _is_among_largest_of_its_row(sizes, truths)
    caps = range(1, MISTAKES_IN_A_CELL + 1)
    cap = bisect_right(caps, _MOST_IN_ALL_CELLS, key=lambda cap: int(np.minimum(sizes, cap).sum()))
    return np.minimum(sizes, max(cap, 1))


def _is_among_largest_of_its_row(sizes: Ints, truths: Ints) -> Bools:
    """The cells come row by row. Of equal ones, the earlier counts as larger."""
    largest_first = np.lexsort((-sizes, truths))
    rank = np.empty(len(sizes), np.int64)
    rank[largest_first] = np.arange(len(sizes)) - truths.searchsorted(truths)
    return rank < CONFUSIONS_OF_A_CLASS
