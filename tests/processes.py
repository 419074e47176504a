"""For the tests that start, break and stop real processes."""

import os
import time

import psutil


def with_startup_code(folder, code):
    """An environment in which every Python process first runs this code."""
    (folder / "site").mkdir()
    (folder / "site" / "sitecustomize.py").write_text(code)
    paths = filter(None, [str(folder / "site"), os.environ.get("PYTHONPATH")])
    return os.environ | {"PYTHONPATH": os.pathsep.join(paths)}


def wait_for(condition):
    """For longer than a loaded machine could need."""
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def have_ended(processes):
    return all(map(_has_ended, processes))


def _has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
