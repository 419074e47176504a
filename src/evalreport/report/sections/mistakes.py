"""The wrongly predicted rows, as a table or as a gallery."""

from evalreport.report.blocks import ROWS_OF_A_SHEET, Block, Gallery, Picture, Section
from evalreport.report.cells import Cell, Number
from evalreport.report.language import Language, percent
from evalreport.report.tables import Excerpt, LazyRows, Row, TableBlock, TableColumn, number_column, text_column
from evalreport.results.mistakes import Mistakes
from evalreport.results.result import Result

_MISTAKES_ON_PAPER = 10
_MISTAKES_ON_SCREEN = 100


def section(say: Language, result: Result) -> Section | None:
    """The most confident mistakes."""
    mistakes = result.mistakes
    has_rows = bool(result.input.columns)  # the cases of a confusion matrix have none to look up
    if not mistakes.total or not has_rows:
        return None
    lead = [numbering(say, result)]
    if mistakes.confidence:
        lead.insert(0, say("mistakes.by_confidence"))
    if result.is_multi_label:
        lead.insert(0, say("labels.mistakes"))
    block: Block = mistakes_table(say, result)
    if mistakes.images:
        pictures = [_picture(say, mistakes, index, image) for index, image in enumerate(mistakes.images)]
        block = Gallery(pictures, say("mistakes.no_image"))
        lead.append(_rest(say, len(pictures), mistakes))
    return Section("mistakes", say("section.mistakes"), say.sentences(lead), [block])


def mistakes_table(say: Language, result: Result) -> TableBlock:
    """Every mistake that the result holds."""
    mistakes = result.mistakes

    def row_of(index: int) -> Row:
        cells: list[Cell] = [Number(mistakes.rows[index], "row")]
        if mistakes.files is not None:
            cells.append(mistakes.files[index])
        if mistakes.ids is not None:
            cells.append(mistakes.ids[index])
        cells.append(say.class_name(mistakes.truth[index]))
        cells.append(say.class_name(mistakes.predicted[index]))
        if mistakes.confidence is not None:
            cells.append(Number(mistakes.confidence[index], "percent"))
        return cells

    held = range(len(mistakes.rows))
    lacking = ""
    if len(held) < mistakes.total:
        lacking = say("sheet.mistakes_cut", shown=len(held), total=mistakes.total)

    def first(most: int) -> Excerpt:
        return Excerpt(LazyRows(held[:most], row_of), _rest(say, len(held[:most]), mistakes))

    return TableBlock(
        _columns(say, mistakes),
        LazyRows(held, row_of),
        excerpt=first(_MISTAKES_ON_PAPER),
        lacking=lacking,
        screen_excerpt=first(_MISTAKES_ON_SCREEN),
    )


def _rest(say: Language, shown: int, mistakes: Mistakes) -> str:
    if shown == mistakes.total:
        return ""
    return say.sentences([say("mistakes.first", shown=shown, total=mistakes.total), where_all_are(say, mistakes)])


def where_all_are(say: Language, mistakes: Mistakes) -> str:
    """Which output lists every mistake."""
    return say("mistakes.rest" if mistakes.total < ROWS_OF_A_SHEET else "mistakes.beyond_a_sheet")


def numbering(say: Language, result: Result) -> str:
    """How a mistake's row is found."""
    return say("mistakes.numbering" if result.input.file else "mistakes.positions")


def _columns(say: Language, mistakes: Mistakes) -> list[TableColumn]:
    columns = [text_column(say, "row", width=12)]
    if mistakes.files is not None:
        columns.append(text_column(say, "file"))
    if mistakes.ids is None:
        columns.append(text_column(say, "truth", width=32))
    else:
        columns.append(text_column(say, "id", width=32))
        columns.append(text_column(say, "truth"))
    columns.append(text_column(say, "predicted"))
    if mistakes.confidence is not None:
        columns.append(number_column(say, "confidence"))
    return columns


def _picture(say: Language, mistakes: Mistakes, index: int, image: str | None) -> Picture:
    row = say("mistakes.row", row=mistakes.rows[index])
    if mistakes.files:
        row = say.labelled(mistakes.files[index], row)
    if mistakes.ids:
        row = say.labelled(row, mistakes.ids[index])
    predicted = say("mistakes.called", name=mistakes.predicted[index])
    if mistakes.confidence:
        predicted = say.sentences([predicted, percent(mistakes.confidence[index])])
    return Picture(image, row, say("mistakes.is", name=mistakes.truth[index]), predicted)
