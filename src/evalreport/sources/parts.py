"""Finding the files that a job writes one table to."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from evalreport.core.errors import InputError, public
from evalreport.core.files import Source, table_ending

# Spark's `_SUCCESS`, `_temporary` and `.crc` files, and the lock files of Office.
_SKIPPED_STARTS = ("_", ".", "~$")
_TRANSACTION_LOGS = ("_delta_log", ".hoodie")
_OFTEN_NOTES = (".json", ".txt")  # such as the `state.json` that `datasets` saves beside its parts
_PART_NAME = re.compile(
    r"(?i)(?<![a-z])(?:part|rank|shard|chunk|worker|proc|process|gpu)[-_. ]?\d+"
    r"|\d+-of-\d+"  # Beam, TensorFlow and `datasets`
    r"|^\d{6}_\d+"  # Hive
    r"|(?<!\d)0{6}\d{6}(?!\d)"  # BigQuery
)
_PART_OF_TOTAL = re.compile(r"(.*?)(\d+)-of-(\d+)(.*)")
_HIVE_BLANK = "__HIVE_DEFAULT_PARTITION__"


def part_files(folder: Path) -> list[Source]:
    """The tables in a folder and in its `column=value` folders, in natural order. Each is named by its path there."""
    if any((folder / log).is_dir() for log in _TRANSACTION_LOGS):
        raise InputError(
            public(
                f"{folder.name} is a Delta or Hudi table, whose files also hold rows that were replaced.\n"
                "Export it to Parquet."
            )
        )
    paths = table_paths(folder)
    if not paths:
        raise InputError(public(f"The folder {folder.resolve().name} holds no table that evalreport reads."))
    return [Source(Source.printable_name(path.relative_to(folder).as_posix()), path) for path in paths]


def table_paths(folder: Path) -> list[Path]:
    """The paths of a folder's tables. Beside others, a `.json` or `.txt` file is a table only if named as a part."""
    try:
        paths = sorted(_table_paths(folder), key=_natural_order)
    except OSError as error:
        raise InputError(public(f"Cannot list {folder.name}: {error.strerror}.")) from error
    return [path for path in paths if is_part(path.name) or table_ending(path.name) not in _OFTEN_NOTES] or paths


def _table_paths(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.is_dir() and "=" in path.name and not path.name.startswith("."):
            yield from _table_paths(path)
        elif path.name.startswith(_SKIPPED_STARTS):
            continue
        elif path.is_file() and table_ending(path.name):
            yield path


def _natural_order(path: Path) -> list[str]:
    """`part-2` before `part-10`."""
    return [piece.zfill(20) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", os.fspath(path))]


def is_part(name: str) -> bool:
    """Whether a file is named as a part of a table, or lies in a `column=value` folder."""
    return bool(_PART_NAME.search(PurePosixPath(name).name) or partition_values(name))


def partition_values(name: str) -> dict[str, str]:
    """The columns that Hive's layout leaves out of a file and puts in its path: `site=north/part-0.parquet`."""
    values = {}
    for folder in PurePosixPath(name).parts[:-1]:
        column, equals, value = folder.partition("=")
        if equals:
            values[unquote(column)] = unquote(value).replace(_HIVE_BLANK, "")
    return values


def refuse_missing_parts(names: list[str]) -> None:
    """Files that are called `00001-of-00004` say how many there should be."""
    counts: dict[tuple[str, int], int] = {}
    for name in names:
        if match := _PART_OF_TOTAL.fullmatch(name):
            series = match[1], int(match[3])
            counts[series] = counts.get(series, 0) + 1
    for (_, total), count in counts.items():
        if count < total:
            raise InputError(
                public(f"The files' names speak of {total:,} parts, but there are only {count:,}. Add the others.")
            )
