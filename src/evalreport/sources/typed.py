"""Columns that come with types, from Parquet, Arrow, JSON, data frames and arrays, as columns of numbers or text."""

import hashlib
import itertools
import uuid
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.core.scales import Precision
from evalreport.sources import nested
from evalreport.sources.column import CellLoader, Column, cell_text, text_column
from evalreport.sources.nested import Entries, NestedParts
from evalreport.sources.table import Table
from evalreport.words.headers import SCORE_WORDS, header

_PRECISIONS: dict[pa.DataType, Precision] = {pa.float32(): "float32", pa.float16(): "float16"}
_MANY_ROWS = 100_000
_UUID_BYTES = 16
_LONGEST_HASH = 64  # bytes, of SHA-512; longer cells of bytes are content, and no id
_MOST_FIELDS = 200  # dictionaries with more keys among them are no records
_CONTROL_BYTES = r"[\x00-\x08\x0e-\x1f]"


def to_arrow(values: Any) -> pa.ChunkedArray:
    """Values of one type keep it, and mixed ones become text."""
    cells = _of_one_type(values)
    if cells is None:
        return text_column(map(cell_text, values))
    if isinstance(cells, pa.ChunkedArray):
        return cells
    return pa.chunked_array([cells])


def _of_one_type(values: Any) -> pa.Array | pa.ChunkedArray | None:
    first = None
    if getattr(values, "dtype", object) == np.dtype(object):
        first = next((value for value in values if value is not None and not isinstance(value, float)), None)
    if nested.is_pair_list(first):
        return nested.mapping_array(values)
    if isinstance(first, dict):
        keys = set().union(*(value for value in values if isinstance(value, dict)))
        is_record = len(keys) == len(first) and all(isinstance(key, str) for key in keys)
        if not is_record and (mappings := nested.mapping_array(values)) is not None:
            return mappings
        if not is_record and len(keys) > _MOST_FIELDS:
            return None
    try:
        return pa.array(values, from_pandas=True)
    except pa.ArrowException, OverflowError, TypeError, UnicodeError:
        return None


def typed_columns(name: str, cells: pa.ChunkedArray) -> list[Column]:
    """The column as numbers or text, or several where its cells are lists of numbers, mappings or structs."""
    name = name.strip()
    cells = nested.unwrapped(cells)
    if nested.is_list(cells.type) and _lengths(cells) == {1} and Entries.of(cells[:0]) is None:
        return typed_columns(name, pc.list_element(cells, 0))
    parts = _parts(name, cells)
    if parts:
        return part_columns(name, parts)
    if _are_many_small_numbers(cells):
        return [_in_bytes(name, cells)]
    column = Column(name, _plain(cells), precision=_PRECISIONS.get(cells.type, "float64"))
    if not nested.is_numeric(cells.type) and not _is_text(cells.type):
        column.original = lambda: cells
    return [column]


def _are_many_small_numbers(cells: pa.ChunkedArray) -> bool:
    if len(cells) < _MANY_ROWS or cells.type not in (pa.int32(), pa.int64()):
        return False
    lowest, highest = pc.min_max(cells).as_py().values()
    return lowest is not None and np.iinfo(np.int8).min <= lowest <= highest <= np.iinfo(np.int8).max


def _in_bytes(name: str, cells: pa.ChunkedArray) -> Column:
    """Labels are most often stored in eight times the memory that they need."""
    kind = cells.type
    small = cells.cast(pa.int8(), safe=False)
    return Column(name, small, original=lambda: small.cast(kind))


def part_columns(parent: str, parts: NestedParts) -> list[Column]:
    """The columns that were taken out of one, each named for it and for its key."""
    columns = []
    for key, cells in parts.items():
        for column in typed_columns(f"{parent}_{key}", cells):
            if column.parent is None:
                column.parent, column.key = parent, key
            columns.append(column)
    return columns


def bulky_column(name: str, read: CellLoader, rows: int, position: int | None = None) -> Column:
    """A column that is read only if its cells are asked for."""
    return Column(name.strip(), lambda: _plain(nested.unwrapped(read())), position, bulky_rows=rows, original=read)


def _lengths(lists: pa.ChunkedArray) -> set[int]:
    return set(pc.list_value_length(lists).unique().drop_null().to_pylist())


def _parts(name: str, cells: pa.ChunkedArray) -> NestedParts:
    kind = cells.type
    if nested.is_spark_vector(kind):
        return nested.spark_parts(cells)
    if pa.types.is_struct(kind):
        fields = [field.name for field in kind]
        children = paired_lists(fields, dict(enumerate(cells.flatten())))
        return {fields[place]: child for place, child in children.items()}
    if nested.is_list(kind) and nested.is_numeric(kind.value_type):
        return _list_parts(name, cells)
    entries = Entries.of(cells)
    if entries is None or not entries.keys or entries.repeats_a_key:
        return {}
    if entries.has_every_key:
        return entries.by_key()
    if header(name).says(*SCORE_WORDS, "prediction") or nested.is_list(kind):
        return entries.top()
    return entries.by_key() if len(entries.keys) <= _MOST_FIELDS else {}


