"""Feather and Arrow files, in Arrow's file layout or its stream layout."""

import io
import struct
from collections.abc import Iterator, Sequence
from typing import BinaryIO

import pyarrow as pa

from evalreport.core.errors import InputError, public
from evalreport.core.files import Source
from evalreport.sources.bulk import FIRST_ROWS, Asked
from evalreport.sources.stores import (
    ColumnStore,
    StoredColumn,
    child_types,
    is_fixed,
    pandas_ranges,
    refusing_damage,
    stored_table,
)
from evalreport.sources.table import Table

FILE_MAGIC = b"ARROW1"
STREAM_MAGIC = b"\xff\xff\xff\xff"  # before each message's length
_OLD_FEATHER_MAGIC = b"FEA1"

# Places of fields in the tables of Arrow's File.fbs and Message.fbs.
_FOOTER_BATCHES = 3
_MESSAGE_KIND, _MESSAGE_HEADER, _MESSAGE_BODY_LENGTH = 1, 2, 3
_BATCH_NODES, _BATCH_BUFFERS = 1, 2
_RECORD_BATCH = 3  # a kind of message


def read_arrow(source: Source, asked: Asked) -> Table:
    """The file's columns, of which the bulky ones are left in the file."""
    with source.open() as stream:
        if stream.read(len(_OLD_FEATHER_MAGIC)) == _OLD_FEATHER_MAGIC:
            advice = "Save it again with pandas, or with R's arrow::write_feather."
            raise InputError(public(f"{source.name} is in version 1 of Feather, which is not read. {advice}"))
    with refusing_damage(source.name, "Arrow"):
        store = _ArrowStore(source)
        return stored_table(source.name, store, asked, pandas_ranges(store.schema, store.rows))


class _ArrowStore(ColumnStore):
    def __init__(self, source: Source) -> None:
        self._source = source
        with source.open() as stream:
            self._is_file = stream.read(len(FILE_MAGIC)) == FILE_MAGIC
            self.schema = self._reader(stream, []).schema
            messages = _file_messages(stream) if self._is_file else _stream_messages(stream)
            batches = [message.table(_MESSAGE_HEADER) for message in messages if message.is_batch]
        by_batch = [batch.of_structs(_BATCH_NODES, struct_bytes=16) for batch in batches]
        lengths = [sum(node) for node in zip(*by_batch, strict=True)]
        self.rows = lengths[0] if lengths else 0
        nodes = iter(lengths)
        self.columns = []
        for field, content_bytes in zip(self.schema, _content_bytes(self.schema, batches), strict=True):
            values = _leaf_values(field.type, nodes)
            self.columns.append(StoredColumn(field.name, values, is_fixed(field.type), content_bytes))

    def _reader(self, stream: BinaryIO, places: Sequence[int]) -> pa.RecordBatchReader:
        stream.seek(0)
        options = pa.ipc.IpcReadOptions(included_fields=list(places))
        if self._is_file:
            return pa.ipc.open_file(stream, options=options)
        return pa.ipc.open_stream(stream, options=options)

    def _batches(self, places: Sequence[int]) -> Iterator[pa.RecordBatch]:
        with self._source.open() as stream, refusing_damage(self._source.name, "Arrow"):
            reader = self._reader(stream, places)
            if self._is_file:
                reader = map(reader.get_batch, range(reader.num_record_batches))
            for batch in reader:
                batch.validate(full=True)  # Arrow trusts the offsets in a file, and a wrong one would crash it
                yield batch

    def first_cells(self, place: int) -> pa.ChunkedArray:
        batch = next(batch for batch in self._batches([place]) if len(batch))
        return pa.chunked_array([batch.column(0)[:FIRST_ROWS]])

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        schema = pa.schema([self.schema.field(place) for place in places])
        columns: list[pa.ChunkedArray] = pa.Table.from_batches(self._batches(places), schema).columns
        return columns


