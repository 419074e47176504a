"""CSV and its relatives. Labels are read as text, so that `007` and `NA` stay what they are."""

import csv
import io
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from evalreport.core.errors import InputError, message, public
from evalreport.core.files import Source
from evalreport.sources.bulk import FIRST_ROWS, Asked, is_long_text
from evalreport.sources.column import Column, text_column
from evalreport.sources.dialect import Dialect, Quoting, column_names, find_dialect
from evalreport.sources.limits import MOST_LINE_BYTES, is_excess
from evalreport.sources.quotes import may_swallow, swallowing_cell
from evalreport.sources.table import Table
from evalreport.sources.text import codec_name, counted_lines, encoding_error, opened_text, size_of
from evalreport.sources.typed import bulky_column
from evalreport.sources.vectors import CLOSING_BRACKETS, values_in_a_cell
from evalreport.words.headers import header
from evalreport.words.labels import is_fraction

_LEAST_BLOCK, _MOST_BLOCK = 2**22, 2**28  # bytes that Arrow parses at a time; a row must fit in two
_BLOCK_FOR_A_COLUMN = 2**15
_LONGEST_CODE = 6  # characters of a label that looks like a fraction, such as the diagnosis 250.01
_FEWEST_SCORES = 10  # different ones among the first rows
_ESTIMATE_MARGIN = 4  # the rows further down may be this much shorter than the first


class _StrayQuote(InputError):
    """A quote has swallowed rows, in a column that is no label's."""


def read_delimited(source: Source, encoding: str, asked: Asked) -> Table:
    """The file's table. Its columns of long text are left in the file."""
    codec = codec_name(encoding)
    try:
        with opened_text(source) as stream:
            return _table_by_any_quoting(source, stream, codec, asked)
    except UnicodeError as error:
        raise encoding_error(source.name, encoding) from error
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise encoding_error(source.name, encoding) from error
        advice = 'Look for a quote (") that is never closed.'
        raise InputError(public(f"{source.name} cannot be read as a table. {advice}")) from error


def _table_by_any_quoting(source: Source, stream: BinaryIO, codec: str, asked: Asked) -> Table:
    """The standard's quoting, unless the table that results shows harm."""

    def dialect_with(quoting: Quoting) -> Dialect:
        return find_dialect(stream, source.name, codec, asked.names, quoting)

    standard = dialect_with(Quoting())
    try:
        return _table(source, stream, codec, standard, asked)
    except InputError as error:
        if _has_escaped_quotes(stream):  # as Spark, MySQL and R's write.table leave them
            with suppress(InputError, pa.ArrowInvalid):
                return _table(source, stream, codec, dialect_with(Quoting(escape="\\")), asked)
        if not isinstance(error, _StrayQuote) or standard.delimiter != "\t":
            raise
    # Many programs write tabs between cells and never quote any, so a quote there is just a character.
    return _table(source, stream, codec, dialect_with(Quoting(has_quotes=False)), asked)


def _has_escaped_quotes(stream: BinaryIO) -> bool:
    stream.seek(0)
    return any(b'\\"' in line for line in stream)


def _table(source: Source, stream: BinaryIO, codec: str, dialect: Dialect, asked: Asked) -> Table:
    names = column_names(dialect, source.name)
    long = [place for place, name in enumerate(names) if is_long_text(name, dialect.first_cells(place), asked)]
    _refuse_excess(stream, source.name, dialect, _values_in_a_row(dialect, names, asked))
    parser = _Parser(source.name, codec, dialect, len(names), long)
    cells = parser.parse(stream)
    columns = [Column(name, cells.column(position), position) for position, name in enumerate(names)]
    table = Table(source.name, columns, np.arange(len(cells)) + dialect.head.rows + 1, notes=dialect.head.notes)
    _refuse_swallowed_rows(table, dialect.delimiter, asked)
    if _ends_inside_a_cell(stream):
        _refuse_cut_label(table, asked)

    def read_long(position: int) -> pa.ChunkedArray:
        with opened_text(source) as again:
            return replace(parser, left_out=set(long) - {position}).parse(again).column(position)

    for position in long:
        columns[position] = bulky_column(names[position], partial(read_long, position), table.rows, position)
    return replace(table, columns=columns)


