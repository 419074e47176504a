"""How a batch is run."""

from dataclasses import dataclass
from pathlib import Path

from evalreport.core.formats import FORMATS, listed_formats
from evalreport.core.options import values
from evalreport.core.options.declaration import OptionSet, option
from evalreport.core.options.values import ValueKind

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def _seconds(value: object) -> float:
    amount, unit = str(value)[:-1], str(value)[-1:]
    if unit not in _SECONDS_IN or values.number(amount) <= 0:
        raise ValueError("it takes a time with its unit, such as 90m, 26h or 7d")
    return values.number(amount) * _SECONDS_IN[unit]


def _formats(value: object) -> tuple[str, ...]:
    known_format = values.one_of(*FORMATS).parse
    names: list[str] = []
    for entry in values.several(value):
        names.extend(map(known_format, values.comma_list(entry)))
    return tuple(dict.fromkeys(names))


_DURATION = ValueKind(_seconds)
_FORMATS = ValueKind(_formats, is_repeatable=True)


@dataclass(frozen=True, kw_only=True)
class BatchOptions(OptionSet):
    """The options of `batch` alone."""

    out_dir: Path | None = option(
        None, values.PATH, "DIR", "The folder for the reports, their index and their history."
    )
    format: tuple[str, ...] = option(
        ("pdf", "json"), _FORMATS, "A,B,...", f"Any of {listed_formats()}.  [default: pdf,json]"
    )
    force: bool = option(False, values.SWITCH, "", "Evaluate unchanged inputs too.")
    accept: tuple[str, ...] = option(
        (), values.SEVERAL, "NAME", "Make this input's present version the baseline of --max-drop. Repeatable."
    )
    max_age: float | None = option(
        None, _DURATION, "TIME", "An input older than this, such as 26h or 7d, is a failure."
    )
    jobs: int | None = option(
        None, values.COUNT, "N", "Local processes.  [default: one for each core that may be used]"
    )
    scheduler: str | None = option(None, values.TEXT, "ADDRESS", "Run on the Dask cluster at this address.")
