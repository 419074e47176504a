"""Timing whole processes."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
EVALREPORT = Path(sys.executable).with_name("evalreport")
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": os.environ | {"DO_NOT_TRACK": "1"}}


def prepare():
    """pip compiled the other side's code when it installed it, so ours is compiled too."""
    WORK.mkdir(exist_ok=True)
    compileall.compile_dir(HERE.parent / "src", quiet=1)


def input_file(rows, classes, suffix, seed=0, folder=WORK):
    path = folder / f"{rows}x{classes}-{seed}{suffix}"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(
            [sys.executable, HERE / "make_predictions.py", *map(str, (rows, classes, path, seed))], check=True
        )
    return path


def timed(work):
    start = time.perf_counter()
    work() if callable(work) else subprocess.run(work, check=True, **QUIET)
    return time.perf_counter() - start


def alternating(ours, theirs, repeats):
    """The median seconds of each."""
    return [
        statistics.median(side) for side in zip(*((timed(ours), timed(theirs)) for _ in range(repeats)), strict=True)
    ]


def peak_megabytes(command):
    """Of all its processes together. Watching takes time, so this is a run of its own."""
    process, peak = psutil.Popen(command, **QUIET), 0
    while process.poll() is None:
        with suppress(psutil.Error, AttributeError):
            # Between its fork and its exec, a child shows its parent's memory as its own.
            children = [each for each in process.children(recursive=True) if each.cmdline() != each.parent().cmdline()]
            peak = max(peak, sum(each.memory_info().rss for each in [process, *children]))
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6
