"""The summary as GitHub's Markdown, for a comment on a pull request or a job's summary."""

import re
from collections.abc import Iterable, Sequence

from evalreport.report.blocks import Block, Facts, Findings, FirstPage, Paragraph, Tiles
from evalreport.report.language import Language
from evalreport.report.tables import TableBlock
from evalreport.writers.rendering import Rendering

_GENERATOR = "<!-- evalreport -->"  # by which a job can find its earlier comment
_MOST_BYTES = 60_000  # GitHub refuses a comment of over 65,536 characters
_LONGEST_TEXT = 2_000  # so that page 1 always fits, whatever the names in it
_MARKS = {"good": "✅ ", "bad": "❌ ", "caution": "⚠️ ", "neutral": ""}

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_SYNTAX = re.compile(r"[\\`*_\[\]|~$#]|:(?=//)|(?<=www)\.", re.IGNORECASE)
_OPENS_A_LIST = re.compile(r"^(\d*)((?<=\d)[.)](?= |$)|^[-+=](?!\d))")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# GitHub finds mentions, issue numbers and emoji after it has read the Markdown, so only a character between stops it.
_FOUND_LATER = re.compile(r"(@|#(?=\d)|(?<!\w):(?=[\w\\+-]+:))")
_WORD_JOINER = "\u2060"


def write(rendering: Rendering) -> bytes:
    """Page 1 and the digest. What does not fit in a comment is left out, and the text says so."""
    report = rendering.report
    say = report.say
    parts = _opening(report.summary, say)
    room = _MOST_BYTES - sum(len(part.encode()) + 2 for part in parts)
    is_cut = False
    for block in report.digest():
        text = _block(say, block)
        size = len(text.encode()) + 2
        if size > room:
            is_cut = True
        elif text:
            parts.append(text)
            room -= size
    if is_cut:
        parts.append(escaped(say("markdown.cut")))
    return "\n\n".join([*parts, _GENERATOR]).encode() + b"\n"


def escaped(text: str) -> str:
    """One line that reads as the text itself: no markup, no link, and nobody is notified."""
    text = _BLANKS.sub(" ", text).strip()
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "…"
    text = _SYNTAX.sub(r"\\\g<0>", text)
    text = _OPENS_A_LIST.sub(r"\1\\\2", text)
    return _FOUND_LATER.sub(rf"\1{_WORD_JOINER}", text).translate(_ENTITIES)


def _opening(page: FirstPage, say: Language) -> list[str]:
    verdict = page.verdict
    facts = [escaped(say.labelled(fact.term, fact.text)) for fact in page.facts]
    parts = [
        f"## {escaped(page.title)}",
        " · ".join(facts),
        escaped(page.note),
        f"### {_MARKS[verdict.tone]}{escaped(verdict.opening(say))}",
        escaped(verdict.text),
    ]
    return [part for part in parts if part]


def _block(say: Language, block: Block) -> str:
    """Pictures have no text."""
    match block:
        case Paragraph():
            return escaped(block.text)
        case Tiles():
            return _tiles(say, block)
        case TableBlock():
            return _table(say, block)
        case Findings() if block.items:
            lines = []
            for item in block.items:
                words = say.sentences([item.evidence, item.action])
                lines.append(f"- <b>{escaped(item.title)}</b> ({escaped(item.label)}) {escaped(words)}")
            return f"#### {escaped(block.title or say('summary.findings'))}\n\n" + "\n".join(lines)
        case Facts() if block.entries:
            lines = [f"- {escaped(say.labelled(entry.term, entry.text))}" for entry in block.entries]
            title = escaped(block.title or say("section.method"))
            return f"<details><summary>{title}</summary>\n\n" + "\n".join(lines) + "\n\n</details>"
    return ""


def _tiles(say: Language, block: Tiles) -> str:
    heads = [say("column.metric"), say("column.value"), "", ""]
    rows = [[escaped(text) for text in (tile.label, tile.value, tile.interval, tile.beside)] for tile in block.tiles]
    return _grid(heads, [True, False, True, True], rows)


def _table(say: Language, block: TableBlock) -> str:
    table = block.printed(say)
    heads = [column.head for column in table.columns]
    flush_left = [column.holds == "text" for column in table.columns]
    rows = [[escaped(say.with_detail(cell.text, cell.small)) for cell in row] for row in table.rows]
    parts = [_grid(heads, flush_left, rows), escaped(table.note)]
    if block.title:
        parts.insert(0, f"#### {escaped(block.title)}")
    return "\n\n".join(filter(None, parts))


def _grid(heads: Sequence[str], flush_left: Sequence[bool], escaped_rows: Iterable[Sequence[str]]) -> str:
    rule = [":--" if is_flush_left else "--:" for is_flush_left in flush_left]
    lines = [[escaped(head) for head in heads], rule, *escaped_rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
