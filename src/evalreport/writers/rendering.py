"""What the writers of one result share."""

from functools import cached_property

from evalreport.report.blocks import Figure, Report
from evalreport.report.documents import report_of
from evalreport.results.storage import AnyDocument
from evalreport.writers.typesetting import Typesetter, typeset


class Rendering:
    """One result on its way to any number of formats, with its blocks built and each figure drawn once."""

    def __init__(self, document: AnyDocument, typesetter: Typesetter = typeset) -> None:
        self.document = document
        self.typesetter = typesetter
        self._drawn: dict[tuple[str, float], str] = {}

    @cached_property
    def report(self) -> Report:
        """The result as blocks."""
        return report_of(self.document)

    def svg(self, figure: Figure, width: float) -> str:
        """The figure for a page, at that width in millimetres."""
        from evalreport.writers.figures.export import page_svg

        key = (figure.name, width)
        if key not in self._drawn:
            self._drawn[key] = page_svg(figure.chart, width, figure.name)
        return self._drawn[key]
