"""When files arrived: which of a model's are new, and whether an input is fresh."""

import re
import stat
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from evalreport.batch.discovery import real
from evalreport.batch.history import Version
from evalreport.core.errors import InputError, message, private, public
from evalreport.core.files import Source

_HOUR = 3600
_CLOCK_SKEW = 600  # seconds by which a file server's clock may be ahead of ours
_SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class InputFile:
    """A file as it was when the run began, with every link followed."""

    path: Path
    size: int
    modified_ns: int

    @classmethod
    def at(cls, path: Path) -> InputFile:
        """Raises an InputError for anything but a plain file. Opening a pipe, for one, could wait for ever."""
        named = private(str(path), stand_in=Source.printable_name(path.name))
        try:
            status = path.stat()
        except OSError as error:
            raise InputError(
                message("Cannot open {path}: {cause}.", path=named, cause=public(error.strerror))
            ) from error
        if not stat.S_ISREG(status.st_mode):
            raise InputError(message("{path} is not a regular file.", path=named))
        return cls(real(path), status.st_size, status.st_mtime_ns)

    @property
    def name(self) -> str:
        return Source.printable_name(self.path.name)

    @property
    def modified(self) -> float:
        return self.modified_ns / 1e9

    @property
    def is_from_the_future(self) -> bool:
        return self.modified > time.time() + _CLOCK_SKEW

    def refuse_changed(self) -> None:
        """Raises an InputError if the file is no longer as it was."""
        if InputFile.at(self.path) != self:
            raise InputError(public(f"{self.name} is still being written. The next run will take it once it is whole."))


def timestamp(seconds: float | None = None) -> str:
    """That time, or the present, in ISO 8601 with the offset."""
    if seconds is None:
        seconds = time.time()
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")


def let_copies_show(files: Sequence[InputFile]) -> None:
    """Half of a CSV file reads as a whole one, so a fresh file gets a moment in which to be seen growing."""
    newest = max((file.modified for file in files), default=0)
    remaining = newest + _SETTLE_SECONDS - time.time()
    time.sleep(min(max(remaining, 0), _SETTLE_SECONDS))


def refuse_stale(file: InputFile, max_age: float | None) -> None:
    """Raises an InputError for a file that is older than `--max-age`, or whose age cannot be told."""
    if max_age is None:
        return
    _refuse_future(file)
    age = time.time() - file.modified
    if age > max_age:
        raise InputError(
            public(
                f"{file.name} is {age / _HOUR:,.1f} hours old, and --max-age is {max_age / _HOUR:g}. Has the job that "
                "writes it stopped?"
            )
        )


def _refuse_future(file: InputFile) -> None:
    if file.is_from_the_future:
        raise InputError(
            public(
                f"{file.name} is dated {timestamp(file.modified)}, in the future, so it cannot be told how new it is. "
                "Correct its date, and the clock of the machine that wrote it."
            )
        )


def due(files: Sequence[InputFile], versions: Sequence[Version]) -> list[InputFile]:
    """Of a model's files, those that came after its last recorded version, in order. The last is the current one."""
    ordered = sorted(files, key=lambda file: (file.modified_ns, _natural(file.path)))
    if len(ordered) > 1:
        _refuse_future(ordered[-1])
    if not versions or len(ordered) == 1:
        return ordered

    latest = versions[-1]
    recorded = _file_of(latest, ordered)
    if recorded is None:
        later = [file for file in ordered if int(file.modified) > _seconds(latest.date)]
        return later or ordered[-1:]
    was_copied = int(recorded.modified) > _seconds(latest.glance.created)
    if was_copied and _came_in_order_of_name(versions):
        # A copy gives files new times, in an order of its own.
        ordered.sort(key=lambda file: _natural(file.path))
    return ordered[ordered.index(recorded) + 1 :] or [recorded]


def _file_of(version: Version, files: Sequence[InputFile]) -> InputFile | None:
    stored = version.glance.input
    for file in reversed(files):
        if file.name == stored.file and Source.at(file.path).sha256() == stored.sha256:
            return file
    return None


def _came_in_order_of_name(versions: Sequence[Version]) -> bool:
    names = [_natural(version.glance.input.file or "") for version in versions]
    return names == sorted(names)


def _natural(path: str | Path) -> str:
    """Sorts night-9 before night-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def _seconds(iso_time: str) -> float:
    return datetime.fromisoformat(iso_time).timestamp()
