"""Several files as one table."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from evalreport.core import progress
from evalreport.core.cases import Categories
from evalreport.core.errors import InputError, message, public
from evalreport.core.files import Source
from evalreport.core.parallel import LONG_COLUMN
from evalreport.core.provenance import EXAMPLES, Note
from evalreport.core.scales import Precision
from evalreport.sources.column import CellLoader, Column, joined_cells
from evalreport.sources.limits import NoRows, refuse_excess
from evalreport.sources.packed import PackedTexts
from evalreport.sources.parts import partition_values, refuse_missing_parts
from evalreport.sources.table import Table
from evalreport.words import labels

ColumnKey = tuple[str, int]  # a name, and how many columns before it have that name

_INDEX: ColumnKey = ("", 0)
_FEWEST_ROWS_TO_BE_A_COPY = 20  # fewer rows of labels can be equal by chance
_COARSEST_FIRST: tuple[Precision, ...] = ("float16", "float32", "float64")


def read_pooled(sources: Sequence[Source], read: Callable[[Source], Table], name: str | None = None) -> Table:
    """The files that have rows, as one table. `name` is their folder's."""
    refuse_missing_parts([source.name for source in sources])
    tables: list[Table] = []
    rows = packed_tables = 0
    for number, source in enumerate(sources, 1):
        progress.begin(f"Step 1 of 3: reading file {number:,} of {len(sources):,}")
        try:
            table = read(source)
        except NoRows:
            continue
        rows += table.rows
        refuse_excess(name, rows, rows * len(table.columns))
        if tables and _is_copy(table, tables[-1]):
            template = (
                "{first} and {second} hold the same rows, so they are not parts of one table or folds.\n"
                "Give one of them or, for the same cases under several seeds, use --runs files."
            )
            raise InputError(message(template, first=public(tables[-1].file), second=public(table.file)))
        if rows >= LONG_COLUMN:
            _pack_ids(tables[packed_tables:])
            packed_tables = len(tables)
        tables.append(table)
    if not tables:
        raise NoRows(public(f"{name or 'The input'} has no data rows."))
    progress.begin(f"Step 1 of 3: checking {rows:,} rows")
    return pooled(tables, name)


def _pack_ids(tables: Sequence[Table]) -> None:
    for table in tables:
        for column in table.columns:
            column.pack_if_ids()


def _is_copy(table: Table, other: Table) -> bool:
    """As where each process gathers all the predictions, and then writes them."""
    is_same_shape = (table.rows, len(table.columns)) == (other.rows, len(other.columns))
    if not is_same_shape or table.rows < _FEWEST_ROWS_TO_BE_A_COPY:
        return False
    pairs = [pair for pair in zip(table.columns, other.columns, strict=True) if not pair[0].is_bulky]
    if not all(column.cells.equals(namesake.cells) for column, namesake in pairs):
        return False
    # Parts that were sorted, or that are nearly all of one class, can be alike by chance.
    changes = [int(np.count_nonzero(np.diff(column.codes))) for column, _ in pairs if not _counts_rows(column)]
    return max(changes, default=0) >= _FEWEST_ROWS_TO_BE_A_COPY // 2


def pooled_hash(sources: Sequence[Source]) -> str:
    """The hash of the files' hashes, in their order."""
    hashes = "".join(source.sha256() for source in sources)
    return hashlib.sha256(hashes.encode()).hexdigest()


def pooled(tables: Sequence[Table], name: str | None = None) -> Table:
    """The rows of each table in turn, with their files and their own numbers. Columns are matched by name."""
    files = _distinct_names(tables)
    parts = [_by_key(_with_partitions(table)) for table in tables]
    if not all(_INDEX in part for part in parts):
        parts = list(map(_without_index, parts))
    for file, part in zip(files[1:], parts[1:], strict=True):
        _refuse_other_columns(files[0], parts[0], file, part)
    heights = [table.rows for table in tables]
    columns = [_stacked([part[key] for part in parts], sum(heights)) for key in parts[0]]
    codes = np.repeat(np.arange(len(tables), dtype=np.min_scalar_type(-len(tables))), heights)
    return Table(
        name or _joint_name(files),
        columns,
        np.concatenate([table.row_numbers for table in tables], dtype=np.int32),
        notes=_pooled_notes(tables, files),
        files=Categories(codes, tuple(files)),
    )


