"""From a file's bytes to its tables."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from evalreport.core.errors import InputError, UsageError, public
from evalreport.core.files import (
    ARROW_SUFFIXES,
    JSON_SUFFIXES,
    TABLE_SUFFIXES,
    TEXT_SUFFIXES,
    WORKBOOK_SUFFIXES,
    Source,
    table_ending,
)
from evalreport.core.options import ReadingOptions
from evalreport.sources.bulk import Asked
from evalreport.sources.limits import MOST_PIPED_BYTES
from evalreport.sources.table import Table
from evalreport.sources.text import BLOCK_BYTES, GZIP_MAGIC, TextTally
lazy from evalreport.sources.delimited import read_delimited
lazy from evalreport.sources.ipc import read_arrow
lazy from evalreport.sources.json_tables import read_json
lazy from evalreport.sources.npz import read_npz
lazy from evalreport.sources.parquet import read_parquet
lazy from evalreport.sources.workbook import read_sheets

STANDARD_INPUT = "standard input"

_FIRST_BYTES = 4096
# Standard input has no name, so its first bytes tell its format. Anything else is delimited text.
_SIGNATURES = {
    ".parquet": re.compile(rb"PAR1"),
    ".arrow": re.compile(rb"ARROW1|\xff{4}"),
    ".npz": re.compile(rb"PK\x03\x04.{26}[^\x00]{1,255}\.npy", re.DOTALL),
    ".xlsx": re.compile(rb"PK\x03\x04|\xd0\xcf\x11\xe0"),
    ".json": re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{|\[\s*[{\]])"),
}
_FORMAT_NUMBER = re.compile(rb'"format"\s*:\s*\d+\s*[,}]')
_RESULT_KEYS = re.compile(rb'"(?:input|models|sets|result)"\s*:\s*\{')


def tables(source: Source, options: ReadingOptions, asked: Asked) -> Iterator[Table]:
    """One table, or one for each visible sheet that has any cells. Each reader's library is imported on first use."""
    ending = _ending(source)
    if ending in WORKBOOK_SUFFIXES:
        yield from read_sheets(source, options.sheet, asked.names)
    elif ending in TEXT_SUFFIXES:
        yield read_delimited(source, options.encoding, asked)
    elif ending in JSON_SUFFIXES:
        if is_saved_result(source):
            raise InputError(public(f"{source.name} is a saved result, and holds no predictions."))
        yield read_json(source, options.encoding, asked, is_lines=ending != ".json")
    elif ending in ARROW_SUFFIXES:
        yield read_arrow(source, asked)
    elif ending == ".npz":
        yield read_npz(source, asked)
    else:
        yield read_parquet(source, asked)


def _ending(source: Source) -> str:
    if source.name == STANDARD_INPUT:
        return _ending_by_content(source)
    ending = table_ending(source.name)
    if ending is None:
        kinds = ", ".join(TABLE_SUFFIXES)
        raise InputError(public(f"{source.name} is not a kind of file that evalreport reads: {kinds}."))
    if source.suffix == ".gz" and ending not in (*TEXT_SUFFIXES, *JSON_SUFFIXES):
        raise InputError(public(f"{source.name}: only text and JSON are read from gzip. Unpack it first."))
    return ending


def _ending_by_content(source: Source) -> str:
    with source.open() as stream:
        start = stream.read(_FIRST_BYTES)
        if start.startswith(GZIP_MAGIC):
            stream.seek(0)
            with suppress(OSError, EOFError, zlib.error):
                start = gzip.GzipFile(fileobj=stream).read(_FIRST_BYTES)
    return next((ending for ending, signature in _SIGNATURES.items() if signature.match(start)), ".csv")


def is_saved_result(source: Source) -> bool:
    """Whether a file is evalreport's own JSON, which is one object with a number under `format`.

    That key comes first unless another program has sorted the keys, so only then is more than the start read.
    """
    is_json = source.suffix == ".json" or (source.name == STANDARD_INPUT and _ending(source) == ".json")
    if not is_json or (isinstance(source.content, Path) and source.content.is_dir()):
        return False
    with source.open() as stream:
        start = stream.read(_FIRST_BYTES).lstrip()
        if not start.startswith(b"{"):
            return False
        content = start + stream.read(BLOCK_BYTES)
    if not _FORMAT_NUMBER.search(content):
        return False
    return bool(_FORMAT_NUMBER.match(start[1:].lstrip()) or _RESULT_KEYS.search(content))


def source_at(path: str | os.PathLike[str]) -> Source:
    """A file or a folder, or standard input for `-`."""
    if path == "-":
        return _standard_input()
    return Source.at(path)


def _standard_input() -> Source:
    """All of standard input, which is refused as soon as it is past a limit."""
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError(public("- stands for standard input, but nothing is piped to it."))
    content = io.BytesIO()
    tally = TextTally(STANDARD_INPUT)
    has_lines = None
    while block := sys.stdin.buffer.read(BLOCK_BYTES):
        if has_lines is None:
            is_packed = block.startswith(GZIP_MAGIC)
            has_lines = not is_packed and _ending_by_content(Source(STANDARD_INPUT, block)) == ".csv"
        tally.add(block, has_lines=has_lines)
        if tally.size > MOST_PIPED_BYTES:
            limit = MOST_PIPED_BYTES // 2**30
            raise InputError(public(f"{STANDARD_INPUT} is over its limit of {limit} GB. Save it to a file."))
        content.write(block)
    return Source(STANDARD_INPUT, content.getvalue())
