"""NumPy archives, with an array for each column or for all the scores."""

import io
import math
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import pyarrow as pa
from numpy.lib import format as npy
from numpy.typing import NDArray

from evalreport.core.errors import InputError, message, public
from evalreport.core.files import Source
from evalreport.sources.bulk import FIRST_ROWS, Asked
from evalreport.sources.class_lists import may_list_classes, with_class_names
from evalreport.sources.limits import NoRows
from evalreport.sources.stores import ColumnStore, StoredColumn, refusing_damage, stored_table
from evalreport.sources.table import Table
from evalreport.words.headers import SCORE_WORDS, header

_FORMAT_NAME = "NumPy .npz"
_READABLE_KINDS = "biufSUM"  # truth values, numbers, bytes, text and dates


@dataclass(frozen=True)
class _Member:
    """An array as its header describes it."""

    name: str
    shape: tuple[int, ...]
    is_by_column: bool
    dtype: np.dtype[Any]

    @property
    def is_output(self) -> bool:
        return header(self.name).says("prediction", *SCORE_WORDS)

    @property
    def is_readable(self) -> bool:
        return self.dtype.kind in _READABLE_KINDS and sum(size > 1 for size in self.shape[1:]) <= 1


def read_npz(source: Source, asked: Asked) -> Table:
    """The arrays that have an entry for each case. One that lists the classes names the columns of scores."""
    with refusing_damage(source.name, _FORMAT_NAME):
        members = [member for member in _members(source) if member.shape]
        if not members:
            raise NoRows(public(f"{source.name} has no data rows."))
        rows = _height(members, asked)
        _refuse_unusable(source.name, members, rows, asked)
        by_case = [member for member in members if member.shape[0] == rows and member.is_readable]
        if not by_case:
            advice = "Save one array for each column, as np.savez(path, y_true=..., y_pred=...) does."
            raise InputError(public(f"{source.name} holds no plain array of numbers or text. {advice}"))
        table = stored_table(source.name, _NpzStore(source, by_case, rows), asked)
        for member in members:
            if _may_list_classes(member, rows):
                table = with_class_names(table, _cells(_loaded(source, member)))
    return table


@contextmanager
def _opened(source: Source, name: str) -> Iterator[IO[bytes]]:
    with source.open() as stream, zipfile.ZipFile(stream) as archive, archive.open(f"{name}.npy") as member:
        yield member


def _members(source: Source) -> Iterator[_Member]:
    with source.open() as stream, zipfile.ZipFile(stream) as archive:
        for path in archive.namelist():
            if path.endswith(".npy"):
                with archive.open(path) as member:
                    yield _described(path.removesuffix(".npy"), member)


def _described(name: str, stream: IO[bytes]) -> _Member:
    if npy.read_magic(stream) == (1, 0):
        return _Member(name, *npy.read_array_header_1_0(stream))
    return _Member(name, *npy.read_array_header_2_0(stream))


def _height(members: Sequence[_Member], asked: Asked) -> int:
    """That of the model's outputs, else the commonest."""
    named = [member for member in members if asked.covers(member.name)]
    outputs = [member for member in members if member.is_output]
    counts = Counter(member.shape[0] for member in named or outputs or members)
    return max(counts, key=lambda height: (counts[height], height))


def _refuse_unusable(file: str, members: Sequence[_Member], rows: int, asked: Asked) -> None:
    """An array that is plainly a truth or an output must not be passed over."""
    for member in members:
        words = header(member.name)
        has_role = words.is_plain and (member.is_output or words.says("truth"))
        is_needed = has_role or asked.covers(member.name)
        if member.shape[0] == rows and member.dtype.hasobject and (is_needed or words.says("label")):
            template = (
                "{file}: the array {name!r} holds Python objects, and loading those could run code.\n"
                "Save it with .astype(str) or .astype(float)."
            )
            raise InputError(message(template, file=public(file), name=member.name))
        if is_needed and not _may_list_classes(member, rows) and (member.shape[0] != rows or not member.is_readable):
            template = (
                "{file}: the array {name!r} has shape {shape}. It needs an entry or a row for each of {rows:,} cases."
            )
            shape = public(member.shape)
            raise InputError(message(template, file=public(file), name=member.name, shape=shape, rows=rows))


def _may_list_classes(member: _Member, rows: int) -> bool:
    return len(member.shape) == 1 and member.is_readable and may_list_classes(member.name, member.shape[0], rows)


def _loaded(source: Source, member: _Member) -> NDArray[Any]:
    with _opened(source, member.name) as stream:
        return npy.read_array(stream, allow_pickle=False)


class _NpzStore(ColumnStore):
    def __init__(self, source: Source, members: Sequence[_Member], rows: int) -> None:
        self._source = source
        self._members = members
        self.rows = rows
        self.columns = []
        for member in members:
            values = math.prod(member.shape)
            is_text = member.dtype.kind in "SU"
            content_bytes = values * member.dtype.itemsize // 4 if is_text else 0
            self.columns.append(StoredColumn(member.name, values, values == rows and not is_text, content_bytes))

    def first_cells(self, place: int) -> pa.ChunkedArray:
        member = self._members[place]
        rows, width = min(self.rows, FIRST_ROWS), math.prod(member.shape[1:])
        item_bytes = member.dtype.itemsize
        with _opened(self._source, member.name) as stream:
            _described(member.name, stream)
            if not member.is_by_column:
                return _cells(np.frombuffer(stream.read(rows * width * item_bytes), member.dtype).reshape(rows, width))
            tops = []
            for _ in range(width):
                tops.append(stream.read(rows * item_bytes))
                stream.seek((self.rows - rows) * item_bytes, io.SEEK_CUR)
        return _cells(np.frombuffer(b"".join(tops), member.dtype).reshape(width, rows).T)

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        with refusing_damage(self._source.name, _FORMAT_NAME):
            return [_cells(_loaded(self._source, self._members[place])) for place in places]


def _cells(array: NDArray[Any]) -> pa.ChunkedArray:
    items = array.astype(array.dtype.newbyteorder("="), copy=False).ravel()
    cells = pa.chunked_array([pa.array(items, from_pandas=True)])
    if len(items) == len(array):
        return cells
    return pa.chunked_array([pa.FixedSizeListArray.from_arrays(cells.combine_chunks(), len(items) // len(array))])
