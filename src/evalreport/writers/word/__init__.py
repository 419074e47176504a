"""The report as a Word document, from which a manuscript can take its tables, its figures and its methods."""

import base64
import io
from collections.abc import Sequence

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Emu, Mm
from docx.text.paragraph import Paragraph as WordParagraph
from msgspec.structs import replace

from evalreport.report import blocks
from evalreport.report.cells import CellText
from evalreport.report.tables import PrintedTable, TableBlock, TableColumn
from evalreport.writers.figures.export import figure_files
from evalreport.writers.figures.layout import report_width
from evalreport.writers.rendering import Rendering
from evalreport.writers.word.page import NOTE_STYLE, REFERENCE_STYLE, add_field, new_document
from evalreport.writers.word.tables import add_table, journal_layout, parts_that_fit
from evalreport.writers.xml_text import xml_safe

_FIGURE_DPI = 300
_LOGO_HEIGHT, _LOGO_WIDTH = 14, 60  # at most, in millimetres
_TALLEST_FIGURE = 215  # with its caption, on either size of page
_THUMBNAIL_SIDE = 34
_THUMBNAILS_IN_A_ROW = 4
_NUMBER = "\x00"  # marks the place of a caption's number


def write(rendering: Rendering) -> bytes:
    """Page 1, then the manuscript's tables and methods, then the report's other sections."""
    report = rendering.report
    writer = _Writer(report)
    writer.first_page(report.summary)
    writer.manuscript()
    for section in report.sections_on_paper():
        writer.section(section)
    output = io.BytesIO()
    writer.document.save(output)
    return output.getvalue()


