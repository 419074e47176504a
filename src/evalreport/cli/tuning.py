"""Settings of the whole process, which a library must leave alone. Each saves at least 5% of a benchmark."""

import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

lazy import matplotlib.artist

lazy from evalreport.cli.heap import tune_heap  # which only Linux can import

_LEAVE_POOLS_TO_SHUT_DOWN = ("evalreport.scoring", "evalreport.batch")


def tune_for_one_report() -> None:
    """Call this before NumPy or Arrow is imported."""
    # Nearly all that is allocated lives to the end. Seldom looking for garbage saves 6% of a small report's time.
    gc.set_threshold(500_000, 50, 100)
    # A thread that comes back from NumPy, Arrow or zlib waits 5 ms by default for one that runs Python. That is
    # 5% of the time for a large workbook.
    sys.setswitchinterval(0.0005)
    # OpenBLAS's idle threads spin for 2 to the power of this many cycles. By default that is 5% of a small report's
    # processor time.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # With one heap for Arrow and NumPy, each reuses what the other frees. Arrow's own allocator holds 6% more at a
    # million rows, and a fifth more at a hundred million.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        tune_heap()


class _PandasHider:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("pandas is not needed to read a file", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Arrow imports pandas merely to ask whether a value is a Series, which is 7% of a small report's time."""
    hider = _PandasHider()
    sys.meta_path.insert(0, hider)
    try:
        yield
    finally:
        sys.meta_path.remove(hider)


def hide_compiler() -> None:
    """For a process that runs no programs, before it imports WeasyPrint.

    That tries other systems' names for its libraries first, and for each of them ctypes runs gcc and ld to look for it,
    which is 5% of a small report's processor time.
    """
    if sys.platform == "linux":
        os.environ["PATH"] = os.devnull


@contextmanager
def deferring_font_tools() -> Iterator[None]:
    """WeasyPrint imports most of fontTools to stand in for HarfBuzz, which is 5% of a small report's processor time.

    Meanwhile no other import is lazy, not even one that asks to be.
    """

    def is_deferred(importer: str | None, imported: str, _: object) -> bool:
        return str(importer).startswith("weasyprint.") and imported.startswith("fontTools")

    sys.set_lazy_imports_filter(is_deferred)
    sys.set_lazy_imports("all")
    try:
        yield
    finally:
        sys.set_lazy_imports("normal")
        sys.set_lazy_imports_filter(None)


def skip_matplotlib_help() -> None:
    """Before a figure is drawn. Writing help for each of matplotlib's classes is 8% of a small report's time."""
    matplotlib.artist.kwdoc = lambda artist: ""


def exit_without_unloading(done: SystemExit) -> NoReturn:
    """Taking the libraries apart again is 6% of a small report's time."""
    has_pools = any(module in sys.modules for module in _LEAVE_POOLS_TO_SHUT_DOWN)
    if has_pools or not isinstance(done.code, int):
        raise done
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(done.code)
