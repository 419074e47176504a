"""A standard stream that can no longer be written to."""

import os
from contextlib import suppress
from typing import TextIO


def discard(stream: TextIO) -> None:
    """Sends it nowhere. Otherwise Python would try the same bytes again as it exits, and change the exit status."""
    with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
        os.dup2(nowhere.fileno(), stream.fileno())
