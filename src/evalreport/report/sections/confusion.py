"""What each class is taken for: the confusion matrix, its worst cells, and the mistakes in each cell."""

import heapq
import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from evalreport.report.blocks import CellList, CellLists, Figure
from evalreport.report.cells import Count, Link, Links, Number
from evalreport.report.charts import Matrix
from evalreport.report.language import Language
from evalreport.report.sections.mistakes import numbering, where_all_are
from evalreport.report.tables import LazyRows, Row, TableBlock, TableColumn, number_column, text_column
from evalreport.results.mistakes import (
    CONFUSIONS_OF_A_CLASS,
    MISTAKES_IN_A_CELL,
    MISTAKES_IN_JSON,
    CellMistakes,
    Mistakes,
)
from evalreport.results.result import Result

WHOLE_ON_PAPER = 40  # classes whose table, or whose matrix, fits on one page

_WORST_IN_MATRIX = 10
_PAIRS_BESIDE_SMALL_MATRIX = 5
_PAIRS_BESIDE_LARGE_MATRIX = 10
_SMALL_MATRIX = 20  # classes
_WHOLE_AS_DATA = 200  # classes; beyond that, a sheet lists the matrix cell by cell


class _Cell(NamedTuple):
    truth: str
    predicted: str
    cases: int


