"""The kinds of value that an option can take, each with its parser for a flag, a TOML value or an API keyword."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalreport.core.files import Source
from evalreport.core.publishing import publisher

Pairs = tuple[tuple[str, str], ...]

_TABLE_ENDINGS = (".xlsx", ".csv", ".parquet")


@dataclass(frozen=True)
class ValueKind:
    """`parse` raises a ValueError whose message says what it takes."""

    parse: Callable[[Any], Any]
    accepts: str = "Any"  # the type of its keyword in the API
    is_switch: bool = False
    is_repeatable: bool = False
    is_path: bool = False  # in a TOML file, it starts from that file's folder
    is_input_file: bool = False  # no output may replace it


def text(value: object) -> str:
    """One value as text."""
    if isinstance(value, list | tuple | dict):
        raise ValueError("it takes one value")
    return str(value)


def _printable_text(value: object) -> str:
    return Source.printable_name(text(value))


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("it takes true or false")
    return value


def number(value: Any) -> float:
    """A finite number."""
    parsed = float(value)
    if not math.isfinite(parsed):
        raise ValueError("it takes a finite number")
    return parsed


def _share(value: object) -> float:
    parsed = number(value)
    if not 0 < parsed < 1:
        raise ValueError("it takes a number between 0 and 1, such as 0.95")
    return parsed


def _count(value: object) -> int:
    digits = str(value)
    if not digits.isdecimal() or int(digits) < 1:
        raise ValueError("it takes a whole number from 1 up")
    return int(digits)


def several(value: Any) -> tuple[str, ...]:
    """One value or a list of them, as a tuple of text."""
    is_scalar_array = getattr(value, "ndim", 1) == 0
    if isinstance(value, str) or is_scalar_array or not hasattr(value, "__iter__"):
        return (text(value),)
    return tuple(map(text, value))


def comma_list(value: object) -> tuple[str, ...]:
    """`A,B,...` or a list, as a tuple of text."""
    if isinstance(value, str):
        return tuple(part.strip() for part in value.split(","))
    return several(value)


def _pairs(value: object) -> Pairs:
    if isinstance(value, Mapping):
        return tuple((text(key), text(item)) for key, item in value.items())
    pairs = []
    for entry in several(value):
        key, sign, item = entry.partition("=")
        if not sign:
            raise ValueError("it takes NAME=VALUE")
        pairs.append((key.strip(), item.strip()))
    return tuple(pairs)


def _source(value: Any) -> Source:
    if isinstance(value, Source):
        return value
    if hasattr(value, "passed"):  # a result in memory
        return Source("baseline.json", publisher().render(value, "json"))
    return Source.at(value)


def _table_path(value: Any) -> Path:
    path = Path(value)
    if path.suffix.lower() not in _TABLE_ENDINGS:
        raise ValueError("it must end in .xlsx, .csv or .parquet")
    return path


def one_of(*choices: str) -> ValueKind:
    """The kind that takes just these words."""

    def parse(value: object) -> str:
        if value not in choices:
            raise ValueError(f"it takes {', '.join(choices)}")
        return str(value)

    quoted = ", ".join(f'"{choice}"' for choice in choices)
    return ValueKind(parse, f"Literal[{quoted}]")


TEXT = ValueKind(text, "str | int")
SHOWN_TEXT = ValueKind(_printable_text, "str")
SWITCH = ValueKind(_switch, "bool", is_switch=True)
SHARE = ValueKind(_share, "float")
COUNT = ValueKind(_count, "int")
SEVERAL = ValueKind(several, "str | Iterable[str]", is_repeatable=True)
COMMA_LIST = ValueKind(comma_list, "str | Iterable[Any]")
PAIRS = ValueKind(_pairs, "str | Iterable[str] | Mapping[Any, Any]", is_repeatable=True)
PATH = ValueKind(Path, "PathLike", is_path=True)
PATHS = ValueKind(several, "PathLike | Iterable[PathLike]", is_repeatable=True, is_path=True)
OUTPUT_TABLE = ValueKind(_table_path, "PathLike", is_path=True)
INPUT_FILE = ValueKind(_source, "PathLike", is_path=True, is_input_file=True)
