"""JSON Lines, and one JSON document of records or of columns, in each of the ways that pandas writes it."""

import codecs
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import msgspec
import pyarrow as pa
from msgspec import Raw

from evalreport.core.errors import InputError, message, public
from evalreport.core.files import Source
from evalreport.sources.bulk import FIRST_ROWS, Asked
from evalreport.sources.class_lists import may_list_classes, with_class_names
from evalreport.sources.limits import MOST_JSON_VALUES, MOST_LINE_BYTES, NoRows
from evalreport.sources.records import (
    NULL,
    JsonRecord,
    RecordBatch,
    RecordStore,
    as_list,
    decoded_records,
    list_cells,
    strict_json,
    syntax_error,
)
from evalreport.sources.stores import FIRST_ROW, ColumnStore, StoredColumn, stored_table
from evalreport.sources.table import Table
from evalreport.sources.text import BLOCK_BYTES, codec_name, counted_lines, encoding_error, opened_text
from evalreport.words.headers import header
from evalreport.words.labels import listed

_RECORDS_AT_A_TIME = 10_000
_OPENING = re.compile(rb"\s*(\[\s*\{|\[\s*\[|\[|\{|)")
_ITEMS = msgspec.json.Decoder(list[Raw])
_FIELDS = msgspec.json.Decoder(JsonRecord)


def read_json(source: Source, encoding: str, asked: Asked, *, is_lines: bool) -> Table:
    """The file's table. Spark writes JSON Lines under `.json`, so that ending may be either."""
    codec = codec_name(encoding)
    try:
        if is_lines or _has_object_per_line(source):
            return _lines_table(source, codec, asked)
        return _document_table(source.name, _document(source, codec), asked)
    except UnicodeError as error:
        raise encoding_error(source.name, encoding) from error
    except msgspec.DecodeError as error:
        raise _no_table(source.name) from error
    except RecursionError as error:
        raise InputError(public(f"{source.name} is nested too deeply to be a table.")) from error


def _no_table(file: str) -> InputError:
    return InputError(
        public(
            f"{file} is neither a table nor a result saved by evalreport. A table is a list of records, "
            '[{"y_true": 1, "y_pred": 0}, ...], or of columns, {"y_true": [...], "y_pred": [...]}.'
        )
    )


def _has_object_per_line(source: Source) -> bool:
    with opened_text(source, has_lines=False) as stream:
        first = stream.readline(MOST_LINE_BYTES).removeprefix(codecs.BOM_UTF8).strip()
        return first.startswith(b"{") and first.endswith(b"}") and stream.read(100).lstrip().startswith(b"{")


def _lines_table(source: Source, codec: str, asked: Asked) -> Table:
    """A row's number is its line's."""
    with opened_text(source) as stream:
        lines = counted_lines(stream, source.name)
    store = RecordStore(source.name, partial(_line_batches, source, codec), lines, asked)
    return replace(stored_table(source.name, store, asked), row_numbers=store.row_numbers)


