"""Cells of text that hold a score for each class, as a list or a mapping."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from evalreport.sources import nested
from evalreport.sources.bulk import FIRST_ROWS, Asked
from evalreport.sources.column import Column
from evalreport.sources.typed import to_arrow, typed_columns
from evalreport.words.headers import SCORE_WORDS

CLOSING_BRACKETS = ("]", "}", ")")

_NUMBERS = r"\s*[-+.\deE]+(?:[\s,]+[-+.\deE]+)+[\s,]*"
# The brackets must match, since `(0, 10]` is the name of a class.
_VECTOR = re.compile(rf"(?:\w*\()?\[+{_NUMBERS}\].*|\({_NUMBERS}\)", re.DOTALL)
_INSIDE_BRACKETS = r"(?s)^[^\[]*\[+([^\]]*)\].*$|^\s*\((.*)\)\s*$"
_SPARSE_VECTOR = r"^\(\d+,\s*\["


def vector_parts(column: Column, asked: Asked) -> list[Column]:
    """A column for each class in cells such as `[0.1 0.9]` or `{"cat": 0.1, "dog": 0.9}`. Others stay as they are."""
    if column.is_bulky or not column.is_text:
        return [column]
    first_cells = [cell.strip() for cell in column.cells[: 4 * FIRST_ROWS].drop_null()[:FIRST_ROWS].to_pylist()]
    if not first_cells or not first_cells[0].endswith(CLOSING_BRACKETS):
        return [column]
    if not asked.covers(column.name) and not nested.may_hold_scores(column.name, first_cells):
        return [column]
    first = nested.parsed_cell(first_cells[0])
    is_records = isinstance(first, list) and bool(first) and isinstance(first[0], dict)
    if isinstance(first, dict) or is_records or nested.is_pair_list(first) or _has_sparse_vectors(column):
        parts = _parsed_parts(column)
    elif _VECTOR.fullmatch(first_cells[0]):
        parts = _listed_parts(column)
    elif isinstance(first, list) and any(isinstance(item, float) for item in first):
        parts = _parsed_parts(column)  # [np.float32(0.1), np.float32(0.9)]
    else:
        parts = []
    for part in parts:
        part.position = column.position
    return parts or [column]


def values_in_a_cell(name: str, first_cells: pa.ChunkedArray, asked: Asked) -> int:
    """How many columns this one will become, going by its first few cells."""
    return sum(len(vector_parts(column, asked)) for column in typed_columns(name, first_cells))


def _has_sparse_vectors(column: Column) -> bool:
    return column.contains(b"],") and pc.any(pc.match_substring_regex(column.cells, _SPARSE_VECTOR)).as_py()


def _parsed_parts(column: Column) -> list[Column]:
    values = list(map(nested.parsed_cell, column.cells.to_pylist()))
    if _has_sparse_vectors(column):
        values = list(map(nested.as_spark_vector, values))
    parts = typed_columns(column.name, to_arrow(values))
    return [part for part in parts if part.parent is not None]


def _listed_parts(column: Column) -> list[Column]:
    """They stay text, so that a message can quote the one that is no number."""
    inside = pc.replace_substring_regex(column.cells, _INSIDE_BRACKETS, r"\1\2")
    spaced = pc.utf8_trim_whitespace(pc.replace_substring(inside, ",", " "))
    items = pc.utf8_split_whitespace(spaced)
    lengths = pc.list_value_length(items)
    width = pc.mode(lengths)[0]["mode"].as_py()
    is_ragged = len(lengths.unique().drop_null()) > 1
    if width < 2 or (is_ragged and not column.header.says(*SCORE_WORDS)):
        return []
    nested.refuse_wide(len(items), width)
    items = pc.if_else(pc.equal(lengths, width), items, None)
    return [
        Column(f"{column.name}_{place}", pc.list_element(items, place), parent=column.name, key=str(place))
        for place in range(width)
    ]
