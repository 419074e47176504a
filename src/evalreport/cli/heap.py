"""Settings of glibc's heap, from which NumPy and Arrow take their memory."""

import ctypes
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
        _reserve_addresses(libc)


def _are_addresses_limited() -> bool:
    """Such a limit, as `ulimit -v` sets, would count the whole reserve as used."""
    limits = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return any(limit != resource.RLIM_INFINITY for limit in limits)


def _reserve_addresses(libc: ctypes.CDLL) -> None:
    """Leaves a free block in the heap, in which large arrays take over each other's pages. A page's first use is slow.

    It gets no huge pages: Arrow leaves gaps between a CSV's columns of text, and those would then take memory.
    """
    libc.malloc.restype = ctypes.c_void_p
    libc.malloc.argtypes = [ctypes.c_size_t]
    libc.mallopt(_M_MMAP_MAX, 0)
    reserve = libc.malloc(_RESERVE)
    if reserve:
        libc.malloc(_PIN)  # never freed, or else the heap would shrink from its end and lose the reserve
        libc.free(ctypes.c_void_p(reserve))
    libc.mallopt(_M_MMAP_MAX, _USUAL_MMAP_MAX)