def _distinct_names(tables: Sequence[Table]) -> list[str]:
    """Files from different folders may have one name."""
    seen: Counter[str] = Counter()
    names = []
    for table in tables:
        name = table.file or ""
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _joint_name(files: Sequence[str]) -> str:
    if len(files) <= 2:
        return " + ".join(files)
    return f"{files[0]} + … + {files[-1]}"


def _with_partitions(table: Table) -> Table:
    columns = list(table.columns)
    for name, value in partition_values(table.file or "").items():
        if not table.find(name):
            cell = pa.scalar(value or None, pa.string())
            columns.append(Column(name, pa.chunked_array([pa.repeat(cell, table.rows)])))
    return replace(table, columns=columns)


def _by_key(table: Table) -> dict[ColumnKey, Column]:
    seen: Counter[str] = Counter()
    columns = {}
    for column in table.columns:
        columns[column.name, seen[column.name]] = column
        seen[column.name] += 1
    return columns


def _without_index(part: dict[ColumnKey, Column]) -> dict[ColumnKey, Column]:
    """Of parts that were cut from one data frame, the first has no index of its own, since that counts from 0."""
    return {key: column for key, column in part.items() if key != _INDEX or column.kind != "whole"}


def _refuse_other_columns(
    first_file: str, first: dict[ColumnKey, Column], other_file: str, other: dict[ColumnKey, Column]
) -> None:
    for has, columns, lacks, others in ((first_file, first, other_file, other), (other_file, other, first_file, first)):
        missing = [name for name, repeat in columns if (name, repeat) not in others]
        if missing:
            raise InputError(
                message(
                    "{has} has columns that {lacks} lacks: {names}.\n"
                    "Files are one table only if they have the same columns, each under a header.",
                    has=public(has),
                    lacks=public(lacks),
                    names=labels.listed(missing),
                )
            )


def _stacked(parts: Sequence[Column], rows: int) -> Column:
    first = parts[0]
    is_bulky = any(part.is_bulky for part in parts)
    has_one_position = all(part.position == first.position for part in parts)

    def cells() -> pa.ChunkedArray:
        return joined_cells([chunk for part in parts for chunk in part.cells.chunks])

    def original() -> pa.ChunkedArray:
        stored = [part.stored() for part in parts]
        if any(part.type != stored[0].type for part in stored):
            return cells()
        return pa.chunked_array([chunk for part in stored for chunk in part.chunks], stored[0].type)

    held: pa.ChunkedArray | CellLoader
    if is_bulky:
        held = cells
    elif any(part.packed for part in parts) and all(part.is_text for part in parts):
        held = PackedTexts.joined(part.packed or PackedTexts.of(part.cells) for part in parts)
    else:
        held = cells()
    return Column(
        first.name,
        held,
        first.position if has_one_position else None,
        next((part.uncalculated for part in parts if part.uncalculated), None),
        bulky_rows=rows if is_bulky else None,
        precision=min((part.precision for part in parts), key=_COARSEST_FIRST.index),
        counts_rows=not is_bulky and len(parts) > 1 and all(map(_counts_rows, parts)),
        parent=first.parent,
        key=first.key,
        original=original if first.original else None,
    )


def _counts_rows(column: Column) -> bool:
    """Whether it holds each number from 0, or from 1, up to its height."""
    if column.kind != "whole":
        return False
    numbers = np.sort(column.numbers())
    return numbers[0] in (0, 1) and bool((np.diff(numbers) == 1).all())


def _pooled_notes(tables: Sequence[Table], files: Sequence[str]) -> tuple[Note, ...]:
    """One note on the files, and one for each kind of row that was dropped from any of them."""
    by_code: dict[str, Note] = {}
    for table in tables:
        for note in table.notes:
            by_code[note.code] = _added(by_code.get(note.code), note)
    named = list(files)
    if len(files) > EXAMPLES:
        named = [*files[: EXAMPLES - 1], "…", files[-1]]
    pooling = Note("pooled-files", {"count": len(files), "files": named})
    return (pooling, *by_code.values())


def _added(earlier: Note | None, note: Note) -> Note:
    if earlier is None or "count" not in note.params:
        return note
    params = dict(earlier.params, count=earlier.params["count"] + note.params["count"])
    if "rows" in params:
        params["rows"] = sorted({*params["rows"], *note.params["rows"]})[:EXAMPLES]
    return Note(note.code, params)
