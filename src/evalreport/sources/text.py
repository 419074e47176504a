"""The bytes of a text file, which may be packed by gzip, measured against the limits before they are parsed."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import BinaryIO, cast

import numpy as np

from evalreport.core.errors import InputError, UsageError, message, public
from evalreport.core.files import Source
from evalreport.sources.limits import MOST_INFLATION, MOST_LINE_BYTES, refuse_excess

GZIP_MAGIC = b"\x1f\x8b"
BLOCK_BYTES = 2**22
_HARMLESS_BYTES = 256 * 2**20  # unpacked; so little is held in memory, however well it was packed


@dataclass
class TextTally:
    """Counts a text's lines block by block, and refuses it as soon as it is past a limit."""

    file: str
    lines: int = 0
    size: int = 0
    _line_bytes: int = 0

    def add(self, block: bytes, *, columns: int = 1, has_lines: bool = True) -> None:
        """`columns` is the number of values in a line, where that is known."""
        self.size += len(block)
        if not has_lines:
            return
        codes = np.frombuffer(block, np.uint8)
        self.lines += int(np.count_nonzero(codes == ord("\n")) or np.count_nonzero(codes == ord("\r")))
        rows = max(self.lines - 1, 0)
        refuse_excess(self.file, rows, rows * columns)
        last_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
        self._line_bytes = len(block) - last_end + (self._line_bytes if last_end < 0 else 0)
        if self._line_bytes > MOST_LINE_BYTES:
            raise long_line_error(self.file)


def long_line_error(file: str) -> InputError:
    """The error for a line that no table has."""
    return InputError(public(f"{file} has a line over the limit of {MOST_LINE_BYTES // 2**20} MB."))


def counted_lines(stream: BinaryIO, file: str, columns: int = 1) -> int:
    """How many lines a text has. Raises an InputError for too many of this many values."""
    tally = TextTally(file)
    stream.seek(0)
    while block := stream.read(BLOCK_BYTES):
        tally.add(block, columns=columns)
    return tally.lines


def size_of(stream: BinaryIO) -> int:
    """How many bytes a stream has."""
    return stream.seek(0, io.SEEK_END)


@contextmanager
def opened_text(source: Source, *, has_lines: bool = True) -> Iterator[BinaryIO]:
    """A seekable stream of the file's text. Gzip is known by its first bytes, since downloads often unpack a file."""
    with source.open() as stream:
        is_packed = stream.read(len(GZIP_MAGIC)) == GZIP_MAGIC
        stream.seek(0)
        yield _unpacked(stream, source.name, has_lines) if is_packed else stream


def _unpacked(stream: BinaryIO, file: str, has_lines: bool) -> BinaryIO:
    """A large text is unpacked twice: once to be measured, and again to be parsed."""
    unpacking = gzip.GzipFile(fileobj=stream, mode="rb")
    tally = TextTally(file)
    held: io.BytesIO | None = io.BytesIO()
    try:
        while block := unpacking.read(BLOCK_BYTES):
            tally.add(block, has_lines=has_lines)
            if held is not None and tally.size <= _HARMLESS_BYTES:
                held.write(block)
                continue
            held = None
            if tally.size > MOST_INFLATION * stream.tell():
                raise InputError(
                    public(
                        f"{file} unpacks to over {tally.size // 2**20:,} MB, and the limit for a file so large is "
                        f"{MOST_INFLATION} times its packed size.\nIf it is sound, unpack it first."
                    )
                )
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(public(f"{file} is not a whole gzip file. It is damaged or only partly copied.")) from error
    text = cast(BinaryIO, unpacking) if held is None else held
    text.seek(0)
    return text


def codec_name(encoding: str) -> str:
    """The standard name of --encoding."""
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError as error:
        template = "--encoding {name!r} is not a known encoding. Try gbk, cp1252 or utf-16."
        raise UsageError(message(template, name=public(encoding))) from error
    return codecs.lookup(encoding).name


def encoding_error(file: str, encoding: str) -> InputError:
    """The error for bytes that are not text in this encoding."""
    return InputError(
        public(
            f'{file} is not {encoding.upper()} text.\nSave it as "CSV UTF-8", or name its encoding: --encoding gbk '
            "(Chinese Windows), cp1252 (Western Windows) or utf-16 (Excel's Unicode text)."
        )
    )
