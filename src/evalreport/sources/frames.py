"""Tables in memory: pandas, Polars, Arrow and whatever else offers Arrow's stream interface."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
lazy import pandas as pd

from evalreport.core.errors import InputError, public
from evalreport.sources.bulk import FIRST_ROWS, Asked
from evalreport.sources.column import cell_text
from evalreport.sources.stores import ColumnStore, StoredColumn, is_fixed, pandas_ranges, stored_table
from evalreport.sources.table import Table
from evalreport.sources.typed import to_arrow


def read_frame(frame: Any, asked: Asked) -> Table:
    """A data frame's columns, with a pandas index unless that merely counts the rows."""
    pandas = sys.modules.get("pandas")
    if pandas is not None and isinstance(frame, pandas.DataFrame):
        return stored_table(None, _PandasStore(frame), asked)
    table = _arrow_table(frame)
    return stored_table(None, _ArrowTableStore(table), asked, pandas_ranges(table.schema, len(table)))


def _arrow_table(frame: Any) -> pa.Table:
    kind = type(frame).__name__
    advice = "For arrays, use evaluate()."
    if hasattr(frame, "__arrow_c_stream__"):
        with suppress(pa.ArrowInvalid):  # a Series has that interface too
            return pa.RecordBatchReader.from_stream(frame).read_all()
    elif hasattr(frame, "collect"):
        advice = "Call .collect() on it first."
    raise InputError(public(f"Give a path, a pandas or Polars DataFrame or an Arrow table, not a {kind}. {advice}"))


class _ArrowTableStore(ColumnStore):
    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self.rows = len(table)
        self.columns = [StoredColumn(field.name, self.rows, is_fixed(field.type)) for field in table.schema]

    def first_cells(self, place: int) -> pa.ChunkedArray:
        return self._table.column(place)[:FIRST_ROWS]

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        return [self._table.column(place) for place in places]


class _PandasStore(ColumnStore):
    def __init__(self, frame: pd.DataFrame) -> None:
        self.rows = len(frame)
        self.columns = []
        self._series = []
        for name, series in [*_index_levels(frame), *frame.items()]:
            parts = name if isinstance(name, tuple) else (name,)
            is_number = series.dtype.kind in "biufmM"
            self.columns.append(StoredColumn(" ".join(map(cell_text, parts)), self.rows, is_number))
            self._series.append(series)

    def first_cells(self, place: int) -> pa.ChunkedArray:
        return to_arrow(self._series[place].iloc[:FIRST_ROWS])

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        return [to_arrow(self._series[place]) for place in places]


def _index_levels(frame: pd.DataFrame) -> Iterator[tuple[Any, pd.Series[Any]]]:
    index = frame.index
    if index.names == [None] and index.dtype.kind in "iu":
        return  # it counts the rows, of this frame or of the one that this was cut from
    for depth in range(index.nlevels):
        level = index.get_level_values(depth)
        if level.name not in frame.columns:
            yield level.name or "", level.to_series()
