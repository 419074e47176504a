"""HTML to PDF with WeasyPrint, which is given nothing to fetch."""

import contextlib
import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType

lazy import pydyf

from evalreport.core.errors import OutputError
from evalreport.writers.scratch import explaining_scratch_errors
lazy from evalreport.writers.drawings import Drawing, replace_blanks

Draw = Callable[[], Sequence["Drawing"]]
Typesetter = Callable[[str, Draw], bytes]  # does what `typeset` does

_PANGO_LOCK = threading.Lock()
_INSTALL_PANGO = {
    "win32": "With evalreport in a conda environment, run there: conda install -c conda-forge pango",
    "darwin": "Run: brew install pango\n"
    "On Apple Silicon, also: export DYLD_FALLBACK_LIBRARY_PATH=/opt/homebrew/lib:$DYLD_FALLBACK_LIBRARY_PATH",
    "linux": "Debian or Ubuntu: sudo apt install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0\n"
    "Fedora: sudo dnf install pango",
}


def _load_weasyprint() -> ModuleType:
    conda_libraries = Path(sys.prefix, "Library", "bin")
    if conda_libraries.is_dir():
        # On Windows, WeasyPrint does not look in a conda environment unless it is told to.
        os.environ.setdefault("WEASYPRINT_DLL_DIRECTORIES", str(conda_libraries))
    try:
        # Without Pango, WeasyPrint prints a banner where `-o -` sends the JSON.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        advice = _INSTALL_PANGO.get(sys.platform, "Install it with this system's package manager.")
        raise OutputError(
            f"A PDF needs the Pango library, which is not installed.\n{advice}\n"
            "HTML needs no Pango, and a browser prints it to a PDF: -o report.html"
        ) from error
    module: ModuleType = weasyprint
    return module


class _ErrorLog(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextlib.contextmanager
def _errors_raised() -> Iterator[None]:
    """WeasyPrint logs a picture that it cannot load or paint, and goes on without it."""
    log = _ErrorLog()
    logger = logging.getLogger("weasyprint")
    logger.addHandler(log)
    try:
        yield
    finally:
        logger.removeHandler(log)
    if log.messages:
        raise OutputError(f"WeasyPrint could not make the PDF. {log.messages[0]:.300}")


def typeset(html: str, draw: Draw) -> bytes:
    """The PDF of a page. The drawings for its blank pictures are asked for last."""
    weasyprint = _load_weasyprint()

    def add_figures(_: object, pdf: pydyf.PDF) -> None:
        replace_blanks(pdf, draw())

    with _PANGO_LOCK, explaining_scratch_errors(), _errors_raised():
        page = weasyprint.HTML(string=html, url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"}))
        pdf: bytes = page.write_pdf(finisher=add_figures, pdf_tags=True)  # the tags hold the text alternatives
    return pdf
