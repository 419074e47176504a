"""Cells that hold several values: lists, mappings, label-and-score pairs and Spark's vectors."""

import ast
import itertools
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalreport.core.arrays import Ints
from evalreport.core.errors import InputError, public
from evalreport.sources.column import cell_text
from evalreport.sources.limits import MOST_CLASSES, refuse_excess
from evalreport.words.headers import SCORE_WORDS, header

NestedParts = dict[str, pa.ChunkedArray]  # by place or key

SUM_TOLERANCE = 0.05  # what rounding to one or two decimals can lose
_SPARK_FIELDS = {"type", "size", "indices", "values"}
_SPARK_SPARSE, _SPARK_DENSE = 0, 1  # in the field `type`

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# What str() leaves around a value in a dictionary: np.float32(0.9), np.str_('cat'), tensor(0.9, device='cuda:0').
_WRAPPED = re.compile(rf"(?:(?:np|numpy)\.\w+|tensor|array)\(({_NUMBER}|'[^']*')(?:,[^()]*)?\)")
_NOT_A_NUMBER = re.compile(r"(?<=[:,] )(?:nan|NaN|np\.float\d+\(nan\))(?=[,}\])])")
_BARE_ENTRY = re.compile(rf"\s*([^,{{}}]+?)\s*(?:->|=|:)\s*({_NUMBER})\s*(?:,|$)")  # Spark's {cat -> 0.9}
_SPARSE_TEXT = re.compile(r"\((\d+),\s*(\[[\d, ]*\]),\s*(\[[^\]]*\])\)")  # Spark's (3,[0,2],[0.1,0.9])


def is_numeric(kind: pa.DataType) -> bool:
    return bool(pa.types.is_floating(kind) or pa.types.is_integer(kind))


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(kind)


def is_spark_vector(kind: pa.DataType) -> bool:
    """Spark leaves out `size` and `indices` where it writes a dense vector as JSON."""
    return pa.types.is_struct(kind) and {"type", "values"} <= {field.name for field in kind} <= _SPARK_FIELDS


def unwrapped(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The same values in the plainest of Arrow's layouts. A UUID keeps its type."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        if pa.types.is_string_view(kind.value_type):
            cells = cells.cast(pa.dictionary(kind.index_type, pa.large_string()))
        return unwrapped(cells.cast(cells.type.value_type))
    if pa.types.is_run_end_encoded(kind):
        return unwrapped(pc.run_end_decode(cells))
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return unwrapped(pa.chunked_array([chunk.storage for chunk in cells.chunks], kind.storage_type))
    if pa.types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if pa.types.is_binary_view(kind):
        return cells.cast(pa.large_binary())
    if pa.types.is_decimal(kind) and kind.scale > 0:
        return cells.cast(pa.string()).cast(pa.float64())  # the direct cast is not correctly rounded
    if pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind):
        return pa.chunked_array([pa.array(cells.to_pylist(), pa.large_list(kind.value_type))])
    return cells


def are_probabilities(rows: Iterable[Sequence[Any] | None]) -> bool:
    """Whether each row is of numbers that add up to 1."""
    filled = [row for row in rows if row]
    for row in filled:
        if not all(isinstance(value, Real) and 0 <= float(value) <= 1 for value in row):
            return False
        if abs(sum(row) - 1) > SUM_TOLERANCE:
            return False
    return bool(filled)


def list_parts(cells: pa.ChunkedArray, width: int) -> NestedParts:
    """A column for each place in lists of numbers. A row of another length is blank in all of them."""
    refuse_wide(len(cells), width)
    is_whole = pc.equal(pc.list_value_length(cells), width).fill_null(False).to_numpy(zero_copy_only=False)
    if not is_whole.all():
        cells = cells.filter(is_whole)
    items = pc.list_flatten(cells)
    if items.null_count or not is_whole.all():
        rows = np.repeat(np.flatnonzero(is_whole), width)
        places = np.tile(np.arange(width), len(cells))
        return matrix_parts(_scattered(items, rows, places, (width, len(is_whole)), np.nan))
    matrix = np.empty((width, len(cells)), items[:0].to_numpy().dtype)
    start = 0
    for chunk in cells.chunks:
        matrix[:, start : start + len(chunk)] = chunk.flatten().to_numpy().reshape(-1, width).T
        start += len(chunk)
    return matrix_parts(matrix)


def matrix_parts(matrix: NDArray[Any], keys: Iterable[str] | None = None) -> NestedParts:
    """A column for each row of a matrix, without a copy."""
    keys = keys or map(str, range(len(matrix)))
    return {key: pa.chunked_array([pa.array(row, from_pandas=True)]) for key, row in zip(keys, matrix, strict=True)}


