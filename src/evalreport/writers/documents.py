"""From a result to documents. Everything drawn is in the result, which is why saved JSON renders again."""

import importlib
from collections.abc import Iterable
from html import escape
from pathlib import Path
from types import ModuleType

lazy import matplotlib.figure
lazy import pandas as pd

from evalreport.core.errors import UsageError, nearest
from evalreport.core.files import Source, write_atomically
from evalreport.core.formats import FORMATS, format_of
from evalreport.core.publishing import PathLike
from evalreport.report.language import showing_digits
from evalreport.results.storage import AnyDocument, results_in
from evalreport.writers.rendering import Rendering
lazy from evalreport.writers.figures.export import figure_files, figure_of
lazy from evalreport.writers.figures.layout import COLUMN, NARROWEST, report_width
lazy from evalreport.writers.flat import flat_dict, flat_table
lazy from evalreport.writers.terminal import summary_text

_FIGURE_FORMATS = ("pdf", "svg", "png")
_FIGURE_DPI = 600  # what journals ask of line art


def writer_of(format_name: str) -> ModuleType:
    """The module whose `write` gives that format. Each is loaded only when it is asked for."""
    return importlib.import_module(f"evalreport.writers.{FORMATS[format_name].writer}")


class Renderer(Rendering):
    """Gives a result in any format, by handing itself to that format's writer."""

    def render(self, format_name: str) -> bytes:
        """The content of one output file."""
        with showing_digits(self.document.presentation.digits):
            content: bytes = writer_of(format_name).write(self)
        return content

    def save(self, paths: Iterable[PathLike], figures: PathLike | None = None) -> None:
        """Writes each path in the format of its ending. Everything is rendered before anything is written."""
        formats = {path: format_of(path) for path in map(Path, paths)}
        for path in formats:
            if self._holds_predictions(path):
                raise UsageError(f"{path} holds the predictions, and would be lost. Choose another name.")
        rendered = {name: self.render(name) for name in dict.fromkeys(formats.values())}
        outputs = {}
        if figures is not None:
            outputs = self._figure_files(Path(figures))
        for path, name in formats.items():
            outputs[path] = rendered[name]
        write_atomically(outputs)

    def _holds_predictions(self, path: Path) -> bool:
        hashes = [result.input.sha256 for result in results_in(self.document) if result.input.file == path.name]
        return bool(hashes) and path.is_file() and Source.at(path).sha256() in hashes

    def _figure_files(self, folder: Path) -> dict[Path, bytes]:
        files = {}
        with showing_digits(self.document.presentation.digits):
            for figure in self.report.figures():
                for suffix, content in figure_files(figure.chart, COLUMN, _FIGURE_FORMATS, _FIGURE_DPI).items():
                    files[folder / f"{figure.name}.{suffix}"] = content
        return files


def save(document: AnyDocument, paths: Iterable[PathLike], figures: PathLike | None = None) -> None:
    """See `Renderer.save`."""
    Renderer(document).save(paths, figures)


def render(document: AnyDocument, format_name: str) -> bytes:
    """See `Renderer.render`."""
    return Renderer(document).render(format_name)


def to_frame(document: AnyDocument) -> pd.DataFrame:
    """The table of the CSV."""
    frame: pd.DataFrame = flat_table(document).to_pandas()
    return frame


def to_dict(document: AnyDocument) -> dict[str, float]:
    """The numbers, for an experiment tracker."""
    return flat_dict(document)


def figure(document: AnyDocument, name: str, width: float | None) -> matplotlib.figure.Figure:
    """A new figure, by default as wide as in the report."""
    if width is not None and width < NARROWEST:
        raise UsageError(f"A figure's width is in millimetres, and at least {NARROWEST:g}.")
    with showing_digits(document.presentation.digits):
        charts = {figure.name: figure.chart for figure in Renderer(document).report.figures()}
        if name not in charts:
            known = ", ".join(charts) or "none"
            raise UsageError(f"There is no figure {name!r}.{nearest(str(name), charts)} This report has: {known}.")
        return figure_of(charts[name], width or report_width(charts[name]))


def summary(document: AnyDocument) -> str:
    """What the command line prints."""
    return summary_text(document)


def notebook_html(document: AnyDocument) -> str:
    """The report in a frame, so that its styles and the notebook's leave each other alone."""
    page = escape(render(document, "html").decode())
    return f'<iframe srcdoc="{page}" sandbox="allow-scripts" style="width: 100%; height: 44rem; border: 0"></iframe>'
