import os
import time

import pytest
from helpers import Known, write


@pytest.fixture
def drop(tmp_path):
    """Writes an input that has settled: a batch waits a moment for fresh ones."""

    def drop(name, table=None, hours_old=1, **known):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, Known(**known).frame() if table is None else table)
        os.utime(path, (time.time() - 3600 * hours_old,) * 2)
        return path

    return drop
