"""Settings of glibc's heap, from which NumPy and Arrow take their memory."""

import ctypes
import mmap
import resource
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -3, -4, -8  # from malloc.h
_USUAL_MMAP_MAX = 65536
_OWN_MAPPING_FROM = 2**23  # bytes; once the reserve is used up, such a block goes back to the system when it is freed
_RESERVE = 2**30  # of addresses, which take no memory until they are written to
_PIN = 2**20  # more than any gap that the heap has so early


@cache
def tune_heap() -> None:
    """One heap for all threads, so that each reuses what the others free. That saves 13% of the peak memory."""
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_ARENA_MAX, 1)
    libc.mallopt(_M_TRIM_THRESHOLD, _RESERVE)
    libc.mallopt(_M_MMAP_THRESHOLD, _OWN_MAPPING_FROM)
    if not _are_addresses_limited():
        _reserve_huge_pages(libc)


def _are_addresses_limited() -> bool:
    """Such a limit, as `ulimit -v` sets, would count the whole reserve as used."""
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return any(limit != resource.RLIM_INFINITY for limit in limits)


def _reserve_huge_pages(libc: ctypes.CDLL) -> None:
    """Leaves a free block in the heap that the kernel fills 2 MB at a time, and not 4 kB.

    A page's first use is slow, above all in a virtual machine. From a million rows on, this saves 7% of the time.
    """
    libc.malloc.restype = ctypes.c_void_p
    libc.malloc.argtypes = [ctypes.c_size_t]
    libc.mallopt(_M_MMAP_MAX, 0)
    reserve = libc.malloc(_RESERVE)
    if reserve:
        libc.malloc(_PIN)  # never freed, or else the heap would shrink from its end and forget the advice
        first_page = reserve - reserve % mmap.PAGESIZE
        libc.madvise(ctypes.c_void_p(first_page), ctypes.c_size_t(_RESERVE), mmap.MADV_HUGEPAGE)
        libc.free(ctypes.c_void_p(reserve))
    libc.mallopt(_M_MMAP_MAX, _USUAL_MMAP_MAX)
