"""Words and numbers in the reader's language.

A language is a folder of TOML files, merged into one table of dotted keys. An entry is a `str.format` template whose
format specs say what a parameter is: `{n:count}`, `{x:percent}`, `{x:decimal}`, `{x:number}`, `{p:p}`,
`{name:class}`, `{key:metric}`, `{n:plural:row|rows}`, or none for plain text. A list is formatted item by item.
Everything returned is plain text: escaping is the writer's job.
"""

import math
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import groupby, islice
from string import Formatter
from typing import Any

from evalreport.analysis.catalog import METRICS
from evalreport.core.findings import Finding
from evalreport.core.resources import TEMPLATES
from evalreport.results.metric import Metric

UNDEFINED = "–"

_PERCENT_PLACES = 1
_DECIMAL_PLACES = 4
_RATIO_PLACES = 2
_SMALLEST_P = 0.001
_THOUSANDS_FROM = 1000
_MILLIONS_FROM = 9_999_500  # below it, thousands take no more than four digits
# Added before rounding, so that a half goes up whatever its binary form.
_NUDGE = 1e-11
_WITH_LABELS = "with_labels."
_FILES_NAMED = 2  # in a list of rows, since the names of parts can be long
_CITED = ".cited"  # the ending of a source's key

_digits: ContextVar[int | None] = ContextVar("digits", default=None)


@contextmanager
def showing_digits(digits: int | None) -> Iterator[None]:
    """Within this, fractions have that many decimal places and percentages two fewer. None is the usual style."""
    token = _digits.set(digits)
    try:
        yield
    finally:
        _digits.reset(token)


def percent_places() -> int:
    """The decimal places of a percentage."""
    digits = _digits.get()
    if digits is None:
        return _PERCENT_PLACES
    return max(digits - 2, 0)


def decimal_places(key: str | None = None) -> int:
    """The decimal places of any other number, or of this metric."""
    is_ratio_of_rates = key is not None and METRICS[key].family == "counts" and METRICS[key].highest == math.inf
    return _digits.get() or (_RATIO_PLACES if is_ratio_of_rates else _DECIMAL_PLACES)


@cache
def locale(lang: str) -> dict[str, str]:
    """Every entry of a language, by its dotted key. Those of the files beside its folder are for all languages."""
    entries: dict[str, str] = {}
    locales = TEMPLATES / "locales"
    for file in [*sorted(locales.glob("*.toml")), *sorted((locales / lang).glob("*.toml"))]:
        table = tomllib.loads(file.read_text(encoding="utf-8"))
        entries.update(_flattened(table))
    return entries


@cache
def _for_labels(lang: str) -> dict[str, str]:
    """Where cases have several labels, an entry `with_labels.KEY` takes the place of `KEY`."""
    entries = locale(lang)
    own = {key.removeprefix(_WITH_LABELS): text for key, text in entries.items() if key.startswith(_WITH_LABELS)}
    return entries | own


