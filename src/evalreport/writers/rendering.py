"""What the writers of one result share."""

from functools import cached_property

from evalreport.report.blocks import Report
from evalreport.report.documents import report_of
from evalreport.results.storage import AnyDocument
from evalreport.writers.typesetting import Typesetter, typeset


class Rendering:
    """One result on its way to any number of formats, with its blocks built once."""

    def __init__(self, document: AnyDocument, typesetter: Typesetter = typeset) -> None:
        self.document = document
        self.typesetter = typesetter

    @cached_property
    def report(self) -> Report:
        """The result as blocks."""
        return report_of(self.document)