def _leaf_values(kind: pa.DataType, lengths: Iterator[int]) -> int:
    """A batch gives the length of each column and then of each of its children, depth first."""
    own = next(lengths, 0)
    children = child_types(kind)
    if not children:
        return own
    return sum(_leaf_values(child, lengths) for child in children)


def _content_bytes(schema: pa.Schema, batches: Sequence[_FlatTable]) -> list[int]:
    """What each column's text or bytes take as they are packed, so that a batch of images need not be unpacked."""
    layout = [(place, is_content) for place, field in enumerate(schema) for is_content in _buffers(field.type)]
    sizes = [0] * len(schema)
    for batch in batches:
        lengths = batch.of_structs(_BATCH_BUFFERS, struct_bytes=16, at=8)
        if len(lengths) != len(layout):
            return [0] * len(schema)  # views and unions have other buffers than their types tell
        for (place, is_content), length in zip(layout, lengths, strict=True):
            sizes[place] += is_content * length
    return sizes


def _buffers(kind: pa.DataType, is_column: bool = True) -> Iterator[bool]:
    """For each, depth first, whether it holds content. Text within a list or a struct may be labels, and is none."""
    kind = getattr(kind, "storage_type", kind)
    if pa.types.is_null(kind):
        return
    is_text = kind in (pa.string(), pa.large_string())
    yield from [False] * (kind.num_buffers - 1)
    yield kind in (pa.binary(), pa.large_binary()) or (is_text and is_column)
    for child in child_types(kind):
        yield from _buffers(child, is_column=False)


class _FlatTable:
    """A table in FlatBuffers. PyArrow tells a batch's size only after unpacking it, so its header is read here."""

    def __init__(self, content: bytes, pointer: int = 0) -> None:
        self._content = content
        self._start = pointer + self._number("<I", pointer)

    def _number(self, layout: str, position: int) -> int:
        return int(struct.unpack_from(layout, self._content, position)[0])

    def _position(self, field: int) -> int | None:
        directory = self._start - self._number("<i", self._start)
        entry = 4 + 2 * field
        if entry >= self._number("<H", directory):
            return None
        offset = self._number("<H", directory + entry)
        return self._start + offset if offset else None

    def number(self, field: int, layout: str) -> int:
        position = self._position(field)
        return 0 if position is None else self._number(layout, position)

    def table(self, field: int) -> _FlatTable:
        return _FlatTable(self._content, self._position(field) or 0)

    def of_structs(self, field: int, struct_bytes: int, at: int = 0) -> list[int]:
        """The 64-bit number that stands so many bytes into each struct of a vector."""
        pointer = self._position(field)
        if pointer is None:
            return []
        vector = pointer + self._number("<I", pointer)
        first = vector + 4 + at
        return [self._number("<q", first + item * struct_bytes) for item in range(self._number("<I", vector))]

    @property
    def is_batch(self) -> bool:
        return self.number(_MESSAGE_KIND, "<B") == _RECORD_BATCH


def _next_message(stream: BinaryIO) -> _FlatTable | None:
    prefix = stream.read(4)
    if prefix == STREAM_MAGIC:
        prefix = stream.read(4)
    length = int.from_bytes(prefix, "little")
    if not length:
        return None
    return _FlatTable(stream.read(length))


def _stream_messages(stream: BinaryIO) -> Iterator[_FlatTable]:
    stream.seek(0)
    while message := _next_message(stream):
        yield message
        stream.seek(message.number(_MESSAGE_BODY_LENGTH, "<Q"), io.SEEK_CUR)


def _file_messages(stream: BinaryIO) -> Iterator[_FlatTable]:
    footer_end = stream.seek(-4 - len(FILE_MAGIC), io.SEEK_END)
    footer_length = int.from_bytes(stream.read(4), "little")
    stream.seek(footer_end - footer_length)
    for offset in _FlatTable(stream.read(footer_length)).of_structs(_FOOTER_BATCHES, struct_bytes=24):
        stream.seek(offset)
        if message := _next_message(stream):
            yield message
