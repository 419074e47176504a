"""Loading the writers in a thread, while Arrow or calamine reads the input without Python's lock."""

import importlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from evalreport.cli.tuning import skip_matplotlib_help
lazy from evalreport.writers.documents import writer_of
lazy from evalreport.writers.html import compile_templates


@contextmanager
def preloading_writers(format_names: Sequence[str]) -> Iterator[None]:
    """Leaving waits for the thread, unless there was an error."""
    # Two threads that begin to import one package from different ends can block each other.
    importlib.import_module("evalreport.api")
    thread = threading.Thread(target=_preload, args=[format_names], daemon=True)
    thread.start()
    yield
    thread.join()


def _preload(format_names: Sequence[str]) -> None:
    """Whatever fails here fails again when it is needed, and is raised then."""
    with suppress(Exception):
        for name in format_names:
            writer_of(name)
        if "pdf" in format_names or "html" in format_names:
            compile_templates()
        # For a PDF, matplotlib is loaded at no cost later, while the second process lays out the pages.
        if "html" in format_names:
            skip_matplotlib_help()
            importlib.import_module("evalreport.writers.figures.export")
