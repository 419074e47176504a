"""Threads for array work, during which NumPy and Arrow release the interpreter."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

# From here on, a task's arrays are too large to hold for several at once, so the threads share each task's blocks.
LONG_COLUMN = 4_000_000
_TOO_LONG_FOR_TWO_TASKS = 20_000_000  # likewise, for tasks that hold less than a sort does
_WORTH_A_THREAD = 20_000  # rows in one task
_FOR_SHORT_STEPS = 2  # times as many, since after each step a thread must wait for the interpreter
_MOST_THREADS = 4  # each holds a task's arrays, and memory is the limit beyond this
_FEWEST_SHARED_BLOCKS = 3
_BLOCKS_AHEAD = 12
_POOL_NAME = "evalreport-pool"


@cache
def cores() -> int:
    """The cores that this process may use, which in a container are fewer than the machine has."""
    visible = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        visible = len(os.sched_getaffinity(0))
    return min([visible, *(math.ceil(quota) for quota in cpu_quotas())])


def cpu_quotas(root: Path = Path("/")) -> Iterator[float]:
    """The cores' worth of time that each of Linux's control groups over this process allows it."""
    mount = root / "sys/fs/cgroup"
    # A container sees its own group as the top one, whatever it is called outside.
    groups = {Path()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                groups.update([group, *group.parents])
    for group in groups:
        version_2 = [mount / group / "cpu.max"]
        version_1 = [mount / "cpu" / group / "cpu.cfs_quota_us", mount / "cpu" / group / "cpu.cfs_period_us"]
        for files in (version_2, version_1):
            with suppress(OSError, ValueError):
                quota, period = " ".join(file.read_text() for file in files).split()
                if quota.isdecimal():  # no limit is "max" or -1
                    yield int(quota) / int(period)


def map_ahead[Item, Mapped](
    task: Callable[[Item], Mapped], items: Iterable[Item], threads: int, ahead: int = 0
) -> Iterator[Mapped]:
    """`map` on threads, in order. A task waits for each thread, and `ahead` more, so that few outcomes are held."""
    with _pool(threads) as pool:
        running: deque[Future[Mapped]] = deque()
        for item in items:
            running.append(pool.submit(task, item))
            if len(running) > threads + ahead:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def map_columns[Item, Mapped](
    task: Callable[[Item], Mapped], items: Iterable[Item], rows: int, has_short_steps: bool = False
) -> Iterator[Mapped]:
    """`map` over columns of this many rows, on threads where that pays."""
    if not _pays_threads(rows, LONG_COLUMN, has_short_steps):
        return map(task, items)
    return map_ahead(task, items, free_threads())


def map_blocks[Item, Mapped](task: Callable[[Item], Mapped], blocks: Sequence[Item]) -> Iterator[Mapped]:
    """`map` over blocks of rows, on threads where there are enough of them."""
    if len(blocks) < _FEWEST_SHARED_BLOCKS or free_threads() == 1:
        return map(task, blocks)
    return map_ahead(task, blocks, free_threads(), _BLOCKS_AHEAD)


def for_blocks[Item](task: Callable[[Item], None], blocks: Sequence[Item]) -> None:
    """Does a task for each block, in any order. Each must write only to its own block's places."""
    waiting = iter(blocks)

    def work_through() -> None:
        for block in waiting:
            task(block)

    if len(blocks) < 2 or free_threads() == 1:
        work_through()
        return
    with _pool(free_threads()) as pool:
        workers = [pool.submit(work_through) for _ in range(free_threads() - 1)]
        work_through()
    for worker in workers:
        worker.result()


@contextmanager
def side_by_side(rows: int, has_short_steps: bool = False) -> Iterator[Executor]:
    """For tasks on this many rows. Where threads do not pay, each is done as it is submitted."""
    if not _pays_threads(rows, _TOO_LONG_FOR_TWO_TASKS, has_short_steps):
        yield _AtOnce()
        return
    with _pool(free_threads()) as pool:
        yield pool


def both[Item, Mapped](first: Callable[[], Item], second: Callable[[], Mapped], rows: int) -> tuple[Item, Mapped]:
    """What two tasks on this many rows give."""
    with side_by_side(rows) as tasks:
        of_first, of_second = tasks.submit(first), tasks.submit(second)
    return of_first.result(), of_second.result()


def free_threads() -> int:
    """How many threads a task may use. One that is on a pool's thread already has no more."""
    if threading.current_thread().name.startswith(_POOL_NAME):
        return 1
    return min(cores(), _MOST_THREADS)


def _pays_threads(rows: int, too_many: int, has_short_steps: bool) -> bool:
    fewest = _WORTH_A_THREAD
    if has_short_steps:
        fewest *= _FOR_SHORT_STEPS
    return fewest <= rows < too_many and free_threads() > 1


def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, _POOL_NAME)


class _AtOnce(Executor):
    def submit[Mapped](self, task: Callable[..., Mapped], /, *arguments: Any, **keywords: Any) -> Future[Mapped]:
        done: Future[Mapped] = Future()
        done.set_result(task(*arguments, **keywords))
        return done
