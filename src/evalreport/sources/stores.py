"""What Parquet, Arrow, NumPy archives and data frames share: columns that can be measured before they are read."""

import re
import struct
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from evalreport.core.errors import InputError, message, private, public
from evalreport.sources.bulk import BULKY_CELL, Asked, is_bulky
from evalreport.sources.column import Column
from evalreport.sources.limits import MOST_CLASSES, refuse_excess
from evalreport.sources.table import Table
from evalreport.sources.typed import bulky_column, paired_lists, typed_columns
from evalreport.sources.vectors import values_in_a_cell

FIRST_ROW = 2  # as a spreadsheet would show it, under a header
_COLUMNS_AT_A_TIME = 50  # Arrow's buffers for a read are as large as what it reads
_UNNAMED_INDEX = "__index_level_"
_ABSURD_SIZE = re.compile(r"\d{13}")  # terabytes of memory, which only a damaged length asks for
_DAMAGE = (
    pa.ArrowException,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    OSError,
    EOFError,
    ValueError,
    LookupError,
    RuntimeError,
    StopIteration,
)


@dataclass(frozen=True)
class StoredColumn:
    """What a store knows of a column without reading it."""

    name: str
    values: int  # with each item of a list
    is_fixed: bool  # it holds one number, date or truth value in each row
    content_bytes: int = 0  # of its text or bytes, where they are known


class ColumnStore(ABC):
    """A table of typed columns."""

    rows: int
    columns: list[StoredColumn]

    @abstractmethod
    def first_cells(self, place: int) -> pa.ChunkedArray:
        """The first few rows of a column."""

    @abstractmethod
    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        """Whole columns. It can be called at any later time."""

    def read_one(self, place: int) -> pa.ChunkedArray:
        return self.read([place])[0]


def is_fixed(kind: pa.DataType) -> bool:
    """Whether every cell of this type is a few bytes."""
    return bool(pa.types.is_primitive(kind) or pa.types.is_decimal(kind))


def child_types(kind: pa.DataType) -> list[pa.DataType]:
    """The types of a struct's fields, or of a list's items."""
    kind = getattr(kind, "storage_type", kind)
    return [kind.field(place).type for place in range(kind.num_fields)]


def leaf_types(kind: pa.DataType) -> list[pa.DataType]:
    """The types at the bottom of a nested one, or the type itself."""
    return [leaf for child in child_types(kind) for leaf in leaf_types(child)] or [kind]


@contextmanager
def refusing_damage(file: str, format_name: str) -> Iterator[None]:
    """Turns a parser's error into an InputError."""
    try:
        yield
    except _DAMAGE as error:
        if isinstance(error, MemoryError) and not _ABSURD_SIZE.search(str(error)):
            raise
        template = "{file} is not a whole {format_name} file ({cause})"
        cause = private(str(error).partition("\n")[0])
        raise InputError(message(template, file=public(file), format_name=public(format_name), cause=cause)) from error


def stored_table(file: str | None, store: ColumnStore, asked: Asked, index: Sequence[Column] = ()) -> Table:
    """The store's columns, of which the bulky ones stay there. Rows count from 0 where there is no file."""
    places = range(len(store.columns))
    wanted = _wanted(file, store, asked)
    cells: dict[int, pa.ChunkedArray] = {}
    for start in range(0, len(wanted), _COLUMNS_AT_A_TIME):
        batch = wanted[start : start + _COLUMNS_AT_A_TIME]
        cells.update(zip(batch, store.read(batch), strict=True))
    names = ["" if column.name.startswith(_UNNAMED_INDEX) else column.name for column in store.columns]
    cells = paired_lists(names, cells)
    columns = list(index)
    bulky = set(places) - set(wanted)
    for place in places:
        if place in bulky:
            columns.append(bulky_column(names[place], partial(store.read_one, place), store.rows))
        elif place in cells:
            columns += typed_columns(names[place], cells.pop(place))
    first_row = FIRST_ROW if file else 0
    return Table(file, columns, np.arange(first_row, first_row + store.rows, dtype=np.int32))


def _wanted(file: str | None, store: ColumnStore, asked: Asked) -> list[int]:
    """The places of the columns that are to be read. Raises an InputError if together they are past the limits."""
    # Even the first cells may cost a whole column, so what is sure to be read is measured before them.
    sure = [column for column in store.columns if asked.needs(column.name) and _has_narrow_cells(column, store.rows)]
    refuse_excess(file, store.rows, sum(column.values for column in sure))
    values = {}
    for place, column in enumerate(store.columns):
        if column.is_fixed or not store.rows:
            values[place] = column.values
        elif column.content_bytes <= BULKY_CELL * store.rows or asked.needs(column.name):
            first_cells = store.first_cells(place)
            if not is_bulky(column.name, first_cells, asked):
                values[place] = max(column.values, store.rows * values_in_a_cell(column.name, first_cells, asked))
    refuse_excess(file, store.rows, sum(values.values()))
    return list(values)


def _has_narrow_cells(column: StoredColumn, rows: int) -> bool:
    """Longer lists are masks or images, whatever they are called."""
    return column.values <= MOST_CLASSES * rows


def pandas_ranges(schema: pa.Schema, rows: int) -> list[Column]:
    """An index that pandas stored as a range, and not as a column. A nameless 0, 1, 2, ... names no case."""
    try:
        indexes: list[Any] = (schema.pandas_metadata or {}).get("index_columns", [])
        ranges = [index for index in indexes if isinstance(index, dict)]
        named = [(index["name"], range(index["start"], index["stop"], index["step"])) for index in ranges]
    except ValueError, KeyError, TypeError, AttributeError:
        return []
    columns = []
    for name, ids in named:
        is_stale = len(ids) != rows or name in schema.names  # another program changed the table, and kept the note
        if not is_stale and (name is not None or ids != range(rows)):
            columns.append(Column(str(name or ""), pa.chunked_array([np.arange(ids.start, ids.stop, ids.step)])))
    return columns
