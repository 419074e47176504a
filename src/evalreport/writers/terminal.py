"""The summary as plain text."""

import textwrap
import unicodedata
from collections.abc import Sequence

from evalreport.core.errors import printable
from evalreport.report.blocks import Block, Facts, Findings, Report, Tiles
from evalreport.report.documents import report_of
from evalreport.report.language import Language, showing_digits
from evalreport.report.tables import TableBlock
from evalreport.results.storage import AnyDocument, results_in

_WIDTH = 100


def summary_text(document: AnyDocument, written: Sequence[object] = ()) -> str:
    """Page 1 and the report's digest, and then the files that were written."""
    is_verified = all(result.verified for result in results_in(document))
    with showing_digits(document.presentation.digits):
        return _summary_text(report_of(document), is_verified, written)


def _summary_text(report: Report, is_verified: bool, written: Sequence[object]) -> str:
    say, page = report.say, report.summary
    facts = [say.labelled(fact.term, fact.text) for fact in page.facts]
    paragraphs = [
        [page.title, "  ".join(facts)],
        [page.verdict.opening(say), *_wrapped(page.verdict.text)],
    ]
    paragraphs += [_block_lines(say, block) for block in report.digest()]
    if is_verified:
        paragraphs.append([say("method.verified")])
    paragraphs.append([say("summary.written", path=str(path)) for path in written])
    return printable("\n\n".join("\n".join(lines) for lines in paragraphs if lines))


def _block_lines(say: Language, block: Block) -> list[str]:
    """Pictures have no lines."""
    match block:
        case Tiles():
            rows = [(tile.label, tile.value, tile.interval, tile.beside) for tile in block.tiles]
            return _aligned(rows, flush_left=(True, False, True, True))
        case TableBlock():
            return _table_lines(say, block)
        case Findings():
            lines = []
            for item in block.items:
                lines.append(f"[{item.label}] {item.title}")
                lines += _wrapped(item.evidence, indent="  ")
            return lines
        case Facts():
            entries = [(entry.term, entry.text) for entry in block.entries]
            return [block.title, *_aligned(entries, flush_left=(True, True))]
    return []


def _table_lines(say: Language, block: TableBlock) -> list[str]:
    table = block.printed(say)
    rows = [[column.head for column in table.columns]]
    for row in table.rows:
        rows.append([cell.text for cell in row])
    lines = _aligned(rows, flush_left=[column.holds == "text" for column in table.columns])
    if block.title:
        lines.insert(0, block.title)
    return lines


def _wrapped(text: str, indent: str = "") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def _shown_width(text: str) -> int:
    """A Chinese character takes two columns of a terminal, and a combining accent none."""
    width = 0
    for character in text:
        if not unicodedata.combining(character):
            is_wide = unicodedata.east_asian_width(character) in ("W", "F")
            width += 2 if is_wide else 1
    return width


def _aligned(rows: Sequence[Sequence[str]], flush_left: Sequence[bool]) -> list[str]:
    one_line_rows = []
    for row in rows:
        one_line_rows.append([" ".join(cell.split()) for cell in row])
    widths = [max(map(_shown_width, column)) for column in zip(*one_line_rows, strict=True)]
    lines = []
    for row in one_line_rows:
        line = ""
        for cell, width, is_flush_left in zip(row, widths, flush_left, strict=True):
            padding = " " * (width - _shown_width(cell))
            line += "  " + (cell + padding if is_flush_left else padding + cell)
        lines.append(line.rstrip())
    return lines
