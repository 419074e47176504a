"""Options from a TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any

from evalreport.errors import UsageError
from evalreport.files import Source
from evalreport.options import OptionSet, nearest

_PATHS = {
    "truth_file",
    "baseline",
    "training_log",
    "images",
    "output",
    "figures",
    "predictions",
    "out_dir",
    "input",
    "inputs",
}

Settings = dict[str, Any]


def names_of(*sets: type[OptionSet]) -> list[str]:
    return [item.name for each in sets for item in fields(each)]


def merged(given: Mapping[str, Any], known: Sequence[str]) -> Settings:
    """What was given, over what its `config` file holds."""
    settings = {name: value for name, value in given.items() if value is not None}
    if (path := settings.pop("config", None)) is None:
        return settings
    try:
        table = tomllib.loads(Source.at(path).read().decode("utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from error
    return checked(table, known, Path(path)) | settings


def checked(table: Mapping[str, Any], known: Sequence[str], file: Path, place: str = "") -> Settings:
    """Keys may be spelled as flags are. Paths start from the file's folder, since a scheduler's own is anywhere."""
    settings = {key.replace("-", "_"): value for key, value in table.items()}
    for key in settings:
        if key not in known:
            raise UsageError(f"{file}{place}: unknown key {key!r}.{nearest(key, known)}")
    return {key: _from_folder(value, file.parent) if key in _PATHS else value for key, value in settings.items()}


def _from_folder(value: Any, folder: Path) -> Any:
    if isinstance(value, list):
        return [_from_folder(item, folder) for item in value]
    return str(folder / Path(value).expanduser()) if isinstance(value, str) and value != "-" else value


def take(settings: Settings, kind: type[OptionSet]) -> Settings:
    """Moves one set's options out of the settings."""
    return {name: settings.pop(name) for name in names_of(kind) if name in settings}
