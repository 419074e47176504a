"""The report on paper."""

from markupsafe import Markup

from evalreport.report.blocks import Figure
from evalreport.results.storage import results_in
from evalreport.writers import fonts
from evalreport.writers.abridging import MARKS, abridged_page
from evalreport.writers.drawings import Drawing, blank_picture
from evalreport.writers.figures.labels import one_line
from evalreport.writers.figures.layout import characters_in, frame_of, report_width
from evalreport.writers.html import report_page
from evalreport.writers.rendering import Rendering
lazy from evalreport.writers.figures.export import page_drawing, page_svg

_BLANK = Markup('<img class="picture" src="{address}" alt="{words}" style="width: {width}mm; height: {height:.2f}mm">')


def write(rendering: Rendering) -> bytes:
    """The PDF."""
    report = rendering.report
    to_draw: list[Figure] = []

    def picture(figure: Figure) -> Markup:
        width = report_width(figure.chart)
        words = figure.in_words(report.say)
        if not fonts.have_all(one_line(characters_in(figure.chart))):
            return _as_svg(figure, width, words)
        to_draw.append(figure)
        height = frame_of(figure.chart, width).height
        return _BLANK.format(address=blank_picture(len(to_draw)), words=words, width=width, height=height)

    def draw() -> list[Drawing]:
        return [page_drawing(figure.chart, report_width(figure.chart)) for figure in to_draw]

    html = report_page(report, "print", picture, MARKS)
    classes = [name for result in results_in(rendering.document) for name in result.classes]
    html = abridged_page(html, map(report.say.class_name, classes))
    return rendering.typesetter(html, draw)


def _as_svg(figure: Figure, width: float, words: str) -> Markup:
    """The slow way, by which WeasyPrint looks among the system's fonts for the characters that ours lack."""
    opening, _, content = page_svg(figure.chart, width, figure.name).partition(">")
    return Markup(opening) + Markup(' class="picture"><title>{}</title>').format(words) + Markup(content)