def _list_parts(name: str, cells: pa.ChunkedArray) -> NestedParts:
    """Lists of several lengths are scores with a fault, or else a row's classes."""
    lengths = _lengths(cells)
    if len(lengths) > 1 and not header(name).says(*SCORE_WORDS):
        return {}
    if not any(lengths):
        return {}
    width = pc.mode(pc.list_value_length(cells))[0]["mode"].as_py()
    return nested.list_parts(cells, width or max(lengths))


def paired_lists(names: Sequence[str], columns: dict[int, pa.ChunkedArray]) -> dict[int, pa.ChunkedArray]:
    """A list of `labels` beside a list of `scores`, as zero-shot classifiers give them, becomes one list of pairs.

    Each row has its own order, so the scores mean nothing by their place. `columns` are by their place in `names`.
    """
    item_types = {place: cells.type.value_type for place, cells in columns.items() if nested.is_list(cells.type)}
    scored = [place for place, kind in item_types.items() if pa.types.is_floating(kind)]
    named = [place for place, kind in item_types.items() if _is_text(kind) and not header(names[place]).says("truth")]
    ids = [place for place in named if header(names[place]).says("id")]
    named.sort(key=ids.__contains__)  # a class's name is taken before its id
    for score_place, label_place in itertools.product(scored, named):
        pairs = _zipped(columns[label_place], columns[score_place])
        if pairs is not None:
            others = {place: cells for place, cells in columns.items() if place not in (label_place, *ids)}
            return others | {score_place: pairs}
    return columns


def _zipped(labels: pa.ChunkedArray, scores: pa.ChunkedArray) -> pa.ChunkedArray | None:
    lengths = pc.list_value_length(scores).fill_null(0).to_numpy(zero_copy_only=False)
    label_counts = pc.list_value_length(labels).fill_null(0).to_numpy(zero_copy_only=False)
    if lengths.max(initial=0) < 2 or not np.array_equal(lengths, label_counts):
        return None
    if len(np.unique(lengths[lengths > 0])) > 1:
        return None  # each row's tags, with their scores
    items = [pc.list_flatten(lists).combine_chunks() for lists in (labels, scores)]
    pairs = pa.StructArray.from_arrays(items, ["label", "score"])
    return pa.chunked_array([pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), pairs)])


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def _plain(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as numbers or text."""
    kind = cells.type
    if pa.types.is_float16(kind):
        return cells.cast(pa.float32())
    if nested.is_numeric(kind):
        return cells
    if pa.types.is_boolean(kind):
        return pc.if_else(cells, "TRUE", "FALSE")
    if kind == pa.uuid():
        return _ids_of_bytes(pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type))
    if pa.types.is_fixed_size_binary(kind) or kind in (pa.binary(), pa.large_binary()):
        return _text_of_bytes(cells)
    if not pa.types.is_nested(kind):
        with suppress(pa.ArrowException):
            return cells.cast(pa.string())
    return text_column(map(cell_text, cells.to_pylist()))


def _text_of_bytes(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that was stored as bytes, else ids in hexadecimal. Images and the like are blank."""
    cells = cells.cast(pa.large_binary())
    with suppress(pa.ArrowInvalid):
        text = cells.cast(pa.large_string())
        if not pc.any(pc.match_substring_regex(text, _CONTROL_BYTES)).as_py():
            return text.cast(pa.string())
    if pc.max(pc.binary_length(cells)).as_py() > _LONGEST_HASH:
        return pa.chunked_array([pa.nulls(len(cells), pa.string())])
    return _ids_of_bytes(cells)


def _ids_of_bytes(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Sixteen bytes are spelled as a UUID is in a text file, so that the two can be joined."""
    values = [value or b"" for value in cells.to_pylist()]
    if set(map(len, values)) <= {0, _UUID_BYTES}:
        return text_column(str(uuid.UUID(bytes=value)) if value else "" for value in values)
    return text_column(value.hex() for value in values)


def table_hash(table: Table) -> str:
    """For what has no file: the hash of its names and values, but for those of bulky columns."""
    digest = hashlib.sha256()
    for column in table.columns:
        digest.update(column.name.encode("utf-8", "replace") + b"\0")
        if column.is_bulky:
            continue
        if column.is_text:
            digest.update("\0".join(column.coded().texts).encode())
            digest.update(column.codes.astype(np.int32, copy=False).data)
        else:
            digest.update(column.numbers().data)
    return digest.hexdigest()
