"""Dropping what is not data: blank rows, units, repeated headers and totals."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.arrays import Bools
from evalreport.core.errors import public
from evalreport.core.provenance import EXAMPLES
from evalreport.sources.bulk import Asked
from evalreport.sources.column import Column
from evalreport.sources.limits import refuse_excess
from evalreport.sources.table import Table
from evalreport.sources.vectors import vector_parts
from evalreport.words import labels
from evalreport.words.headers import is_summary

_TAIL_ROWS = 40  # totals and notes take no more
_COLUMNS_LOOKED_AT = 200  # a caption or a unit is never further right
_CAPTION_CELLS = 3  # a total's caption is among the first filled cells of its row
_ROWS_OF_UNITS = 2  # the units themselves, and a rule under them
_MOST_RULES = 3  # above and under the header, and under the table
_RULE = re.compile(r"[:+| ]*(?:[-–—=_]{3}|:-|-+:)[-–—=_:+| ]*")  # drawn across a table by SQL clients and in Markdown
_UNIT = re.compile(rf"{_RULE.pattern}|[-–—]+|[%$€£¥]|\([^\d()'\"]+\)|\[[^\d\[\]'\"]+\]")  # ['cat'] is a list of tags
_NOTE_STARTS = ("# ", "```")


def tidied(table: Table, asked: Asked) -> Table:
    """The table's rows of data, with a note on each kind of row that was dropped."""
    refuse_excess(table.file, table.rows, 0)
    columns = [column for column in table.columns if column.name or _has_cells(column)]
    table = replace(table, columns=columns)
    searched = replace(table, columns=[column for column in columns if not column.is_bulky])
    blank = _blank_rows(searched)
    headers = _repeated_headers(searched)
    dropped = {
        "repeated-headers": headers,
        "units-row": _units_rows(searched),
        "summary-rows": _summary_rows(searched, blank, headers),
    }
    kept = ~blank
    for code, rows in dropped.items():
        if rows:
            kept[rows] = False
            table = table.noting(code, count=len(rows), rows=table.row_numbers[rows[:EXAMPLES]].tolist())
    table = table.subset(kept)
    return replace(table, columns=[part for column in table.columns for part in vector_parts(column, asked)])


def _has_cells(column: Column) -> bool:
    return column.is_bulky or column.cells.null_count < len(column.cells)


def _blank_rows(table: Table) -> Bools:
    blank = np.ones(table.rows, bool)
    for column in sorted(table.columns, key=_cost_of_search):
        is_empty = column.blank()
        if column.is_text:
            is_empty = is_empty | pc.utf8_is_space(column.cells).fill_null(False).to_numpy(zero_copy_only=False)
        blank &= is_empty
        if not blank.any():
            break
    return blank


def _cost_of_search(column: Column) -> int:
    """One column nearly always rules out every row, so it should be the one that is quickest to search."""
    if column.is_text:
        return int(column.cells.nbytes)
    return 0


def _repeated_headers(table: Table) -> list[int]:
    """A log that was appended to has its header again in the middle."""
    names = [column.name for column in table.columns]
    rows = []
    for row in _rows_of_names(table, names):
        cells = [labels.unwrapped(cell) for cell in table.row(row)]
        if cells == names:
            rows.append(row)
        elif sorted(cells) == sorted(names):
            raise table.error(
                public(
                    f"row {table.row_numbers[row]} repeats the header with its columns in another order.\n"
                    "Split the file there, or put the columns in one order."
                )
            )
    return rows


def _rows_of_names(table: Table, names: list[str]) -> list[int]:
    """Labels can be column names too, but only a header has a column's name in every cell."""
    named = [column for column in table.columns if column.name and column.is_text]
    has_numbers = any(column.name and not column.is_text for column in table.columns)
    if len(named) < 2 or (has_numbers and not any(map(labels.is_number, names))):
        return []
    spellings = pa.array([*names, *("\ufeff" + name for name in names)], pa.string())

    def are_names(cells: pa.ChunkedArray) -> pa.ChunkedArray:
        return pc.is_in(pc.utf8_trim_whitespace(cells), spellings)

    quickest, *others = sorted(named, key=_cost_of_search)
    candidates = pc.indices_nonzero(are_names(quickest.cells))
    for column in others:
        if len(candidates):
            candidates = pc.filter(candidates, are_names(column.cells.take(candidates)))
    return list(candidates.to_pylist())


