"""Timing whole processes."""

import compileall
import os
import statistics
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
from make_predictions import predictions

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
EVALREPORT = Path(sys.executable).with_name("evalreport")
PEER_PYTHON = "python3.14"  # rapidstats has no build for 3.15, nor has the pandas that two other peers need
FIRST_SIGHTINGS = 5
PART_ROWS = 1_000_000
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": os.environ | {"DO_NOT_TRACK": "1"}}


def prepare():
    """pip compiled the other side's code when it installed it, so ours is compiled too."""
    WORK.mkdir(exist_ok=True)
    compileall.compile_dir(HERE.parent / "src", quiet=1)


def peer_python(tool, *requirements):
    """The interpreter of an environment that holds another tool, made at its first use."""
    python = WORK / tool / "bin" / "python"
    if not python.exists():
        subprocess.run([PEER_PYTHON, "-m", "venv", WORK / tool], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", tool, *requirements], check=True)
    return python


def input_file(rows, classes, suffix, seed=0, folder=WORK):
    path = folder / f"{rows}x{classes}-{seed}{suffix}"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(
            [sys.executable, HERE / "make_predictions.py", *map(str, (rows, classes, path, seed))], check=True
        )
    return path


def input_folder(rows, classes):
    """Parquet parts of the same layout, each with a seed and ids of its own."""
    folder = WORK / f"{rows}x{classes}-parts"
    folder.mkdir(exist_ok=True)
    for part in range(rows // PART_ROWS):
        path = folder / f"part-{part:05d}.parquet"
        if not path.exists():
            predictions(PART_ROWS, classes, seed=part, first_id=part * PART_ROWS).to_parquet(path, index=False)
    return folder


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
    """Of all its processes together. Watching takes a share of one core, so a command that uses both is timed apart."""
    process, peak = psutil.Popen(command, **QUIET), 0
    sightings = Counter()
    while process.poll() is None:
        with suppress(psutil.Error, AttributeError):
            # For a moment between its fork and its exec, a child shows its parent's memory as its own.
            children = process.children(recursive=True)
            sightings.update(children)
            children = [child for child in children if sightings[child] > FIRST_SIGHTINGS]
            peak = max(peak, sum(member.memory_info().rss for member in [process, *children]))
        time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak / 1e6
