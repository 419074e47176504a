"""A chart as a matplotlib figure, as a part of a page, or as a file."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure

from evalreport.report.charts import Chart, Forest, Plot
from evalreport.writers import fonts
from evalreport.writers.drawings import Drawing
from evalreport.writers.figures.forest import draw_forest
from evalreport.writers.figures.layout import characters_in
from evalreport.writers.figures.matrix import draw_matrix
from evalreport.writers.figures.pdf_renderer import PageRenderer, PdfRenderer
from evalreport.writers.figures.plot import draw_plot
from evalreport.writers.figures.style import report_style, settings

_POINTS_IN_AN_INCH = 72
# Without dates and version numbers, the same result gives the same bytes.
_NO_METADATA: dict[str, Any] = {
    "svg": dict.fromkeys(("Date", "Creator", "Format", "Type")),
    "pdf": {"CreationDate": None},
}
# The style sheet would reach into the page that holds the figure.
_PROLOG_STYLE_AND_INDENTS = re.compile(r"(?s)^.*?(?=<svg)|<defs>\s*<style.*?</defs>|(?<=>)\s*\n\s*")
_TAG = re.compile(r"<[^>]*>")
_BEYOND_HUNDREDTHS = re.compile(r"(?<=\.\d\d)\d+|\n")  # of a point
_FONT_FAMILY = re.compile(r'(<text style="[^"]*?font-family: )[^;"]*')


def figure_of(chart: Chart, width: float) -> Figure:
    """A new figure of that width in millimetres, which pyplot knows nothing of."""
    with report_style(characters_in(chart)):
        return _draw(chart, width)


def _draw(chart: Chart, width: float) -> Figure:
    if isinstance(chart, Plot):
        axes = draw_plot(chart, width)
    elif isinstance(chart, Forest):
        axes = draw_forest(chart, width)
    else:
        axes = draw_matrix(chart, width)
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


class _SvgRenderer(PageRenderer, RendererSVG):
    """Without a group around each artist. Groups triple the elements, and their ids would recur on a page."""

    def open_group(self, s: str, gid: str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass

    def draw_text(self, *args: Any, mtext: Any = None, **kwargs: Any) -> None:
        """Placed by its start, as in a PDF."""
        super().draw_text(*args, **kwargs)  # type: ignore[no-untyped-call]


@contextmanager
def _figure_for_page(chart: Chart, width: float) -> Iterator[Figure]:
    """Its pixels are points. The page brings the fonts, so matplotlib need look for none but the first."""
    with report_style(""):
        figure = _draw(chart, width)
        figure.set_dpi(_POINTS_IN_AN_INCH)
        yield figure


def page_drawing(chart: Chart, width: float) -> Drawing:
    """The figure for a page of a PDF."""
    with _figure_for_page(chart, width) as figure:
        renderer = PdfRenderer(*figure.bbox.size)
        figure.draw(renderer)
    return renderer.drawing


def page_svg(chart: Chart, width: float, name: str) -> str:
    """An `svg` element whose text stays text, in the page's fonts. `name` keeps its ids apart from other figures'."""
    output = io.StringIO()
    as_text = {"svg.fonttype": "none", "svg.hashsalt": f"{name} {width}"}
    with _figure_for_page(chart, width) as figure, settings(as_text):
        renderer: Any = _SvgRenderer(*figure.bbox.size, output, metadata=_NO_METADATA["svg"])  # type: ignore[no-untyped-call]
        figure.draw(renderer)
        renderer.finalize()
    svg = _PROLOG_STYLE_AND_INDENTS.sub("", output.getvalue())
    svg = _FONT_FAMILY.sub(rf"\1{fonts.FAMILIES}", svg)
    return _TAG.sub(lambda tag: _BEYOND_HUNDREDTHS.sub("", tag[0]), svg)


def figure_files(chart: Chart, width: float, formats: tuple[str, ...], dpi: int) -> dict[str, bytes]:
    """The figure on its own, in each of those formats."""
    files = {}
    with report_style(characters_in(chart)), settings({"svg.hashsalt": "evalreport"}):
        figure = _draw(chart, width)
        for name in formats:
            output = io.BytesIO()
            figure.savefig(output, format=name, dpi=dpi, metadata=_NO_METADATA.get(name))
            files[name] = output.getvalue()
    if "svg" in files:
        # An editor without the report's fonts would otherwise fall back on one with serifs.
        files["svg"] = _FONT_FAMILY.sub(r"\g<0>, sans-serif", files["svg"].decode()).encode()
    return files