def _scattered(items: pa.ChunkedArray, rows: Ints, places: Ints, shape: tuple[int, int], rest: float) -> NDArray[Any]:
    numbers = items.to_numpy(zero_copy_only=False)
    matrix = np.full(shape, rest, numbers.dtype if numbers.dtype.kind == "f" else np.float64)
    matrix[places, rows] = numbers
    return matrix


def refuse_wide(rows: int, width: int) -> None:
    """Raises an InputError before lists of this length become too many columns."""
    if width > MOST_CLASSES:
        raise InputError(public(f"A cell holds {width:,} scores, and the limit is {MOST_CLASSES:,} classes."))
    refuse_excess(None, rows, rows * width)


def _rows_of_items(lists: pa.ChunkedArray) -> Ints:
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy(zero_copy_only=False)
    return np.repeat(np.arange(len(lists)), lengths)


def spark_parts(cells: pa.ChunkedArray) -> NestedParts:
    """A column for each place in Spark's vectors, each of which is dense or sparse."""
    values = pc.struct_field(cells, "values")
    is_sparse = pc.equal(pc.struct_field(cells, "type"), _SPARK_SPARSE).fill_null(False).to_numpy(zero_copy_only=False)
    sizes = pc.list_value_length(values).fill_null(0).to_numpy(zero_copy_only=False).copy()
    if not is_sparse.any():
        return list_parts(values, int(sizes.max(initial=1)))
    rows = _rows_of_items(values)
    places = np.arange(len(rows)) - (sizes.cumsum() - sizes)[rows]
    sparse = cells.filter(is_sparse)
    places[is_sparse[rows]] = pc.list_flatten(pc.struct_field(sparse, "indices")).to_numpy()
    sizes[is_sparse] = pc.struct_field(sparse, "size").to_numpy()
    width = int(max(sizes.max(), places.max(initial=0) + 1))
    refuse_wide(len(cells), width)
    matrix = _scattered(pc.list_flatten(values), rows, places, (width, len(cells)), 0)
    matrix[:, sizes != width] = np.nan
    return matrix_parts(matrix)


def as_spark_vector(cell: Any) -> Any:
    """Spark prints a dense vector as a plain list."""
    if isinstance(cell, list):
        return {"type": _SPARK_DENSE, "size": None, "indices": None, "values": cell}
    return cell


def pair_fields(kind: pa.DataType) -> tuple[str, str] | None:
    """The fields that hold the label and the score, in a struct that is such a pair."""
    if not pa.types.is_struct(kind):
        return None
    fields = list(kind)
    scores = [field.name for field in fields if is_numeric(field.type) and header(field.name).says(*SCORE_WORDS)]
    scores = scores or [field.name for field in fields if pa.types.is_floating(field.type)]
    others = [field for field in fields if field.name not in scores and not pa.types.is_nested(field.type)]
    names = [field.name for field in others if not is_numeric(field.type)] or [field.name for field in others]
    names = [name for name in names if not header(name).says("id")] or names
    is_pair = len(scores) == len(names) == 1 and len(fields) <= 3  # the third is the class's number or id
    if not is_pair:
        return None
    return names[0], scores[0]


