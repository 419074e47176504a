"""Writing workbooks in which numbers are numbers and text stays text."""

import io
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import Any

import xlsxwriter
from msgspec import Struct
from msgspec.structs import replace
from xlsxwriter.exceptions import FileCreateError

from evalreport.report.blocks import ROWS_OF_A_SHEET
from evalreport.report.language import Language, decimal_places, is_percent, percent_places
from evalreport.results.metric import Metric
from evalreport.writers.scratch import explaining_scratch_errors
from evalreport.writers.xml_text import xml_safe

COLUMNS_OF_A_SHEET = 16_384

_USUAL_WIDTH = 15  # of a column, in characters
_HEADING_STYLE = {"bold": True, "bg_color": "#E8EDF3"}


class Formatted(Struct, frozen=True):
    """A number with a spreadsheet's format."""

    value: float | None
    format: str


class Heading(tuple[str, ...]):
    """A row that is set as column heads."""


Value = str | float | Formatted | None


class Sheet(Struct, frozen=True):
    """Rows under a name."""

    name: str
    rows: Iterable[Sequence[Value]]
    widths: Sequence[int] = ()  # of the first columns, in characters
    is_one_table: bool = True  # whose first row and column stay in view


def percent_format() -> str:
    """Such as `0.0%`."""
    return f"{0:.{percent_places()}f}%"


def decimal_format(key: str | None = None) -> str:
    """Such as `0.0000`."""
    return f"{0:.{decimal_places(key)}f}"


def with_interval(key: str, metric: Metric | None) -> list[Value]:
    """A metric's value and the two ends of its interval, in its format."""
    if metric is None:
        return [None, None, None]
    number_format = percent_format() if is_percent(key) else decimal_format(key)
    return [Formatted(number, number_format) for number in (metric.value, metric.low, metric.high)]


def interval_heads(say: Language, keys: Sequence[str]) -> list[str]:
    """The three heads over each metric's `with_interval`."""
    heads = []
    for key in keys:
        heads += [say("sheet.value", metric=key), say("sheet.low", metric=key), say("sheet.high", metric=key)]
    return heads


def workbook_bytes(sheets: Iterable[Sheet]) -> bytes:
    """The content of an .xlsx file. Rows wait in temporary files, so a long table takes no memory."""
    output = io.BytesIO()
    with explaining_scratch_errors(FileCreateError), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        workbook = xlsxwriter.Workbook(output, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        workbook.set_properties({"author": "evalreport"})  # by which a batch knows its own files
        writer = _SheetWriter(workbook)
        for sheet in sheets:
            for part in _parts_that_fit(sheet):
                writer.add(part)
        workbook.close()
    return output.getvalue()


def _parts_that_fit(sheet: Sheet) -> Iterator[Sheet]:
    """The sheet, and others for the rows that it has no room for. Each must be written before the next is taken."""
    rows = iter(sheet.rows)
    heads = list(islice(rows, 1))
    name = sheet.name
    for next_number in count(2):
        yield replace(sheet, name=name, rows=chain(heads, islice(rows, ROWS_OF_A_SHEET - 1)))
        next_row = next(rows, None)
        if next_row is None:
            return
        rows = chain([next_row], rows)
        name = f"{sheet.name} {next_number}"


class _SheetWriter:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._heading_style = workbook.add_format(_HEADING_STYLE)
        self._number_styles: dict[str, Any] = {}

    def add(self, sheet: Sheet) -> None:
        page = self._workbook.add_worksheet(sheet.name)
        page.set_column(len(sheet.widths), COLUMNS_OF_A_SHEET - 1, _USUAL_WIDTH)
        for column, width in enumerate(sheet.widths):
            page.set_column(column, column, width)
        if sheet.is_one_table:
            page.freeze_panes(1, 1)
        for row, values in enumerate(sheet.rows):
            style = self._heading_style if isinstance(values, Heading) else None
            for column, value in enumerate(values):
                self._write(page, row, column, value, style)

    def _write(self, page: Any, row: int, column: int, value: Value, style: Any) -> None:
        """By its type, since XlsxWriter's `write` would make a formula of `=...` and a link of `http://...`."""
        if isinstance(value, Formatted):
            style = self._number_style(value.format)
            value = value.value
        if value is None or value == "":
            return
        if isinstance(value, str):
            page.write_string(row, column, xml_safe(value), style)
        elif isinstance(value, bool):
            page.write_boolean(row, column, value, style)
        elif math.isfinite(value):
            page.write_number(row, column, value, style)

    def _number_style(self, number_format: str) -> Any:
        if number_format not in self._number_styles:
            self._number_styles[number_format] = self._workbook.add_format({"num_format": number_format})
        return self._number_styles[number_format]
