"""The versions of one input, as the folder `_history/NAME` holds them."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from msgspec.structs import replace

from evalreport.analysis.gates.parsing import rule_of
from evalreport.batch.records import HISTORY_FORMAT, Glance, Record
from evalreport.core.errors import InputError, message, private, public
from evalreport.core.files import Source
from evalreport.results.document import FORMAT
from evalreport.results.gates import Gate
from evalreport.results.result import Result
from evalreport.results.storage import result_from_json

HISTORY = "_history"
_FILTER = "where"  # the option, and its note in a result


class _Format(msgspec.Struct):
    format: int


@dataclass(frozen=True)
class Identity:
    """What makes a version the one that it is. It is known before the version is evaluated."""

    file: str
    sha256: str
    side_files: Mapping[str, str]  # the SHA-256 of each file that bears on the figures, such as the truth
    reading: Mapping[str, str]  # as `Basis.reading`

    @property
    def digest(self) -> str:
        parts = (self.file, self.sha256, sorted(self.side_files.items()), sorted(self.reading.items()))
        return hashlib.sha256(ascii(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Version:
    """A record, with as much of its result as most uses need."""

    path: Path
    record: Record  # without its result
    glance: Glance

    @property
    def number(self) -> int:
        return int(self.path.stem)

    @property
    def date(self) -> str:
        """When the input was written or, in format 1, evaluated."""
        return self.record.modified or self.glance.created

    @property
    def is_format_1(self) -> bool:
        return self.record.format == 1

    def result(self) -> Result:
        """The whole of it, read again."""
        with _refusing_damage(self.path, self.record.name):
            record = msgspec.json.decode(Source.at(self.path).read(), type=Record)
            return result_from_json(bytes(record.result))

    def has_filter(self, reading: Mapping[str, str]) -> bool:
        """Whether it kept the rows that this `--where` does. Format 1 tells only whether there was one."""
        if self.glance.basis is None:
            return (_FILTER in reading) == any(note.code == _FILTER for note in self.glance.input.notes)
        return self.glance.basis.reading.get(_FILTER) == reading.get(_FILTER)

    def has_reading(self, reading: Mapping[str, str]) -> bool:
        """Whether it was read with those options, as far as its format tells."""
        if self.glance.basis is None:
            return self.has_filter(reading)
        return self.glance.basis.reading == reading

    def has_identity(self, identity: Identity) -> bool:
        """Whether it is the record of that version."""
        if self.record.version is not None:
            return self.record.version == identity.digest
        # Format 1 does not say which truth file it had.
        is_same_file = (self.glance.input.file, self.glance.input.sha256) == (identity.file, identity.sha256)
        return is_same_file and not identity.side_files


class History:
    """All the records under one name. Raises an InputError if one is damaged."""

    def __init__(self, out_dir: Path, name: str) -> None:
        self._folder = out_dir / HISTORY / name
        self._all = [_read(path, name) for path in record_paths(self._folder)]

    @property
    def versions(self) -> list[Version]:
        """The oldest first, each once."""
        superseded = {version.record.supersedes for version in self._all}
        return [version for version in self._all if version.number not in superseded]

    def of_set(self, name: str) -> list[Version]:
        """The versions of one test set, the oldest first."""
        return [version for version in self.versions if version.record.set == name]

    @property
    def sets(self) -> list[str]:
        return list(dict.fromkeys(version.record.set for version in self._all))

    @property
    def digest(self) -> str:
        """Changes when a record is added, taken away or accepted."""
        entries = [(version.number, version.glance.created, version.record.accepted) for version in self._all]
        return hashlib.sha256(ascii(entries).encode()).hexdigest()

    def recorded(self, identity: Identity, of_set: str) -> Version | None:
        """The record of this version, if it is the latest of those that were read in its way."""
        alike = [version for version in self.of_set(of_set) if version.has_reading(identity.reading)]
        if alike and alike[-1].has_identity(identity):
            return alike[-1]
        return None

    def add(self, record: Record, result: Result, in_place_of: Version | None = None) -> tuple[Version, bytes]:
        """A new version, and the bytes that the caller must write to its path."""
        if in_place_of is None:
            number = max((version.number for version in self._all), default=0) + 1
            path = self._folder / f"{number:06d}.json"
        else:
            path = in_place_of.path
        version = Version(path, record, Glance.of(result))
        others = [other for other in self._all if other.path != path]
        self._all = sorted([*others, version], key=lambda entry: entry.number)
        return version, msgspec.json.encode(replace(record, result=msgspec.Raw(msgspec.json.encode(result))))


def merged_gates(earlier: Sequence[Gate], later: Sequence[Gate]) -> tuple[Gate, ...]:
    """The outcomes of a version that is judged again. One stands until another rule on the same figure replaces it."""

    def subject(gate: Gate) -> tuple[object, ...]:
        rule = rule_of(gate)
        return rule.is_drop, rule.is_floor, rule.key, rule.of_class, rule.bound, rule.column

    judged_again = {subject(gate) for gate in later}
    standing = [gate for gate in earlier if subject(gate) not in judged_again]
    return (*standing, *later)


def record_paths(folder: Path) -> list[Path]:
    """The records in a history's folder, in their order."""
    paths = [path for path in folder.glob("*.json") if path.stem.isdecimal() and path.is_file()]
    return sorted(paths, key=lambda path: int(path.stem))


def recorded_names(out_dir: Path) -> list[str]:
    """Every name that has a history."""
    root = out_dir / HISTORY
    names = []
    for folder, _, files in os.walk(root):
        has_records = any(file.removesuffix(".json").isdecimal() for file in files)
        if has_records and Path(folder) != root:
            names.append(Path(folder).relative_to(root).as_posix())
    return sorted(names)


def latest_version(out_dir: Path, name: str) -> Version | None:
    """The last record that can be read."""
    for path in reversed(record_paths(out_dir / HISTORY / name)):
        try:
            return _read(path, name)
        except InputError:
            continue
    return None


def _read(path: Path, name: str) -> Version:
    content = Source.at(path).read()
    with _refusing_damage(path, name):
        stored_format = msgspec.json.decode(content, type=_Format).format
        if stored_format > HISTORY_FORMAT:
            raise InputError(
                message(
                    "The history record {path} has format {format}, from a newer evalreport. Upgrade to open it.",
                    path=_named(path, name),
                    format=stored_format,
                )
            )
        record = msgspec.json.decode(content, type=Record)
        if msgspec.json.decode(record.result, type=_Format).format == FORMAT:
            glance = msgspec.json.decode(record.result, type=Glance)
        else:
            glance = Glance.of(result_from_json(bytes(record.result)))
    return Version(path, replace(record, name=name, result=msgspec.Raw()), glance)


@contextmanager
def _refusing_damage(path: Path, name: str) -> Iterator[None]:
    try:
        yield
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(
            message(
                "The history record {path} is damaged ({cause}). Restore it, or move it away.",
                path=_named(path, name),
                cause=public(error),
            )
        ) from error


def _named(path: Path, name: str) -> str:
    return private(str(path), stand_in=f"{HISTORY}/{name}/{path.name}")
