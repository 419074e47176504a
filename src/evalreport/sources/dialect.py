"""What the first rows of a delimited file say: its delimiter, its header and its width."""

import csv
import io
import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO, Literal

from evalreport.core.errors import InputError, public
from evalreport.sources.head import HEAD_ROWS, Head, find_head
from evalreport.sources.limits import MOST_LINE_BYTES, NoRows
from evalreport.sources.text import long_line_error

if TYPE_CHECKING:
    import _csv

_DELIMITERS = ",;\t|"
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?\s*')  # a first line that Excel obeys
_HEAD_CHARACTERS = 2**22  # rows that are long say enough in fewer than HEAD_ROWS
_FEWEST_LINES = 5

# Python's limit is 128 KB, and is set for the whole process. So it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MOST_LINE_BYTES))


@dataclass(frozen=True)
class Quoting:
    """How a cell that holds a delimiter or a quote is written."""

    has_quotes: bool = True
    escape: str | None = None  # what stands before a quote within quotes, where that is not doubled

    def reader(self, lines: Iterable[str], delimiter: str, strict: bool = False) -> _csv.Reader:
        """Python's parser, which also knows a quote after a space."""
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=delimiter, skipinitialspace=True, quoting=quoting, escapechar=self.escape, strict=strict
        )


@dataclass(frozen=True)
class Dialect:
    """One way to read the first rows."""

    delimiter: str
    quoting: Quoting
    head: Head
    lines: int  # up to and including the header, which is more than its rows where a cell holds a line break
    body: list[list[str]]  # the first few rows

    @property
    def fit(self) -> tuple[bool, int, int]:
        """The best has several columns, then the most roles in its header, then the most rows of its width."""
        width = len(self.head.names)
        return width > 1, self.head.evidence, sum(len(row) == width for row in self.body)

    def first_cells(self, position: int) -> list[str]:
        """Those of one column."""
        return [row[position] for row in self.body if position < len(row)]


def find_dialect(stream: BinaryIO, file: str, codec: str, named: Sequence[str], quoting: Quoting) -> Dialect:
    """The dialect that fits best. `named` are the columns that flags ask for."""
    stream.seek(0)
    text = io.TextIOWrapper(stream, codec, newline="")
    try:
        first_lines, *copies = itertools.tee(_first_lines(text, file), 1 + len(_DELIMITERS))
        stated = _STATED_DELIMITER.fullmatch(next(first_lines, ""))
        delimiters = stated[1] if stated else _DELIMITERS
        tried = [_dialect(lines, mark, quoting, named) for lines, mark in zip(copies, delimiters, strict=False)]
    finally:
        text.detach()
    dialects = [dialect for dialect in tried if dialect is not None]
    if not dialects:
        raise NoRows(public(f"{file} has no header and no rows."))
    best = max(dialects, key=lambda dialect: dialect.fit)
    if len(best.head.names) < 2:
        raise InputError(public(f"{file} has only one column. Its cells must be parted by commas, semicolons or tabs."))
    if not best.body:
        raise NoRows(public(f"{file} has a header but no data rows."))
    return best


def _first_lines(text: io.TextIOWrapper, file: str) -> Iterator[str]:
    characters = 0
    for count in itertools.count():
        line = text.readline(MOST_LINE_BYTES)
        if len(line) == MOST_LINE_BYTES:
            raise long_line_error(file)
        if not line or (count >= _FEWEST_LINES and characters > _HEAD_CHARACTERS):
            return
        characters += len(line)
        yield line.removeprefix("\ufeff")


def _dialect(lines: Iterable[str], delimiter: str, quoting: Quoting, named: Sequence[str]) -> Dialect | None:
    reader = quoting.reader(lines, delimiter)
    rows, last_lines = [], []
    try:
        for row in itertools.islice(reader, HEAD_ROWS):
            rows.append(row)
            last_lines.append(reader.line_num)
    except csv.Error:
        return None
    head = find_head(rows, named)
    if head is None:
        return None
    body = [row for row in rows[head.rows :] if row]
    return Dialect(delimiter, quoting, head, last_lines[head.rows - 1], body)


def column_names(dialect: Dialect, file: str) -> list[str]:
    """The header, made as wide as the rows beneath it."""
    names = dialect.head.names
    width = statistics.mode(map(len, dialect.body))
    if width <= len(names):
        has_trailing_delimiters = not any(names[width:])
        return names[:width] if has_trailing_delimiters else names
    usual_rows = [row for row in dialect.body if len(row) == width]
    if not any(cell.strip() for row in usual_rows for cell in row[len(names) :]):
        return names + [""] * (width - len(names))
    is_numbered = all(row[0] == str(number) for number, row in enumerate(usual_rows, 1))
    if width == len(names) + 1 and is_numbered:
        return ["", *names]  # R's write.table gives its row numbers no header
    raise InputError(
        public(
            f"{file}: the header has {len(names)} cells, but the rows under it have {width}.\n"
            f"Give every column a name, and put quotes around values that contain {dialect.delimiter!r}."
        )
    )
