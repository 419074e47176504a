"""JSON records, one for each case. A field stays as its text until it is known to be needed."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
from msgspec import Raw

from evalreport.core.arrays import Ints
from evalreport.core.errors import InputError, Message, message, public
from evalreport.sources.bulk import BULKY_CELL, FIRST_ROWS, Asked, is_bulky
from evalreport.sources.column import cell_text, joined_cells, text_column
from evalreport.sources.limits import refuse_excess
from evalreport.sources.stores import ColumnStore, StoredColumn
from evalreport.sources.typed import to_arrow, typed_columns
from evalreport.sources.vectors import values_in_a_cell

JsonRecord = dict[str, Raw]
RecordBatch = tuple[list[JsonRecord], Sequence[int]]  # with each record's number

NULL = Raw(b"null")
_MOST_RARE_FIELDS = 500  # beyond those of the fullest record; with more, the keys are data
_RECORD = msgspec.json.Decoder(JsonRecord)
_STRING_OR_CONSTANT = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*")|-?Infinity|NaN', re.DOTALL)
_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)


def strict_json(text: bytes) -> bytes:
    """Without what Python's `json` writes though JSON forbids it: NaN, Infinity and half of an emoji."""
    text = _SURROGATE.sub(lambda match: match[1] or rb"\ufffd", text)
    return _STRING_OR_CONSTANT.sub(lambda match: match[1] or b"null", text)


def syntax_error(place: Message, text: bytes) -> InputError:
    """The error for what is not JSON, in the words of Python's parser, which counts lines and columns."""
    cause = ""
    try:
        json.loads(text.decode())
    except json.JSONDecodeError as error:
        line = f"line {error.lineno:,}, " if b"\n" in text.strip() else ""
        cause = f" ({error.msg}: {line}column {error.colno:,})"
    except ValueError as error:
        cause = f" ({type(error).__name__})"
    template = "{place} is not valid JSON{cause}. It may be cut short."
    return InputError(message(template, place=place, cause=public(cause)))


def decoded_records(texts: Sequence[bytes | Raw], numbers: Sequence[int], place: str) -> list[JsonRecord]:
    """`place` is what a message puts before a record's number."""
    try:
        return list(map(_RECORD.decode, texts))
    except msgspec.DecodeError:
        pairs = zip(texts, numbers, strict=True)
        return [_decoded_record(bytes(text), public(f"{place} {number}")) for text, number in pairs]


def _decoded_record(text: bytes, place: Message) -> JsonRecord:
    try:
        return _RECORD.decode(strict_json(text))
    except msgspec.ValidationError as error:
        template = "{place} is not an object with named fields, such as {example}."
        raise InputError(message(template, place=place, example=public('{"y_true": 1, "y_pred": 0}'))) from error
    except msgspec.DecodeError as error:
        raise syntax_error(place, text) from error


def as_list(values: Iterable[Raw]) -> bytes:
    """The text of a JSON list."""
    return b"[" + b",".join(values) + b"]"


def list_cells(texts: Iterable[bytes | Raw]) -> pa.ChunkedArray:
    """The items of some JSON lists, as one column."""
    chunks = [chunk for text in texts for chunk in to_arrow(_items(text)).chunks]
    if not any(pa.types.is_nested(chunk.type) for chunk in chunks):
        if len({chunk.type for chunk in chunks}) == 1:
            return pa.chunked_array(chunks)
        return joined_cells([typed_columns("", pa.chunked_array([chunk]))[0].cells.chunk(0) for chunk in chunks])
    try:
        return pa.concat_tables([pa.table([chunk], ["cells"]) for chunk in chunks], promote_options="permissive")[0]
    except pa.ArrowException:
        # As text, they are parsed again all together, like such cells in a CSV file.
        return text_column(cell_text(cell) for chunk in chunks for cell in chunk.to_pylist())


def _items(text: bytes | Raw) -> list[Any]:
    try:
        return msgspec.json.decode(text, type=list)
    except msgspec.DecodeError:  # a number beyond a float's range
        items: list[Any] = json.loads(bytes(text))
        return items


class RecordStore(ColumnStore):
    """Holds each field as JSON text, but for the bulky ones, which it finds in the file again if they are asked for."""

    def __init__(self, file: str, batches: Callable[[], Iterable[RecordBatch]], lines: int, asked: Asked) -> None:
        """`lines` is how many records to expect."""
        self._file = file
        self._batches = batches
        self._asked = asked
        self._heights: list[int] = []
        self._first_cells: dict[str, pa.ChunkedArray] = {}
        self._lists: dict[str, list[bytes]] = {}  # one for each batch
        self._values: dict[str, int] = {}
        self.rows = 0
        numbers = [np.zeros(0, np.int64)]
        for records, record_numbers in batches():
            self._add(records)
            if len(self._heights) == 1:
                refuse_excess(file, lines, lines * self._values_in_a_record())
            numbers.append(np.asarray(record_numbers, np.int64))
        self.row_numbers: Ints = np.concatenate(numbers)
        self.columns = [StoredColumn(name, self._values.get(name, 0), is_fixed=False) for name in self._first_cells]

    def _add(self, records: list[JsonRecord]) -> None:
        names = set().union(*records)
        if len(names | self._first_cells.keys()) > max(map(len, records)) + _MOST_RARE_FIELDS:
            raise InputError(public(f"{self._file} is no table, since its records have different fields."))
        if not names <= self._first_cells.keys():
            for name in dict.fromkeys(name for record in records for name in record):
                if name not in self._first_cells:
                    self._meet(name, [record[name] for record in records if name in record][:FIRST_ROWS])
        for name, lists in self._lists.items():
            lists.append(_field(records, name))
            has_words = lists[-1].startswith(b'["')
            self._values[name] += len(records) if has_words else lists[-1].count(b",") + 1
        self._heights.append(len(records))
        self.rows += len(records)

    def _values_in_a_record(self) -> int:
        decoded = {name: cells for name, cells in self._first_cells.items() if not is_bulky(name, cells, self._asked)}
        return sum(values_in_a_cell(name, cells, self._asked) for name, cells in decoded.items())

    def _meet(self, name: str, first_values: list[Raw]) -> None:
        text = as_list(first_values)
        self._first_cells[name] = list_cells([text])
        is_large = len(text) > BULKY_CELL * len(first_values)
        if not (is_large and is_bulky(name, self._first_cells[name], self._asked)):
            self._lists[name] = [as_list([NULL] * height) for height in self._heights]
            self._values[name] = 0

    def first_cells(self, place: int) -> pa.ChunkedArray:
        return self._first_cells[self.columns[place].name]

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        return [self._cells(self.columns[place].name) for place in places]

    def _cells(self, name: str) -> pa.ChunkedArray:
        if name in self._lists:
            return list_cells(self._lists.pop(name))
        return list_cells(_field(records, name) for records, _ in self._batches())


def _field(records: list[JsonRecord], name: str) -> bytes:
    return as_list([record.get(name, NULL) for record in records])
