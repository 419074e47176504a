"""Tasks on warm local processes. A task that kills its worker fails alone.

The standard pools do not serve here. One process that dies breaks the whole pool, or hangs it if it dies in the middle
of an answer, since all share one pipe.
"""

import gc
import logging
import multiprocessing
import os
import shutil
import tempfile
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Protocol

from evalreport.batch.task import BatchTask, Outcome, perform
from evalreport.core.errors import EvalReportError, public
from evalreport.core.worker_process import serve_parent

KILLED = public("The process that was evaluating it was killed, perhaps for want of memory.")
POLL_SECONDS = 1  # on Windows, Ctrl-C cannot break an endless wait
_MOST_FALSE_STARTS = 3  # in a row, for each process, before it is taken that none can start


class Workers(Protocol):
    """Where tasks run."""

    def outcomes(self, tasks: Mapping[str, BatchTask]) -> Iterator[tuple[str, Outcome]]:
        """Each task's outcome as it comes. Raises an EvalReportError if no more can be run."""

    def close(self) -> None:
        """Stops whatever still runs."""


class _Worker:
    """A process, which answers each task twice: that it has taken it, and with the outcome."""

    def __init__(self, scratch: str) -> None:
        self.connection, own_end = multiprocessing.Pipe()
        # Forking is unsafe once Pango or Arrow has started threads.
        self._process = multiprocessing.get_context("spawn").Process(target=_serve, args=(own_end, scratch))
        with own_end:
            self._process.start()
        self.task_name: str | None = None  # None while it is idle
        self.has_taken_task = False

    def give(self, name: str, task: BatchTask) -> None:
        self.task_name, self.has_taken_task = name, False
        with suppress(OSError):  # if it is dead, that shows when its answer is read
            self.connection.send(task)

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


class LocalWorkers:
    """Up to so many processes, each started when there is a task for it."""

    def __init__(self, processes: int) -> None:
        self._processes = processes
        self._scratch = tempfile.TemporaryDirectory(prefix="evalreport-", ignore_cleanup_errors=True)
        self._workers: list[_Worker] = []
        self._false_starts = 0

    def outcomes(self, tasks: Mapping[str, BatchTask]) -> Iterator[tuple[str, Outcome]]:
        waiting = deque(tasks)
        finished: list[tuple[str, Outcome]] = []
        while True:
            # The workers get their next tasks before the caller spends time on the last outcomes.
            self._hand_out(waiting, tasks)
            yield from finished
            busy = {worker.connection: worker for worker in self._workers if worker.task_name is not None}
            if not busy:
                break
            ready = wait(busy, POLL_SECONDS)
            finished = []
            for connection, worker in busy.items():
                if connection in ready:
                    finished.extend(self._answer(worker, waiting))
        if waiting:
            raise EvalReportError(public("No worker process could be started. Standard error may say why."))

    def _hand_out(self, waiting: deque[str], tasks: Mapping[str, BatchTask]) -> None:
        while waiting:
            worker = self._idle_worker()
            if worker is None:
                return
            name = waiting.popleft()
            worker.give(name, tasks[name])

    def _idle_worker(self) -> _Worker | None:
        for worker in self._workers:
            if worker.task_name is None:
                return worker
        while len(self._workers) < self._processes and self._false_starts < _MOST_FALSE_STARTS * self._processes:
            try:
                self._workers.append(_Worker(self._scratch.name))
            except OSError:
                self._false_starts += 1
            else:
                return self._workers[-1]
        return None

    def _answer(self, worker: _Worker, waiting: deque[str]) -> list[tuple[str, Outcome]]:
        """The outcome, if that is what the worker sent. A task that it died before taking goes back to wait."""
        name = worker.task_name
        assert name is not None
        try:
            answer = worker.connection.recv()
        except EOFError, OSError:
            self._workers.remove(worker)
            worker.stop()
            if worker.has_taken_task:
                return [(name, EvalReportError(KILLED))]
            self._false_starts += 1
            waiting.appendleft(name)
            return []
        if not worker.has_taken_task:
            worker.has_taken_task = True
            self._false_starts = 0
            return []
        worker.task_name = None
        return [(name, answer)]

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
        self._scratch.cleanup()


def _serve(connection: Connection, scratch: str) -> None:
    """The life of a worker."""
    serve_parent(scratch)
    _do_without_a_home(scratch)
    # One collection for each report costs far less than the many that laying it out would set off.
    gc.disable()
    try:
        while True:
            task = connection.recv()
            connection.send(None)
            connection.send(perform(task))
            gc.collect()
            if not gc.get_freeze_count():
                gc.freeze()
    except EOFError, OSError:
        shutil.rmtree(scratch, ignore_errors=True)  # the batch was killed
        os._exit(1)


def _do_without_a_home(scratch: str) -> None:
    """A service account often has nowhere to keep caches, and cron mails whatever the libraries say of that."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    try:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        is_writable = os.access(cache if cache.exists() else cache.parent, os.W_OK | os.X_OK)
    except OSError, RuntimeError:
        is_writable = False
    if not is_writable:
        os.environ["XDG_CACHE_HOME"] = scratch  # for Fontconfig