def _line_batches(source: Source, codec: str) -> Iterator[RecordBatch]:
    with opened_text(source) as stream:
        text = io.TextIOWrapper(stream, "utf-8-sig" if codec == "utf-8" else codec)
        count = 0
        try:
            while lines := text.readlines(BLOCK_BYTES // 4):
                numbers = [number for number, line in enumerate(lines, count + 1) if not line.isspace()]
                texts = [line.encode() for line in lines if not line.isspace()]
                count += len(lines)
                if texts:
                    yield decoded_records(texts, numbers, f"{source.name}, line"), numbers
        finally:
            text.detach()


def _document(source: Source, codec: str) -> Raw:
    """The whole text, checked but not yet decoded."""
    with opened_text(source, has_lines=False) as stream:
        commas = 0
        while block := stream.read(BLOCK_BYTES):
            commas += block.count(b",")
            if commas > MOST_JSON_VALUES:
                raise InputError(
                    public(
                        f"{source.name} has over {MOST_JSON_VALUES:,} values, the limit for one JSON document.\n"
                        "Save it as JSON Lines or Parquet."
                    )
                )
        stream.seek(0)
        content = stream.read()
    if codec != "utf-8":
        content = content.decode(codec).encode()
    content = content.removeprefix(codecs.BOM_UTF8)
    if not content or content.isspace():
        raise NoRows(public(f"{source.name} has no data rows."))
    try:
        return msgspec.json.decode(content, type=Raw)
    except msgspec.DecodeError:
        content = strict_json(content)
    try:
        return msgspec.json.decode(content, type=Raw)
    except msgspec.DecodeError as error:
        raise syntax_error(public(source.name), content) from error


def _opening(value: Raw) -> bytes:
    """`[{` for a list of objects, `[[` for one of lists, `[` for any other, `{` for an object, or nothing."""
    match = _OPENING.match(memoryview(value))
    return b"".join(match[1].split()) if match else b""


def _document_table(file: str, document: Raw, asked: Asked) -> Table:
    if _opening(document).startswith(b"["):
        return _records_table(file, _ITEMS.decode(document), asked)
    fields = _FIELDS.decode(document)
    lists = {name: _ITEMS.decode(value) for name, value in fields.items() if _opening(value).startswith(b"[")}
    if {"columns", "data"} <= lists.keys() and _opening(fields["data"]) == b"[[":
        return _columns_table(file, _split_columns(file, lists), asked)
    if fields and all(_opening(value) == b"{" for value in fields.values()):
        return _keyed_table(file, fields, asked)
    rows = max(map(len, lists.values()), default=0)
    longest = [name for name in lists if len(lists[name]) == rows]
    of_records = [name for name in lists if _opening(fields[name]) == b"[{"]
    if len(longest) == 1 and of_records == longest:
        return _records_table(file, lists[longest[0]], asked)
    if len(lists) < 2 and not any(map(asked.needs, fields)):
        raise _no_table(file)
    if len(lists) < 2:
        return _records_table(file, [document], asked)  # a part of one row
    table = _columns_table(file, {name: lists[name] for name in longest}, asked)
    for name, items in lists.items():
        if may_list_classes(name, len(items), rows):
            table = with_class_names(table, list_cells([fields[name]]))
        elif len(items) < rows and (name in of_records or asked.needs(name)):
            template = "{file}: {name!r} has {count:,} entries and {longest!r} has {rows:,}, so they are no one table."
            raise InputError(
                message(template, file=public(file), name=name, count=len(items), longest=longest[0], rows=rows)
            )
    return table


def _records_table(file: str, records: list[Raw], asked: Asked) -> Table:
    def batches() -> Iterator[RecordBatch]:
        for start in range(0, len(records), _RECORDS_AT_A_TIME):
            texts = records[start : start + _RECORDS_AT_A_TIME]
            numbers = range(start + FIRST_ROW, start + FIRST_ROW + len(texts))
            yield decoded_records(texts, range(start + 1, start + 1 + len(texts)), f"{file}, record"), numbers

    return stored_table(file, RecordStore(file, batches, len(records), asked), asked)


def _split_columns(file: str, lists: dict[str, list[Raw]]) -> dict[str, list[Raw]]:
    """From `orient="split"`: the names, then a list for each row."""
    names = [str(msgspec.json.decode(name)) for name in lists["columns"]]
    rows = list(map(_ITEMS.decode, lists["data"]))
    if any(len(row) != len(names) for row in rows) or len(set(names)) < len(names):
        raise _no_table(file)
    columns = {name: [row[place] for row in rows] for place, name in enumerate(names)}
    if len(lists.get("index", ())) == len(rows):
        return {"": lists["index"], **columns}
    return columns


def _keyed_table(file: str, fields: JsonRecord, asked: Asked) -> Table:
    """Objects in an object: columns by name and then by id, or records by id. The names are those that have roles."""
    inner = {key: _FIELDS.decode(value) for key, value in fields.items()}
    outer_keys = list(inner)
    inner_keys = list(dict.fromkeys(itertools.chain.from_iterable(inner.values())))

    def likeness_to_names(keys: list[str]) -> tuple[bool, int]:
        return any(asked.covers(key) or header(key).roles - {"id"} for key in keys[:200]), -len(keys)

    if likeness_to_names(outer_keys) >= likeness_to_names(inner_keys):
        ids = inner_keys
        columns = {name: [inner[name].get(key, NULL) for key in ids] for name in outer_keys}
    elif len(fields) == 1:
        return _document_table(file, fields[outer_keys[0]], asked)
    elif all(_is_longer_list(value, len(fields)) for value in inner[outer_keys[0]].values()):
        template = "{file} holds a table under each of {names}. Save each to a file of its own."
        raise InputError(message(template, file=public(file), names=listed(outer_keys)))
    else:
        ids = outer_keys
        columns = {name: [inner[key].get(name, NULL) for key in ids] for name in inner_keys}
    return _columns_table(file, {"": [Raw(msgspec.json.encode(key)) for key in ids], **columns}, asked)


def _is_longer_list(value: Raw, length: int) -> bool:
    return _opening(value).startswith(b"[") and len(_ITEMS.decode(value)) > length


def _columns_table(file: str, columns: dict[str, list[Raw]], asked: Asked) -> Table:
    return stored_table(file, _ColumnStore(columns), asked)


class _ColumnStore(ColumnStore):
    def __init__(self, columns: dict[str, list[Raw]]) -> None:
        self._items = list(columns.values())
        self.rows = len(self._items[0])
        self.columns = [StoredColumn(name, self.rows, is_fixed=False) for name in columns]

    def first_cells(self, place: int) -> pa.ChunkedArray:
        return list_cells([as_list(self._items[place][:FIRST_ROWS])])

    def read(self, places: Sequence[int]) -> list[pa.ChunkedArray]:
        return [list_cells([as_list(self._items[place])]) for place in places]
