"""Tables. One holds all its rows and columns, and says which of them fit on paper.

Pages take `TableBlock.printed`. Spreadsheets and other data formats take `data_columns` and `data_rows`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from evalreport.analysis.catalog import PER_CLASS
from evalreport.report.cells import Cell, CellText, Count, MetricCell, cell_text
from evalreport.report.language import Language
from evalreport.results.result import ClassResult

Row = Sequence[Cell]

_COUNTS = ("tp", "fp", "fn", "tn")


class Rows(Protocol):
    """A list of rows, or rows that are made on demand."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Row]: ...


class LazyRows[Item](Struct, frozen=True):
    """A row for each item, made only when a writer reads it, so that a large table costs a PDF nothing."""

    items: Sequence[Item]
    row_of: Callable[[Item], Row]

    def __len__(self) -> int:
        return len(self.items)

    def __iter__(self) -> Iterator[Row]:
        return map(self.row_of, self.items)


class TableColumn(Struct, frozen=True):
    """A column's head, and how its cells are set."""

    key: str  # its name for programs, the same in every language
    head: str
    holds: Literal["text", "numbers", "estimates"] = "numbers"
    width: int | None = None  # in percent of the page; columns without one share the rest
    metric: str | None = None  # where every estimate is of this one metric
    interval: TableColumn | None = None  # where a page gives the intervals a column of their own
    only_in: Literal["pages", "screen", "data"] | None = None  # pages are both paper and the screen


def text_column(say: Language, key: str, width: int | None = None) -> TableColumn:
    """A column of words, headed by the locale's `column.KEY`."""
    return TableColumn(key, say(f"column.{key}"), "text", width)


def number_column(say: Language, key: str, width: int | None = None) -> TableColumn:
    """A column of counts or numbers, headed by the locale's `column.KEY`."""
    return TableColumn(key, say(f"column.{key}"), "numbers", width)


def model_column(say: Language, width: int | None = None) -> TableColumn:
    """A column of the models' names."""
    return TableColumn("model", say("summary.fact.model"), "text", width)


def metric_column(say: Language, key: str, *, short: bool = False) -> TableColumn:
    """A column of one metric's estimates."""
    head = say(f"metric.{key}.short") if short else say(f"metric.{key}.name")
    return TableColumn(key, head, "estimates", metric=key)


def narrow_metric_column(say: Language, key: str) -> TableColumn:
    """The same under the metric's short name, which only the metrics of a class have."""
    return metric_column(say, key, short=key in PER_CLASS)


def count_columns(only_in: Literal["data"] | None = None) -> list[TableColumn]:
    """TP, FP, FN and TN."""
    return [TableColumn(count, count.upper(), only_in=only_in) for count in _COUNTS]


def count_cells(of_class: ClassResult) -> list[Cell]:
    """The cells under `count_columns`."""
    return [Count(getattr(of_class, count)) for count in _COUNTS]


def interval_column(say: Language, level: float, width: int) -> TableColumn:
    """For `TableColumn.interval`."""
    return TableColumn("interval", say("column.interval", level=100 * level), width=width)


class Excerpt(Struct, frozen=True):
    """The rows that paper shows, and a note on the rest."""

    rows: Rows
    note: str = ""


class PrintedTable(Struct, frozen=True):
    """A table as text, ready to be set."""

    columns: Sequence[TableColumn]
    rows: Sequence[Sequence[CellText]]
    note: str


class TableBlock(Struct, frozen=True):
    """Rows of cells, one for each column."""

    columns: Sequence[TableColumn]
    rows: Rows
    title: str = ""
    note: str = ""
    excerpt: Excerpt | None = None  # None where paper shows every row
    lacking: str = ""  # says so where the result itself no longer holds every row
    screen_excerpt: Excerpt | None = None  # None where a screen shows every row

    def printed(self, say: Language, *, on_screen: bool = False) -> PrintedTable:
        """The table for paper, or for a screen."""
        excerpt = self.screen_excerpt if on_screen else self.excerpt
        rows, note = self.rows, self.note
        if excerpt:
            rows = excerpt.rows
            note = say.sentences([excerpt.note, note])
        left_out = ("data",) if on_screen else ("data", "screen")
        places = [place for place, column in enumerate(self.columns) if column.only_in not in left_out]
        columns = []
        for place in places:
            column = self.columns[place]
            columns.append(column)
            if column.interval:
                columns.append(column.interval)
        return PrintedTable(columns, [self._printed_row(say, row, places) for row in rows], note)

    def _printed_row(self, say: Language, row: Row, places: Sequence[int]) -> list[CellText]:
        texts = []
        for place in places:
            text = cell_text(say, row[place])
            if self.columns[place].interval:
                texts.append(replace(text, small=""))
                texts.append(CellText(text.small))
            else:
                texts.append(text)
        return texts

    def data_columns(self) -> list[TableColumn]:
        """The columns for a data format."""
        return [column for column in self.columns if column.only_in in (None, "data")]

    def data_rows(self) -> Iterator[Row]:
        """Every row, with a cell for each of `data_columns`."""
        places = [place for place, column in enumerate(self.columns) if column.only_in in (None, "data")]
        for row in self.rows:
            yield [row[place] for place in places]


def estimates(keys: Iterable[str], holder: object) -> list[Cell]:
    """A cell for each metric of a stored type that has them as fields, such as a class's result."""
    return [MetricCell(key, getattr(holder, key)) for key in keys]


class _LabelledRows(Struct, frozen=True):
    parts: list[tuple[str, Rows]]

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self.parts)

    def __iter__(self) -> Iterator[Row]:
        for label, rows in self.parts:
            for row in rows:
                yield [label, *row]


def stacked(column: TableColumn, tables: Iterable[tuple[str, TableBlock]]) -> list[TableBlock]:
    """Labelled tables, such as each model's, one under another with the label in a first column.

    A new table starts only where the columns change.
    """
    stack: list[TableBlock] = []
    parts: list[tuple[str, Rows]] = []
    for label, table in tables:
        columns = [column, *table.columns]
        continues_last = bool(stack) and stack[-1].columns == columns and stack[-1].lacking == table.lacking
        if not continues_last:
            parts = []
            stack.append(TableBlock(columns, _LabelledRows(parts), note=table.note, lacking=table.lacking))
        parts.append((label, table.rows))
    return stack