@dataclass(frozen=True)
class Entries:
    """Every key and value in a column of mappings or of lists of pairs."""

    height: int
    rows: Ints
    codes: Ints  # into `keys`
    keys: list[str]
    values: pa.ChunkedArray

    @classmethod
    def of_lists(cls, lists: pa.ChunkedArray, keys: pa.ChunkedArray, values: pa.ChunkedArray) -> Entries:
        """`keys` and `values` have an item for each item of the lists."""
        encoded = unwrapped(keys).combine_chunks().dictionary_encode(null_encoding="encode")
        names = [cell_text(key) for key in encoded.dictionary.to_pylist()]
        return cls(len(lists), _rows_of_items(lists), encoded.indices.to_numpy(), names, unwrapped(values))

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> Entries | None:
        """Those of a column whose type is a mapping to numbers, or a list of pairs."""
        kind = cells.type
        if pa.types.is_map(kind) and is_numeric(kind.item_type):
            cells = cells.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
            return cls.of_lists(cells, *pc.list_flatten(cells).flatten())
        if is_list(kind) and (fields := pair_fields(kind.value_type)):
            pairs = pc.list_flatten(cells)
            return cls.of_lists(cells, pc.struct_field(pairs, fields[0]), pc.struct_field(pairs, fields[1]))
        return None

    @property
    def has_every_key(self) -> bool:
        """Whether most rows do, as they do not in a list of the top few classes."""
        counts = np.bincount(self.rows)
        return bool(np.median(counts[counts > 0]) == len(self.keys))

    @property
    def repeats_a_key(self) -> bool:
        """Whether a row has one key twice, as a detector's boxes or a tagger's entities may."""
        pairs = np.sort(self.rows * len(self.keys) + self.codes)
        return bool((pairs[1:] == pairs[:-1]).any())

    def by_key(self) -> NestedParts:
        """A column for each key, blank where a row lacks it."""
        refuse_wide(self.height, len(self.keys))
        matrix = _scattered(self.values, self.rows, self.codes, (len(self.keys), self.height), np.nan)
        return matrix_parts(matrix, self.keys)

    def top(self) -> NestedParts:
        """Each row's highest score, and its label."""
        scores = self.values.to_numpy(zero_copy_only=False)
        order = np.lexsort((-scores, self.rows))
        rows, firsts = np.unique(self.rows[order], return_index=True)
        best = np.full(self.height, -1)
        best[rows] = order[firsts]
        chosen = pa.array(best, mask=best < 0)
        labels = pa.array(self.keys, pa.string()).take(pa.array(self.codes).take(chosen))
        return {"top1_label": pa.chunked_array([labels]), "top1_score": self.values.take(chosen)}


def mapping_array(cells: Sequence[Any]) -> pa.Array | None:
    """Dictionaries of numbers, or lists of (label, number), as Arrow's mappings. None for anything else."""
    rows = []
    for cell in cells:
        if isinstance(cell, dict):
            rows.append(list(cell.items()))
        elif isinstance(cell, list | tuple):
            rows.append(list(cell))
        else:
            rows.append([])
    pairs = list(itertools.chain.from_iterable(rows))
    try:
        keys = pa.array([key if isinstance(key, str) else cell_text(key) for key, _ in pairs], pa.string())
        values = pa.array([value for _, value in pairs], from_pandas=True)
    except pa.ArrowException, TypeError, ValueError, OverflowError:
        return None
    if not is_numeric(values.type):
        return None
    return pa.MapArray.from_arrays(pa.array([0, *itertools.accumulate(map(len, rows))], pa.int32()), keys, values)


def is_pair_list(cell: object) -> bool:
    """Whether a value is like `[("cat", 0.9), ("dog", 0.1)]`. `[[0.9, 0.1]]` is a batch of one, and no pair."""
    if not isinstance(cell, list | tuple) or not cell:
        return False
    pair = cell[0]
    is_two = isinstance(pair, list | tuple) and len(pair) == 2
    return is_two and not isinstance(pair[0], float | np.floating) and isinstance(pair[1], float | np.floating)


def parsed_cell(text: str | None) -> Any:
    """A mapping or a list as JSON, Python or Spark prints it. None for any other text."""
    text = (text or "").strip()
    if not text.startswith(("{", "[", "(")):
        return None
    if sparse := _SPARSE_TEXT.fullmatch(text):
        indices, values = parsed_cell(sparse[2]), parsed_cell(sparse[3])
        return {"type": _SPARK_SPARSE, "size": int(sparse[1]), "indices": indices, "values": values}
    # Most of what Python prints is JSON in other quotes, which is parsed thirty times as fast.
    with suppress(msgspec.DecodeError, RecursionError):
        return msgspec.json.decode(text if '"' in text else text.replace("'", '"'))
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return ast.literal_eval(_WRAPPED.sub(r"\1", _NOT_A_NUMBER.sub("None", text)))
    if text.startswith("{") and text.endswith("}") and not _BARE_ENTRY.sub("", text[1:-1]):
        return {key: float(value) for key, value in _BARE_ENTRY.findall(text[1:-1])}
    return None


def may_hold_scores(name: str, first_cells: Iterable[str]) -> bool:
    """Whether texts are worth parsing: by their header, or because they are probabilities or pairs."""
    if header(name).roles - {"id"}:
        return True
    rows = []
    for value in map(parsed_cell, filter(None, first_cells)):
        if is_pair_list(value):
            return True
        if isinstance(value, list) and value and isinstance(value[0], dict):
            value = value[0]
        if isinstance(value, dict) and any(header(str(key)).says(*SCORE_WORDS) for key in value):
            return True
        if not isinstance(value, dict | list):
            return False
        rows.append(list(value.values()) if isinstance(value, dict) else value)
    return are_probabilities(rows)
