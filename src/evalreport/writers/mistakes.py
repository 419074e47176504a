"""The file of --mistakes."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.files import write_atomically
from evalreport.writers.tables import table_bytes

# Numbers that a spreadsheet shows again as they were written: not `007`, `1.10`, or a card's sixteen digits.
_PLAIN_WHOLE = r"^(0|-?[1-9]\d{0,14})$"
_PLAIN_DECIMAL = r"^-?(0|[1-9]\d{0,14})(\.(0|\d{0,20}[1-9]))?$"


def write_mistakes(table: pa.Table, path: Path) -> None:
    """In the format of the path's ending."""
    suffix = path.suffix.lower()
    columns = table.columns
    if suffix != ".csv":
        columns = list(map(_as_numbers_if_plain, columns))
    if suffix != ".parquet":
        columns = list(map(_fit_for_cells, columns))
    write_atomically({path: table_bytes(pa.table(columns, names=table.column_names), suffix, "Mistakes")})


def _fit_for_cells(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A spreadsheet has no lists, bytes or time zones. Bytes that are no text, such as images, are left blank."""
    kind = cells.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return cells
    if pa.types.is_nested(kind):
        return pa.chunked_array([[_as_text(cell) for cell in cells.to_pylist()]], pa.string())
    try:
        return cells.cast(pa.string())
    except pa.ArrowException:
        return pa.chunked_array([pa.nulls(len(cells), pa.string())])


def _as_text(cell: object) -> str | None:
    if cell is None:
        return None
    return json.dumps(cell, ensure_ascii=False, default=_without_bytes)


def _without_bytes(value: object) -> str | None:
    if isinstance(value, bytes):
        return None
    return str(value)


def _as_numbers_if_plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """A text file's numbers are read as text, by which nobody could sort or filter."""
    if not pa.types.is_string(cells.type):
        return cells
    for pattern, number_type in ((_PLAIN_WHOLE, pa.int64()), (_PLAIN_DECIMAL, pa.float64())):
        if pc.all(pc.match_substring_regex(cells, pattern)).as_py():
            return cells.cast(number_type)
    return cells
