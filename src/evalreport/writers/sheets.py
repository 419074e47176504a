"""Writing workbooks in which numbers are numbers and text stays text."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from lxml.etree import SerialisationError
from msgspec import Struct
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

from evalreport.report.language import Language, decimal_places, is_percent, percent_places
from evalreport.results.metric import Metric
from evalreport.writers.scratch import explaining_scratch_errors
from evalreport.writers.xml_text import xml_safe

MOST_ROWS = 1_048_576
MOST_COLUMNS = 16_384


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
    """The content of an .xlsx file."""
    workbook = Workbook(write_only=True)
    with explaining_scratch_errors(SerialisationError), _closing_sheets(workbook):
        workbook.properties.creator = "evalreport"
        for sheet in sheets:
            _fill(workbook.create_sheet(sheet.name), sheet)
        output = io.BytesIO()
        workbook.save(output)
    return output.getvalue()


def _fill(page: Any, sheet: Sheet) -> None:
    page.sheet_format.defaultColWidth = 15
    if sheet.is_one_table:
        page.freeze_panes = "B2"
    for column, width in enumerate(sheet.widths, 1):
        page.column_dimensions[get_column_letter(column)].width = width
    for row in sheet.rows:
        if isinstance(row, Heading):
            page.append([_heading_cell(page, text) for text in row])
        else:
            page.append([_cell(page, value) for value in row])


def _text_cell(page: Any, text: str) -> Any:
    cell = WriteOnlyCell(page, xml_safe(text))
    cell.data_type = "s"  # or openpyxl makes a formula of "=..." and an error of "#N/A"
    return cell


def _heading_cell(page: Any, text: str) -> Any:
    cell = _text_cell(page, text)
    cell.font = Font(bold=True)
    cell.fill = PatternFill("solid", fgColor="E8EDF3")
    return cell


def _cell(page: Any, value: Value) -> Any:
    """Plain values go to openpyxl as they are, which is quicker than a cell."""
    if isinstance(value, str):
        could_be_misread = value.startswith(("=", "#")) or not value.isprintable()
        return _text_cell(page, value) if could_be_misread else value
    if not isinstance(value, Formatted):
        return value
    if value.value is None:
        return None
    cell = WriteOnlyCell(page, value.value)
    cell.number_format = value.format
    return cell


@contextmanager
def _closing_sheets(workbook: Workbook) -> Iterator[None]:
    """After an error, a sheet that is left open would print a traceback when it is collected."""
    try:
        yield
    except BaseException:
        sheets: list[Any] = list(workbook.worksheets)
        for sheet in sheets:
            for stream in filter(None, (sheet._rows, sheet._writer)):
                with suppress(Exception):
                    stream.close()
        raise