def _units_rows(table: Table) -> list[int]:
    """`-`, `%`, `(mm)` or `-----` under the header."""
    looked_at = range(min(table.rows - 1, _ROWS_OF_UNITS + 1))
    rows = list(itertools.takewhile(lambda row: _is_like_units(table, row), looked_at))
    # Rows of data are like that too where the labels are `+` and `-`, or are in brackets.
    if len(rows) > _ROWS_OF_UNITS:
        return []
    return list(itertools.takewhile(lambda row: _is_no_case(table, row), rows))


def _is_like_units(table: Table, row: int) -> bool:
    cells = _filled_cells(table, row)
    return bool(cells) and all(map(_UNIT.fullmatch, cells))


def _is_no_case(table: Table, row: int) -> bool:
    """A dash could be a label, but not beside scores, nor if it never stands beside another kind of value."""
    if any(column.kind == "fraction" for column in table.columns):
        return True
    cells = set(_filled_cells(table, row))
    others = {other for cell in cells for other in itertools.islice(_rows_holding(table, cell), _TAIL_ROWS)}
    if cells == {"-"}:
        return others == {row}  # it is a common label, beside `+`
    return len(others) <= _MOST_RULES and all(_is_like_units(table, other) for other in others)


def _filled_cells(table: Table, row: int) -> list[str]:
    cells = (column.text_at(row).strip() for column in table.columns[:_COLUMNS_LOOKED_AT])
    return [cell for cell in cells if cell]


def _summary_rows(table: Table, blank: Bools, headers: list[int]) -> list[int]:
    """Totals and notes under the table, and under each earlier part of an appended log."""
    starts = [0, *(row + 1 for row in headers)]
    parts = list(map(range, starts, [*headers, table.rows], strict=True))

    def closing_rows(classes: set[str]) -> dict[int, str]:
        captions: dict[int, str] = {}
        for part in parts:
            captions |= _closing_rows(table, blank, part, classes)
        return captions

    # `average` is a class where rows of data have it too, or where it comes more often than a total would.
    captions = closing_rows(set())
    classes = set()
    for caption in set(captions.values()) - {""}:
        rows = list(_rows_holding(table, caption))
        if len(rows) > len(parts) or not captions.keys() >= set(rows):
            classes.add(caption)
    return sorted(closing_rows(classes))


def _closing_rows(table: Table, blank: Bools, part: range, classes: set[str]) -> dict[int, str]:
    """Each with the caption that marks it as a total, or none where it is a note."""
    upwards = _last_filled_rows(blank, part)[1:][::-1]
    first_set_apart = next((row for row in upwards if blank[row - 1]), part.stop)
    closing = {}
    for row in upwards:
        cells = _filled_cells(table, row)
        captions = [cell for cell in cells[:_CAPTION_CELLS] if is_summary(cell) and cell not in classes]
        is_rule = bool(cells) and all(map(_RULE.fullmatch, cells)) and _is_no_case(table, row)
        is_note = len(cells) == 1 and (row >= first_set_apart or cells[0].startswith(_NOTE_STARTS))
        if captions:
            closing[row] = captions[0]
        elif is_rule or is_note:
            closing[row] = ""
        else:
            break
    return closing


def _last_filled_rows(blank: Bools, part: range) -> list[int]:
    """Only as much of a long table is searched as it takes to get past the blank rows at its end."""
    reach = _TAIL_ROWS
    while True:
        start = max(part.stop - reach, part.start)
        filled = start + np.flatnonzero(~blank[start : part.stop])
        if len(filled) >= _TAIL_ROWS or start == part.start:
            return list(map(int, filled[-_TAIL_ROWS:]))
        reach *= 2


def _rows_holding(table: Table, text: str) -> Iterator[int]:
    for column in table.columns[:_COLUMNS_LOOKED_AT]:
        if column.contains(text.encode()):
            is_match = pc.equal(pc.utf8_trim_whitespace(column.cells), text)
            yield from pc.indices_nonzero(is_match).to_pylist()
