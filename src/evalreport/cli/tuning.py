"""Settings of the whole process, which a library must leave alone. Each saves at least 5% of a benchmark."""

import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from glibc's malloc.h
_ONE_HEAP_THAT_KEEPS_ITS_PAGES = {_M_TRIM_THRESHOLD: 2**30, _M_MMAP_THRESHOLD: 2**23, _M_ARENA_MAX: 1}
_LEAVE_POOLS_TO_SHUT_DOWN = ("evalreport.scoring", "evalreport.batch")


def tune_for_one_report() -> None:
    """Call this before NumPy or Arrow is imported."""
    # Nearly all that is allocated lives to the end. Seldom looking for garbage saves 6% of a small report's time.
    gc.set_threshold(500_000, 50, 100)
    # OpenBLAS's idle threads spin for 2 to the power of this many cycles. By default that is 5% of a small report's
    # processor time.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # With one heap for Arrow, NumPy and every thread, each reuses what the others free. At a million rows, the first
    # setting saves 6% of the peak memory and the second 13%. Arrow's own allocator reads a little faster, but at a
    # hundred million rows it holds a fifth more.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if sys.platform == "linux" and platform.libc_ver()[0] == "glibc":
        for setting, value in _ONE_HEAP_THAT_KEEPS_ITS_PAGES.items():
            ctypes.CDLL(None).mallopt(setting, value)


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


def exit_without_unloading(done: SystemExit) -> NoReturn:
    """Taking the libraries apart again is 6% of a small report's time."""
    has_pools = any(module in sys.modules for module in _LEAVE_POOLS_TO_SHUT_DOWN)
    if has_pools or not isinstance(done.code, int):
        raise done
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(done.code)
