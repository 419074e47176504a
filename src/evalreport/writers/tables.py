"""A table of cases as a file, in which users' text stays text when a spreadsheet opens it."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy from pyarrow import csv, parquet

from evalreport.core.errors import OutputError
from evalreport.writers import formulas
lazy from evalreport.report.blocks import ROWS_OF_A_SHEET
lazy from evalreport.writers import sheets

_ROWS_AT_A_TIME = 1000  # as Python objects, which are far larger than Arrow's cells
_FIRST_COLUMN_WIDTH = 40  # it usually holds a path


def table_bytes(table: pa.Table, suffix: str, sheet_name: str) -> bytes:
    """The content of a .parquet, .csv or .xlsx file."""
    if suffix == ".parquet":
        return _parquet_bytes(table)
    if suffix == ".csv":
        return _csv_bytes(table)
    return _workbook_bytes(table, sheet_name)


def _parquet_bytes(table: pa.Table) -> bytes:
    output = io.BytesIO()
    parquet.write_table(table, output, use_dictionary=False)
    return output.getvalue()


def _csv_bytes(table: pa.Table) -> bytes:
    headers = _without_formulas(pa.chunked_array([table.column_names]))
    columns = [_without_formulas(column) for column in table.columns]
    output = io.BytesIO()
    output.write(codecs.BOM_UTF8)  # without it, Excel garbles Chinese names
    csv.write_csv(pa.table(columns, names=headers.to_pylist()), output)
    return output.getvalue()


def _without_formulas(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """`formulas.as_text`, for a whole column at once."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if cells.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return cells
    cells = cells.cast(pa.string())
    looks_like_formula = pc.match_substring_regex(cells, formulas.FORMULA)
    is_number = pc.match_substring_regex(cells, formulas.SIGNED_NUMBER)
    marked = pc.binary_join_element_wise(formulas.MARK, cells, "")
    return pc.if_else(pc.and_not(looks_like_formula, is_number), marked, cells)


def _workbook_bytes(table: pa.Table, sheet_name: str) -> bytes:
    if table.num_rows >= ROWS_OF_A_SHEET or table.num_columns > sheets.COLUMNS_OF_A_SHEET:
        raise OutputError(f"The {sheet_name.lower()} do not fit on a sheet. Write them to a .csv or .parquet file.")
    rows = chain([sheets.Heading(table.column_names)], _rows(table))
    return sheets.workbook_bytes([sheets.Sheet(sheet_name, rows, (_FIRST_COLUMN_WIDTH,))])


def _rows(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    for batch in table.to_batches(_ROWS_AT_A_TIME):
        columns = [column.to_pylist() for column in batch.columns]
        yield from zip(*columns, strict=True)
