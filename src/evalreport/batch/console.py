"""What a batch says while it runs. Only problems go to standard error, since cron mails that."""

import sys
from typing import NoReturn, TextIO

from tqdm import tqdm

from evalreport.core.errors import printable
from evalreport.core.streams import discard


class Console:
    """A progress bar on a terminal, and a line for each input in a log. The API's is silent."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown = is_shown
        self._bar: tqdm[NoReturn] | None = None
        self._total = 0
        self._finished = 0

    def expect(self, total: int) -> None:
        """Starts to count inputs."""
        self._total = total
        if self._is_shown and sys.stderr.isatty():
            self._bar = tqdm(total=total, unit="file", leave=False)

    def advance(self, line: str) -> None:
        """Counts one more as finished."""
        self._finished += 1
        if self._bar is None:
            self.tell(f"[{self._finished}/{self._total}] {line}")
        else:
            self._bar.update()

    def close(self) -> None:
        """Takes the bar off the terminal."""
        if self._bar is not None:
            self._bar.close()

    def tell(self, line: str) -> None:
        """Writes to standard output."""
        self._write(line, sys.stdout)

    def complain(self, line: str) -> None:
        """Writes to standard error."""
        self._write(line, sys.stderr)

    def _write(self, line: str, stream: TextIO) -> None:
        if not self._is_shown:
            return
        line = printable(" ".join(line.splitlines()))
        try:
            if self._bar is None:
                stream.write(line + "\n")
            else:
                self._bar.write(line, stream)
            stream.flush()
        except OSError:
            discard(stream)  # a closed pipe or a full log must not stop the work