class Confusions:
    """The blocks that show one result's confusion matrix."""

    def __init__(self, say: Language, result: Result) -> None:
        self._say = say
        self._result = result
        # A prediction such as "no valid answer" is no class, so it has a column and no row.
        predicted = {name for row in result.confusion.values() for name in row}
        self._answers = sorted(predicted.difference(result.classes), reverse=True)
        self._places = {name: place for place, name in enumerate([*result.classes, *self._answers])}
        self._has_rows = bool(result.input.columns)  # the cases of a bare matrix have none to look up
        self._is_cut = len(result.classes) > WHOLE_ON_PAPER

    def figure(self) -> Figure:
        """The whole matrix or, with many classes, the part where they are most confused."""
        say = self._say
        rows = self._classes_in_figure
        columns = [*rows, *self._answers]
        counts = [self._counts(truth, columns) for truth in rows]
        column_labels = [say.class_name(name) for name in columns]
        caption = [say("figure.confusion.caption")]
        if self._is_cut:
            for truth, row in zip(rows, counts, strict=True):
                row.append(self._result.per_class[truth].support - sum(row))
            column_labels.append(say("classes.other"))
            caption.append(say("figure.confusion.cut", shown=len(rows)))
        if self._result.weighting:
            caption.append(say("figure.confusion.unweighted"))
        links = {}
        for cell in self._mistakes_in_figure():
            links[rows.index(cell.truth), columns.index(cell.predicted)] = self._key(cell)
        row_labels = [say.class_name(name) for name in rows]
        chart = Matrix(say("column.truth"), say("column.predicted"), row_labels, column_labels, counts, links)
        return Figure("confusion", say("figure.confusion.title"), say.sentences(caption), chart)

    def table(self) -> TableBlock:
        """The whole matrix as numbers."""
        say, classes = self._say, self._result.classes
        if len(classes) > _WHOLE_AS_DATA:
            columns = [text_column(say, "truth"), text_column(say, "predicted"), number_column(say, "cases")]
            cells = [cell for truth in self._result.confusion for cell in self._cells_of(truth)]
            return TableBlock(columns, LazyRows(cells, self._cell_row))
        predictions = list(self._places)

        def row_of(truth: str) -> Row:
            return [say.class_name(truth), *map(Count, self._counts(truth, predictions))]

        columns = [TableColumn("truth", say("sheet.truth_by_predicted"), "text")]
        columns += [TableColumn(name, say.class_name(name)) for name in predictions]
        return TableBlock(columns, LazyRows(classes, row_of))

    def worst_table(self) -> TableBlock:
        """The mistakes that cost their class most."""
        say = self._say
        is_small = len(self._result.classes) <= _SMALL_MATRIX
        rows = []
        for cell in self._worst(_PAIRS_BESIDE_SMALL_MATRIX if is_small else _PAIRS_BESIDE_LARGE_MATRIX):
            share = cell.cases / self._result.per_class[cell.truth].support
            rows.append([*self._cell_row(cell), Number(share, "percent")])
        columns = [
            text_column(say, "truth", width=33),
            text_column(say, "predicted", width=33),
            number_column(say, "cases"),
            number_column(say, "share_of_class"),
        ]
        return TableBlock(columns, rows, title=say("classes.pairs"), note=say("classes.pairs_note"))

    def taken_for(self, truth: str) -> Links:
        """What a class is most often taken for."""
        largest = self._largest_mistakes_of(truth)
        links = [Link(self._say.class_name(cell.predicted), cell.cases, self._key(cell)) for cell in largest]
        others = sum(1 for _ in self._mistakes_of(truth)) - len(largest)
        return Links(links, self._say("cells.others", count=others) if others else "")

    def lists(self) -> CellLists | None:
        """The mistakes behind each cell that the figure or `taken_for` links to."""
        result = self._result
        if not self._has_rows or not result.mistakes.total:
            return None
        say = self._say
        hint = say.sentences([say("cells.hint", most=MISTAKES_IN_A_CELL), numbering(say, result)])
        names = [say.class_name(name) for name in self._places]
        return CellLists(hint, where_all_are(say, result.mistakes), names, self._listed_cells)

    def _listed_cells(self) -> dict[str, CellList]:
        cells = list(self._mistakes_in_figure())
        for truth in self._result.confusion:
            cells += self._largest_mistakes_of(truth)
        mistakes = self._result.mistakes
        listed = {}
        for cell in dict.fromkeys(cells):
            held = mistakes.cells.get(cell.truth, {}).get(cell.predicted)
            is_stored_by_cell = bool(mistakes.cells) and cell.predicted not in self._answers
            if held is None:
                held = CellMistakes(()) if is_stored_by_cell else _from_columns(mistakes, cell)
            listed[self._key(cell)] = CellList(cell.cases, held)
        return listed

    def _key(self, cell: _Cell) -> str:
        if not self._has_rows:
            return ""
        return f"{self._places[cell.truth]}-{self._places[cell.predicted]}"

    def _counts(self, truth: str, predictions: Sequence[str]) -> list[int]:
        row = self._result.confusion.get(truth, {})
        return [row.get(predicted, 0) for predicted in predictions]

    def _cell_row(self, cell: _Cell) -> Row:
        return [self._say.class_name(cell.truth), self._say.class_name(cell.predicted), Count(cell.cases)]

    def _cells_of(self, truth: str) -> Iterator[_Cell]:
        for predicted, cases in self._result.confusion.get(truth, {}).items():
            yield _Cell(truth, predicted, cases)

    def _mistakes_of(self, truth: str) -> Iterator[_Cell]:
        return (cell for cell in self._cells_of(truth) if cell.predicted != truth)

    def _largest_mistakes_of(self, truth: str) -> list[_Cell]:
        return heapq.nlargest(CONFUSIONS_OF_A_CLASS, self._mistakes_of(truth), key=lambda cell: cell.cases)

    def _worst(self, most: int) -> list[_Cell]:
        """By share of the true class, less a standard error, so that a class of one case does not lead."""

        def badness(cell: _Cell) -> tuple[float, float]:
            support = self._result.per_class[cell.truth].support
            return (cell.cases - math.sqrt(cell.cases)) / support, cell.cases / support

        mistakes = (cell for truth in self._result.confusion for cell in self._mistakes_of(truth))
        return heapq.nlargest(most, mistakes, key=badness)

    @cached_property
    def _classes_in_figure(self) -> Sequence[str]:
        if not self._is_cut:
            return self._result.classes
        names = []
        for cell in self._worst(_WORST_IN_MATRIX**2):
            names += [cell.truth, cell.predicted]
        names.extend(self._result.confusion)  # to fill up, where few classes are confused
        return [name for name in dict.fromkeys(names) if name not in self._answers][:_WORST_IN_MATRIX]

    def _mistakes_in_figure(self) -> Iterator[_Cell]:
        rows = self._classes_in_figure
        columns = {*rows, *self._answers}
        for truth in rows:
            yield from (cell for cell in self._mistakes_of(truth) if cell.predicted in columns)


def _from_columns(mistakes: Mistakes, cell: _Cell) -> CellMistakes:
    """For a result of format 1, and for answers that were pooled after the cells were stored."""
    places = []
    for place, pair in enumerate(zip(mistakes.truth[:MISTAKES_IN_JSON], mistakes.predicted, strict=False)):
        if pair == (cell.truth, cell.predicted):
            places.append(place)
    del places[MISTAKES_IN_A_CELL:]
    confidence = mistakes.confidence and tuple(mistakes.confidence[place] for place in places)
    ids = mistakes.ids and tuple(mistakes.ids[place] for place in places)
    files = mistakes.files and tuple(mistakes.files[place] for place in places)
    return CellMistakes(tuple(mistakes.rows[place] for place in places), confidence, ids, files)