class _Writer:
    def __init__(self, report: blocks.Report) -> None:
        self.document = new_document(report)
        self._report = report
        self._say = report.say
        self._captions = {"Table": 0, "Figure": 0}
        self._style_ids: dict[str, str] = {}

    def first_page(self, page: blocks.FirstPage) -> None:
        logo = self._report.presentation.logo
        if logo and logo.startswith("data:image/png"):  # python-docx reads no SVG
            self._picture(self._paragraph(), _decoded(logo), "", _LOGO_WIDTH, _LOGO_HEIGHT)
        self._paragraph(page.title, "Title")
        self._paragraph("    ".join(self._say.labelled(fact.term, fact.text) for fact in page.facts), NOTE_STYLE)
        if page.note:
            self._paragraph(page.note)
        summary = self._say("section.summary")
        self._paragraph(summary, "Heading 1")
        self._lead_in(page.verdict.opening(self._say), "")
        if page.verdict.text:
            self._paragraph(page.verdict.text)
        for block in page.blocks:
            if isinstance(block, TableBlock):  # without a number, so that the manuscript's is Table 1
                self._subheading(block.title)
                self._bare_table(block.printed(self._say))
            else:
                self._block(block, summary)

    def manuscript(self) -> None:
        say = self._say
        self._paragraph(say("manuscript.tables"), "Heading 1").paragraph_format.page_break_before = True
        for table in self._report.paper():
            self._table(table.title, journal_layout(say, table.printed(say)))
        methods = self._report.methods()
        self._paragraph(say("manuscript.methods"), "Heading 1")
        self._paragraph(methods.text)
        if methods.references:
            self._paragraph(say("manuscript.references"), "Heading 2")
        for reference in methods.references:
            self._paragraph(reference, REFERENCE_STYLE)

    def section(self, section: blocks.Section) -> None:
        self._paragraph(section.title, "Heading 1")
        if section.lead:
            self._paragraph(section.lead).paragraph_format.keep_with_next = True
        for block in section.blocks:
            self._block(block, section.title)

    def _block(self, block: blocks.Block, section_title: str) -> None:
        """What only a screen can show is left out."""
        match block:
            case blocks.Paragraph():
                self._paragraph(block.text)
            case TableBlock():
                self._table(block.title or section_title, block.printed(self._say))
            case blocks.Figures():
                for figure in block.figures:
                    self._figure(figure)
            case blocks.Facts():
                self._subheading(block.title)
                for entry in block.entries:
                    self._lead_in(self._say("format.term", term=entry.term), entry.text)
            case blocks.Findings():
                self._findings(block)
            case blocks.Tiles():
                self._tiles(block)
            case blocks.Bars():
                self._bars(block)
            case blocks.Gallery():
                self._gallery(block)

    def _paragraph(self, text: str = "", style: str | None = None) -> WordParagraph:
        paragraph = self.document.add_paragraph(xml_safe(text))
        if style:
            # python-docx searches all the styles each time that it is given one by name.
            if style not in self._style_ids:
                self._style_ids[style] = self.document.styles[style].style_id
            paragraph._p.style = self._style_ids[style]
        return paragraph

    def _subheading(self, title: str) -> None:
        if title:
            self._paragraph(title, "Heading 2")

    def _lead_in(self, bold: str, text: str) -> WordParagraph:
        paragraph = self._paragraph()
        paragraph.add_run(xml_safe(bold)).bold = True
        paragraph.add_run(xml_safe(text))
        return paragraph

    def _note(self, text: str) -> None:
        if text:
            self._paragraph(text, NOTE_STYLE)

    def _caption(self, kind: str, title: str, text: str = "") -> WordParagraph:
        """The number is a field, which Word counts anew in the manuscript that the caption is pasted into."""
        self._captions[kind] += 1
        numbered = self._say(f"{kind.lower()}.numbered", number=_NUMBER, title=xml_safe(title))
        before, _, after = numbered.partition(_NUMBER)
        paragraph = self._paragraph(before, "Caption")
        add_field(paragraph, f"SEQ {kind} \\* ARABIC", str(self._captions[kind]))
        paragraph.add_run(after)
        if text:
            paragraph.add_run(" " + xml_safe(text)).bold = False
        return paragraph

    def _table(self, title: str, table: PrintedTable) -> None:
        self._caption("Table", title).paragraph_format.keep_with_next = True
        self._bare_table(table)

    def _bare_table(self, table: PrintedTable) -> None:
        for part in parts_that_fit(table):
            add_table(self.document, part)
            self._paragraph(part.note, NOTE_STYLE)  # even an empty one, or Word would join this table to the next

    def _plain_table(self, heads: Sequence[TableColumn], rows: Sequence[Sequence[str]], note: str = "") -> None:
        self._bare_table(PrintedTable(heads, [[CellText(text) for text in row] for row in rows], note))

    def _tiles(self, block: blocks.Tiles) -> None:
        words = TableColumn("", "", "text")
        heads = [replace(words, head=self._say("column.metric")), TableColumn("", self._say("column.value"))]
        heads += [words, words, replace(words, head=self._say("column.meaning"))]
        rows = [(tile.label, tile.value, tile.interval, tile.beside, tile.meaning) for tile in block.tiles]
        self._plain_table(heads, rows, block.note)

    def _bars(self, block: blocks.Bars) -> None:
        self._subheading(block.title)
        heads = [TableColumn("", "", "text"), TableColumn("", self._say("column.value"))]
        heads.append(TableColumn("", self._say("column.cases")))
        self._plain_table(heads, [(bar.label, bar.shown, bar.detail) for bar in block.bars])

    def _findings(self, block: blocks.Findings) -> None:
        self._subheading(block.title)
        for item in block.items:
            title = self._say.with_detail(item.title, item.label)
            self._lead_in(self._say("format.term", term=title), self._say.sentences([item.evidence, item.action]))
        self._note(block.note)

    def _figure(self, figure: blocks.Figure) -> None:
        width = report_width(figure.chart)
        png = figure_files(figure.chart, width, ("png",), _FIGURE_DPI)["png"]
        paragraph = self._paragraph()
        paragraph.paragraph_format.keep_with_next = True
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        self._picture(paragraph, png, figure.in_words(self._say), width, _TALLEST_FIGURE)
        self._caption("Figure", figure.title, figure.caption)

    def _gallery(self, block: blocks.Gallery) -> None:
        table = self.document.add_table(0, _THUMBNAILS_IN_A_ROW)
        for place, picture in enumerate(block.pictures):
            if place % _THUMBNAILS_IN_A_ROW == 0:
                cells = table.add_row().cells
            cell = cells[place % _THUMBNAILS_IN_A_ROW]
            if picture.source:
                self._picture(
                    cell.paragraphs[0], _decoded(picture.source), picture.row, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE
                )
            else:
                cell.paragraphs[0].text = block.missing
            cell.add_paragraph(xml_safe("\n".join([picture.row, picture.truth, picture.predicted])), NOTE_STYLE)

    def _picture(self, paragraph: WordParagraph, content: bytes, words: str, widest: float, tallest: float) -> None:
        shape = paragraph.add_run().add_picture(io.BytesIO(content))
        scale = min(Mm(widest) / shape.width, Mm(tallest) / shape.height)
        shape.width, shape.height = Emu(round(shape.width * scale)), Emu(round(shape.height * scale))
        shape._inline.docPr.set("descr", xml_safe(words))


def _decoded(data_uri: str) -> bytes:
    return base64.b64decode(data_uri.partition(",")[2])
