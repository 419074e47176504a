"""Three-line tables: a rule above, one under the heads, one below, and no other."""

import re
from collections.abc import Sequence
from xml.sax.saxutils import escape

from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm
from msgspec.structs import replace

from evalreport.report.cells import CellText
from evalreport.report.language import Language
from evalreport.report.tables import PrintedTable, TableColumn
from evalreport.writers.figures.labels import widest
from evalreport.writers.figures.layout import PAGE
from evalreport.writers.word.page import CELL_STYLE, CELL_TEXT_SIZE
from evalreport.writers.xml_text import xml_safe

_HYPHEN_OF_INTERVAL = re.compile(r"(?<=\d)-(?=[\d.]+\)$)")
_MOST_ROWS_TO_TURN = 5
_MOST_COLUMNS = 7  # of a journal's cells, side by side on a page
_SHORT_TABLE = 20  # rows; such a table is not split between pages
_PADDING = 1.0  # on either side of a cell's text, in millimetres
_SLACK = 0.5  # since Word sets the text in another font than it is measured in
_BOLD = 1.1  # how much wider bold text is
_WIDEST_WORD = 30.0  # a longer one is broken
_WIDEST_TEXT = 75.0


def journal_layout(say: Language, table: PrintedTable) -> PrintedTable:
    """A wide table of a few rows is turned, so that the metrics run down it."""
    if len(table.columns) <= _MOST_COLUMNS or len(table.rows) > _MOST_ROWS_TO_TURN:
        return table
    labels = _label_count(table)
    columns = [TableColumn("", say("column.metric"), "text")]
    for row in table.rows:
        columns.append(TableColumn("", say("format.list", items=[cell.text for cell in row[:labels]])))
    rows = []
    for place, column in enumerate(table.columns[labels:], labels):
        rows.append([CellText(column.head), *(row[place] for row in table.rows)])
    return replace(table, columns=columns, rows=rows)


def parts_that_fit(table: PrintedTable) -> list[PrintedTable]:
    """A table that is wider than the page as several, each with the labels of its rows. The last has the note."""
    least = [narrow for narrow, _ in _width_ranges(table)]
    labels = list(range(_label_count(table)))
    parts = [list(labels)]
    for place in range(len(labels), len(least)):
        is_full = len(parts[-1]) > len(labels) and sum(least[other] for other in parts[-1]) + least[place] > PAGE
        if is_full:
            parts.append(list(labels))
        parts[-1].append(place)
    tables = []
    for places in parts:
        columns = [table.columns[place] for place in places]
        rows = [[row[place] for place in places] for row in table.rows]
        tables.append(PrintedTable(columns, rows, table.note if places is parts[-1] else ""))
    return tables


def _label_count(table: PrintedTable) -> int:
    """The columns of words that come before the first of numbers."""
    return next((place for place, column in enumerate(table.columns) if column.holds != "text"), len(table.columns))


def add_table(document: Document, table: PrintedTable) -> None:
    """Written as XML, since python-docx takes time in the square of the cells to fill a table."""
    widths = [Mm(width).twips for width in _column_widths(table)]
    padding = Mm(_PADDING).twips
    cells = _Cells(table.columns, widths, document.styles[CELL_STYLE].style_id)
    rows = [cells.row([CellText(column.head) for column in table.columns], is_head=True, keeps_with_next=True)]
    for number, row in enumerate(table.rows, 1):
        is_last = number == len(table.rows)
        keeps_with_next = bool(table.note) if is_last else len(table.rows) <= _SHORT_TABLE
        rows.append(cells.row(row, is_head=False, keeps_with_next=keeps_with_next))
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    element = parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 12)}{_rule('bottom', 12)}</w:tblBorders>"
        '<w:tblLayout w:type="fixed"/>'
        f'<w:tblCellMar><w:left w:w="{padding}" w:type="dxa"/><w:right w:w="{padding}" w:type="dxa"/></w:tblCellMar>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )
    document.element.body.sectPr.addprevious(element)


def _rule(side: str, eighths_of_a_point: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths_of_a_point}" w:space="0" w:color="000000"/>'


class _Cells:
    """Makes the rows of one table."""

    def __init__(self, columns: Sequence[TableColumn], widths: Sequence[int], style_id: str) -> None:
        self._alignments = ["left" if column.holds == "text" else "center" for column in columns]
        self._widths = widths
        self._style_id = style_id

    def row(self, cells: Sequence[CellText], is_head: bool, keeps_with_next: bool) -> str:
        repeats = "<w:tblHeader/>" if is_head else ""
        borders = f'<w:tcBorders>{_rule("bottom", 6)}</w:tcBorders><w:vAlign w:val="bottom"/>' if is_head else ""
        keep = "<w:keepNext/>" if keeps_with_next else ""
        xml = f"<w:tr><w:trPr><w:cantSplit/>{repeats}</w:trPr>"
        for cell, width, alignment in zip(cells, self._widths, self._alignments, strict=True):
            xml += f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{borders}</w:tcPr>'
            xml += f'<w:p><w:pPr><w:pStyle w:val="{self._style_id}"/>{keep}<w:jc w:val="{alignment}"/></w:pPr>'
            xml += _run(cell, is_bold=is_head or cell.tone not in (None, "neutral")) + "</w:p></w:tc>"
        return xml + "</w:tr>"


def _run(cell: CellText, is_bold: bool) -> str:
    bold = "<w:rPr><w:b/></w:rPr>" if is_bold else ""
    return f"<w:r>{bold}{'<w:br/>'.join(map(_unbroken, _lines(cell)))}</w:r>"


def _unbroken(line: str) -> str:
    """The line may wrap before an interval, but not inside it."""
    pieces = _HYPHEN_OF_INTERVAL.split(escape(xml_safe(line)))
    return "<w:noBreakHyphen/>".join(f'<w:t xml:space="preserve">{piece}</w:t>' for piece in pieces)


def _lines(cell: CellText) -> list[str]:
    if not cell.small:
        return [cell.text]
    return [cell.text, f"({cell.small})"]


def _width_ranges(table: PrintedTable) -> list[tuple[float, float]]:
    """For each column, in millimetres: the width of its longest word, and that at which no line wraps."""
    ranges = []
    for place, column in enumerate(table.columns):
        lines = [line for row in table.rows for line in _lines(row[place])]
        words = [word for line in lines for word in line.split()]
        longest_word = max(widest(words, CELL_TEXT_SIZE), _BOLD * widest(column.head.split(), CELL_TEXT_SIZE))
        half_of_head = _BOLD * widest([column.head], CELL_TEXT_SIZE) / 2
        longest_line = max(widest(lines, CELL_TEXT_SIZE), longest_word, half_of_head)
        margins = 2 * _PADDING + _SLACK
        ranges.append((min(longest_word, _WIDEST_WORD) + margins, min(longest_line, _WIDEST_TEXT) + margins))
    return ranges


def _column_widths(table: PrintedTable) -> list[float]:
    """They fill the page. What the longest words leave goes to the columns whose lines would wrap."""
    ranges = _width_ranges(table)
    least = sum(narrow for narrow, _ in ranges)
    ideal = sum(wide for _, wide in ranges)
    if least >= PAGE:
        return [narrow * PAGE / least for narrow, _ in ranges]
    if ideal <= PAGE:
        return [wide * PAGE / ideal for _, wide in ranges]
    share = (PAGE - least) / (ideal - least)
    return [narrow + share * (wide - narrow) for narrow, wide in ranges]
