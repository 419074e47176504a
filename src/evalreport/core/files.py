"""The two ways that bytes cross the program's edge: a `Source` in, an atomic write out."""

import hashlib
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import BinaryIO

from evalreport.core.errors import InputError, OutputError, UsageError, message, private, public

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
ARROW_SUFFIXES = (".feather", ".arrow")
TABLE_SUFFIXES = (*WORKBOOK_SUFFIXES, *TEXT_SUFFIXES, *JSON_SUFFIXES, ".parquet", *ARROW_SUFFIXES, ".npz")
PARTIAL_SUFFIX = ".evalreport-partial"


@dataclass(frozen=True)
class Source:
    """An input file: on disk, or as bytes so that it can travel to a machine without that disk."""

    name: str
    content: Path | bytes = field(repr=False)

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> Source:
        """The file at a path, which is not opened yet."""
        return cls(cls.printable_name(Path(path).name), Path(path))

    @staticmethod
    def printable_name(name: str) -> str:
        """A name that is not in the system's encoding holds lone surrogates, which no output could store."""
        return name.encode(errors="surrogateescape").decode(errors="replace")

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A seekable stream. A file that changes while it is open is refused, so a hash is of what was parsed."""
        if isinstance(self.content, bytes):
            yield io.BytesIO(self.content)
            return
        try:
            stream = self.content.open("rb")
        except OSError as error:
            path = private(str(self.content), stand_in=self.name)
            raise InputError(
                message("Cannot open {path}: {cause}.", path=path, cause=public(error.strerror))
            ) from error
        with stream:
            before = os.fstat(stream.fileno())
            yield stream
            after = self.content.stat()
            if (before.st_size, before.st_mtime_ns) != (after.st_size, after.st_mtime_ns):
                raise InputError(public(f"{self.name} changed while it was read. Run again once it is fully written."))

    def read(self) -> bytes:
        """All of it."""
        with self.open() as stream:
            return stream.read()

    def loaded(self) -> Source:
        """The same file as bytes."""
        return Source(self.name, self.read())

    def sha256(self) -> str:
        """The digest of its content, in hexadecimal."""
        with self.open() as stream:
            digest = hashlib.sha256()
            # In large blocks, since a thread that hashes must wait for the interpreter after each.
            block = memoryview(bytearray(2**22))
            while size := stream.readinto(block):  # type: ignore[attr-defined]
                digest.update(block[:size])
        return digest.hexdigest()


def table_ending(name: str) -> str | None:
    """The ending by which a file's name says that it holds a table, less any `.gz`."""
    ending = PurePath(name.lower().removesuffix(".gz")).suffix
    if ending in TABLE_SUFFIXES:
        return ending
    return None


def refuse_overwriting(outputs: Sequence[str | Path], inputs: Sequence[str | Path]) -> None:
    """Raises a UsageError if an output would replace an input or another output."""
    present_inputs = [path for path in map(Path, inputs) if path.exists()]
    for output in map(Path, outputs):
        if output.exists() and any(map(output.samefile, present_inputs)):
            raise UsageError(f"{output} is one of the inputs, and would be lost. Choose another name for the output.")
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise UsageError("Two outputs have the same name.")


def write_atomically(outputs: Mapping[Path, bytes]) -> None:
    """Writes every file beside its target first, so that a full disk or a locked file leaves the older ones alone."""
    targets = {path: Path(os.path.realpath(path)) for path in outputs}
    partials = {path: target.with_name(f".{os.urandom(6).hex()}{PARTIAL_SUFFIX}") for path, target in targets.items()}
    try:
        for path, content in outputs.items():
            with _naming_in_errors(path):
                _write_beside(targets[path], partials[path], content)
        for path in outputs:
            with _naming_in_errors(path):
                partials[path].replace(targets[path])
    finally:
        for partial in partials.values():
            with suppress(OSError):
                partial.unlink()


def _write_beside(target: Path, partial: Path, content: bytes) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with partial.open("xb") as stream:
        if target.exists():
            # Windows refuses this for a file that a viewer holds, as it would refuse the replacement.
            target.open("ab").close()
            partial.chmod(target.stat().st_mode)
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def _naming_in_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = f"{error.strerror}."
        if isinstance(error, PermissionError):
            cause += " If it is open in another program, close it."
        named = private(str(path), stand_in=path.name)
        raise OutputError(message("Cannot write {path}: {cause}", path=named, cause=public(cause))) from error