def _values_in_a_row(dialect: Dialect, names: list[str], asked: Asked) -> int:
    """With each score in a cell such as `[0.1, 0.9]`."""
    values = len(names)
    for place, (name, cell) in enumerate(zip(names, dialect.body[0], strict=False)):
        if cell.rstrip().endswith(CLOSING_BRACKETS):
            values += values_in_a_cell(name, text_column(dialect.first_cells(place)[:FIRST_ROWS]), asked) - 1
    return values


def _refuse_excess(stream: BinaryIO, file: str, dialect: Dialect, width: int) -> None:
    """The lines are counted only where the file's size leaves a doubt."""
    row_bytes = sum(len(cell) + 1 for row in dialect.body for cell in row) / len(dialect.body)
    rows = _ESTIMATE_MARGIN * size_of(stream) / row_bytes
    if is_excess(rows, rows * width):
        counted_lines(stream, file, width)


@dataclass(frozen=True)
class _Parser:
    """Arrow's parser, set up for one file."""

    file: str
    codec: str
    dialect: Dialect
    width: int
    left_out: Collection[int]  # the columns of which only cells that may have swallowed rows are kept

    def parse(self, stream: BinaryIO) -> pa.Table:
        """The rows under the header, by the fastest way that takes them."""
        block_size = min(max(_LEAST_BLOCK, self.width * _BLOCK_FOR_A_COLUMN), _MOST_BLOCK)
        scores = [position for position in range(self.width) if self._holds_scores(position)]
        if scores:
            with suppress(pa.ArrowInvalid):
                return self._read(stream, block_size, scores)
        with suppress(pa.ArrowInvalid):
            return self._read(stream, block_size)
        return self._read_uneven(stream, max(block_size, min(MOST_LINE_BYTES, size_of(stream))))

    def _holds_scores(self, position: int) -> bool:
        """Such a column is tried as numbers first, which saves holding its text. Labels keep their spelling."""
        names = self.dialect.head.names
        if position >= len(names):
            return False
        if header(names[position]).roles - {"prediction"} in ({"truth"}, {"label"}, {"id"}):
            return False
        cells = set(self.dialect.first_cells(position))
        scores = sum(len(cell) > _LONGEST_CODE and "." in cell and is_fraction(cell) for cell in cells)
        return scores > max(len(self.dialect.body) / 3, _FEWEST_SCORES)

    def _read(
        self,
        stream: BinaryIO,
        block_size: int,
        numeric: Collection[int] = (),
        on_uneven: Callable[[arrow_csv.InvalidRow], str] | None = None,
    ) -> pa.Table:
        names = list(map(str, range(self.width)))
        types = dict.fromkeys(names, pa.string()) | {str(position): pa.float64() for position in numeric}
        options = {
            "read_options": arrow_csv.ReadOptions(
                use_threads=on_uneven is None,  # only a single thread knows the number of an uneven row
                block_size=block_size,
                skip_rows=self.dialect.lines,
                column_names=names,
                encoding=self.codec,
            ),
            "parse_options": arrow_csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char='"' if self.dialect.quoting.has_quotes else False,
                escape_char=self.dialect.quoting.escape or False,
                # Scores seldom stand beside line breaks. Where they do, Arrow raises an error, and text is tried.
                newlines_in_values=not numeric or bool(self.left_out),
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven,
            ),
            "convert_options": arrow_csv.ConvertOptions(column_types=types, null_values=[""], strings_can_be_null=True),
        }
        stream.seek(0)
        if not self.left_out:
            return arrow_csv.read_csv(stream, **options)
        with arrow_csv.open_csv(stream, **options) as batches:
            return pa.Table.from_batches(map(self._thinned, batches), batches.schema)

    def _thinned(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = batch.columns
        for position in self.left_out:
            is_doubted = may_swallow(columns[position], position, self.width, self.dialect.delimiter)
            rows = pc.if_else(is_doubted, np.arange(len(batch)), None)
            columns[position] = columns[position].take(rows)
        return pa.RecordBatch.from_arrays(columns, schema=batch.schema)

    def _read_uneven(self, stream: BinaryIO, block_size: int) -> pa.Table:
        """Rows that are short, or end in spare delimiters, are set aside and put back at the right width."""
        uneven: list[arrow_csv.InvalidRow] = []

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            uneven.append(row)
            return "skip"

        even = self._read(stream, block_size, on_uneven=set_aside)
        if not uneven:
            return even
        places = np.array([row.number - self.dialect.lines - 1 for row in uneven], np.int64)
        numbers = places + self.dialect.head.rows + 1
        padded = [self._padded(row.text, number) for row, number in zip(uneven, numbers.tolist(), strict=True)]
        mended = pa.table([pa.array(cells, pa.string()) for cells in zip(*padded, strict=True)], even.column_names)
        counts = np.arange(len(places))
        order = np.insert(np.arange(len(even)), places - counts, len(even) + counts)
        return pa.concat_tables([even, mended]).take(order)

    def _padded(self, text: str, number: int) -> list[str | None]:
        delimiter = self.dialect.delimiter
        cells = self._cells(text)
        first_line, *other_lines = text.strip().splitlines() or [""]
        has_run_on = bool(other_lines) and first_line.count(delimiter) == self.width - 1
        is_long = cells is not None and any(cell.strip() for cell in cells[self.width :])
        if cells is None or (has_run_on and (is_long or len(cells) < self.width)):
            advice = "Close it or remove it."
            raise _StrayQuote(public(f'{self.file}, line {number}: a quote (") is not closed properly. {advice}'))
        if is_long:
            raise InputError(
                public(
                    f"{self.file}, line {number}: {len(cells)} cells, where the other rows have {self.width}.\n"
                    f"Put quotes around a value that contains {delimiter!r}."
                )
            )
        cells += [""] * (self.width - len(cells))
        return [cell or None for cell in cells[: self.width]]

    def _cells(self, text: str) -> list[str] | None:
        """None where a quote is not closed."""
        lines = io.StringIO(text, newline="")
        try:
            return next(self.dialect.quoting.reader(lines, self.dialect.delimiter, strict=True), [])
        except csv.Error:
            return None


def _refuse_swallowed_rows(table: Table, delimiter: str, asked: Asked) -> None:
    """A stray quote makes one cell of every line up to the next quote."""
    cell = swallowing_cell(table, delimiter)
    if cell is None:
        return
    column, row = cell
    template = 'the quote (") in {place} is not closed, and swallows the lines after it. Close it or remove it.'
    error = table.error(message(template, place=table.place(column, row)))
    if asked.needs(column.name):
        raise error
    raise _StrayQuote(*error.args)


def _ends_inside_a_cell(stream: BinaryIO) -> bool:
    stream.seek(max(size_of(stream) - 4, 0))
    return not stream.read().rstrip(b"\0").endswith((b"\n", b"\r", b'"'))


def _refuse_cut_label(table: Table, asked: Asked) -> None:
    """A file that ends in `do`, where other rows have `dog`, was most likely cut short."""
    last = table.columns[-1]
    ending = last.text_at(table.rows - 1)
    is_label = asked.needs(last.name) and last.header.roles.isdisjoint({"score", "id"})
    if not ending or not is_label or not last.is_text or last.kind == "fraction":
        return
    labelled = [column for column in table.columns if column.is_text and asked.needs(column.name)]
    occurrences = sum(pc.sum(pc.equal(column.cells, ending), min_count=0).as_py() for column in labelled)
    longer = last.cells.filter(pc.starts_with(last.cells, ending))
    if occurrences == 1 and len(longer) > 1:
        template = (
            "it seems cut short: it ends in {ending!r}, in {place}, where other rows have {whole!r}.\n"
            "Copy it again or, if it is whole, add a line break at its end."
        )
        raise table.error(
            message(template, ending=ending, place=table.place(last, table.rows - 1), whole=longer[0].as_py())
        )