def _flattened(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def is_percent(key: str) -> bool:
    """Whether a metric is shown as 92.4% rather than as 0.9241."""
    return METRICS[key].style == "percent"


def percent(value: float, sign: str = "%") -> str:
    """A fraction as a percentage. Only a true 0 or 100% is shown as one."""
    return _rounded(100 * value, percent_places(), whole=100) + sign


def decimal(value: float) -> str:
    """Only a true 0 or 1 is shown as one."""
    return _rounded(value, decimal_places(), whole=1)


def short_count(count: int) -> str:
    """A large count in whole thousands or millions, where there is no room for its digits: `125k`, `80M`."""
    if count >= _MILLIONS_FROM:
        return f"{count / 1_000_000:.0f}M"
    if count >= _THOUSANDS_FROM:
        return f"{count / 1000:.0f}k"
    return str(count)


def p_value(value: float) -> str:
    """`0.042`, or `<0.001`."""
    if value < _SMALLEST_P:
        return f"<{_SMALLEST_P}"
    return f"{value:.3f}"


def _rounded(value: float, places: int, whole: int) -> str:
    shown = round(value + _NUDGE, places)
    step = 10**-places
    if shown == whole and value < whole:
        return f">{whole - step:.{places}f}"
    if shown == 0 and value > 0:
        return f"<{step:.{places}f}"
    return f"{shown + 0.0:.{places}f}"  # adding 0 turns -0 into 0


def metric_value(key: str, value: float | None, sign: str = "%") -> str:
    """A value in its metric's style."""
    if value is None:
        return UNDEFINED
    if is_percent(key):
        return percent(value, sign)
    return _rounded(value, decimal_places(key), whole=1)


def signed_value(key: str, difference: float) -> str:
    """A difference with its sign. Rates differ in percentage points."""
    if is_percent(key):
        return f"{100 * difference:+.{percent_places()}f}"
    return f"{difference:+.{decimal_places(key)}f}"


def bound(key: str, value: float | None) -> str:
    """An end of an interval. Next to a limit it gains a digit, since `99.5–>99.9` is hard to read."""
    shown = metric_value(key, value, sign="")
    if value is None or not shown.startswith(("<", ">")):
        return shown
    if is_percent(key):
        finer = _rounded(100 * value, percent_places() + 1, whole=100)
    else:
        finer = _rounded(value, decimal_places(key) + 1, whole=1)
    return finer.lstrip("<>")


class Language(Formatter):
    """Called `say` wherever it is used: `say("verdict.right", right=90, total=100, wrong=10)`."""

    def __init__(self, lang: str = "en", rename: Mapping[str, str] | None = None, is_multi_label: bool = False) -> None:
        self.lang = lang
        self._entries = _for_labels(lang) if is_multi_label else locale(lang)
        self._rename = rename or {}

    def __call__(self, key: str, /, **params: Any) -> str:
        """The entry of that key, filled in."""
        return self.vformat(self._entries[key], (), params)

    def class_name(self, name: str) -> str:
        """What a class is shown as."""
        return self._rename.get(name, name)

    def sentences(self, parts: Iterable[str]) -> str:
        """Sentences as one text. Empty ones are left out."""
        return self._entries["format.sentence_separator"].join(filter(None, parts))

    def labelled(self, label: str, text: str) -> str:
        """`label: text`, or the one that is not empty."""
        return self._entries["format.label_separator"].join(filter(None, (label, text)))

    def with_detail(self, text: str, detail: str) -> str:
        """`text (detail)`, or the text alone."""
        if not detail:
            return text
        return self("format.with_detail", text=text, detail=detail)

    def rows(self, numbers: Sequence[int], files: Sequence[str] | None) -> tuple[list[str], int]:
        """Row numbers to list, as `2, 4 (part-1.csv)` where they have files. And how many rows that names."""
        if not files:
            return list(map(str, numbers)), len(numbers)
        items = []
        count = 0
        for file, run in islice(groupby(files), _FILES_NAMED):
            own = numbers[count : count + len(list(run))]
            items.append(self.with_detail(self("format.list", items=own), file))
            count += len(own)
        return items, count

    def interval(self, key: str, metric: Metric) -> str:
        """`79.9–95.3`, or nothing where there is no interval."""
        if metric.low is None:
            return ""
        form = "format.signed_interval" if metric.low < 0 else "format.interval"
        return self(form, low=bound(key, metric.low), high=bound(key, metric.high))

    def signed_interval(self, key: str, difference: Metric) -> str:
        """`-1.2 to +3.4`, or nothing where there is no interval."""
        if difference.low is None or difference.high is None:
            return ""
        low = signed_value(key, difference.low)
        high = signed_value(key, difference.high)
        return self("format.signed_interval", low=low, high=high)

    def finding(self, finding: Finding, part: str) -> str:
        """A finding's `title`, `evidence` or `advice`. A `variant` among its parameters may word it otherwise."""
        params = {"count": finding.count, "rows": finding.rows, **finding.params}
        key = f"finding.{finding.code}.{params.get('variant')}.{part}"
        if key not in self._entries:
            key = f"finding.{finding.code}.{part}"
        return self(key, **params)

    def sources_cited_in(self, text: str) -> list[str]:
        """The reference of each `source.KEY` whose `cited` words are in the text, in alphabetical order."""
        references = set()
        for key, words in self._entries.items():
            if key.startswith("source.") and key.endswith(_CITED) and words in text:
                references.add(self._entries[key.removesuffix(_CITED) + ".text"])
        return sorted(references)

    def format_field(self, value: Any, format_spec: str) -> str:
        """One parameter of an entry, by the format specs that the module's docstring lists."""
        if isinstance(value, list | tuple):
            items = [self.format_field(item, format_spec) for item in value]
            return self._entries["format.list_separator"].join(items)
        match format_spec.split(":"):
            case ["count"]:
                return f"{value:,}"
            case ["percent"]:
                return percent(value)
            case ["decimal"]:
                return decimal(value)
            case ["number"]:
                return f"{value:.6g}"
            case ["p"]:
                return p_value(value)
            case ["class"]:
                return self.class_name(value)
            case ["metric"]:
                return self(f"metric.{value}.name")
            case ["plural", forms]:
                singular, plural = forms.split("|")
                return singular if value == 1 else plural
        return format(value, format_spec)
