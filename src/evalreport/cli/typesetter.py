"""WeasyPrint in a second process, which starts and lays out pages while the first one reads and draws."""

import multiprocessing
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from multiprocessing.queues import Queue

from evalreport.cli.tuning import deferring_font_tools, hide_compiler, skip_matplotlib_help
from evalreport.core.errors import OutputError
from evalreport.core.worker_process import serve_parent
from evalreport.writers.scratch import explaining_scratch_errors
from evalreport.writers.typesetting import Draw, Typesetter, typeset
lazy from evalreport.writers.drawings import Drawing

_drawings: Queue[Sequence[Drawing]]  # in the second process: the figures, once the first has drawn them


@contextmanager
def typesetter_process() -> Iterator[Typesetter]:
    """Starts the process at once. Enter this before any thread is started, since on Linux it forks."""
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    os.environ["PYTHONSAFEPATH"] = "1"  # or a spawned process would import from the current folder
    with explaining_scratch_errors():
        drawings: Queue[Sequence[Drawing]] = context.Queue()
        drawings.cancel_join_thread()  # after an error, nobody takes the figures
        # WeasyPrint copies the report's fonts to temporary files.
        folder = tempfile.TemporaryDirectory(prefix="evalreport-", ignore_cleanup_errors=True)
    with folder as scratch, ProcessPoolExecutor(1, context, _start, (scratch, drawings)) as executor:
        executor.submit(_warm_up)
        workers = multiprocessing.active_children()

        def typeset_there(html: str, draw: Draw) -> bytes:
            try:
                pdf = executor.submit(_typeset, html)
                skip_matplotlib_help()
                drawings.put(draw())
                return pdf.result()
            except BrokenProcessPool as error:
                raise OutputError("The process that lays out the PDF stopped, perhaps for want of memory.") from error

        try:
            yield typeset_there
        except BaseException:
            # An error is not kept waiting for a PDF that nobody will read.
            for worker in workers:
                worker.kill()
            raise


def _start(scratch: str, drawings: Queue[Sequence[Drawing]]) -> None:
    global _drawings
    _drawings = drawings
    serve_parent(scratch)
    hide_compiler()


def _warm_up() -> None:
    """Whatever fails here fails again for the report, and is raised then."""
    with deferring_font_tools():
        typeset("<html lang=en><p>Fonts and style sheets are set up while the report is still being made.", list)


def _typeset(html: str) -> bytes:
    return typeset(html, _drawings.get)
