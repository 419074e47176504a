"""From the text of `--require` and `--max-drop` to rules."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from evalreport.analysis.catalog import METRICS, OVER_PRESENT_CLASSES, PER_CLASS, nearest_metric
from evalreport.core.errors import UsageError
from evalreport.core.options import GateOptions, Options
from evalreport.results.gates import COUNTS, ROWS, SUPPORT, Gate, Terms
from evalreport.results.metric import Metric
from evalreport.results.result import Result

EVERY_CLASS = "*"
PLACES = 12  # values are compared to this many places, so that 0.9 - 0.1 reaches 0.8

# An average over the classes with cases is stored only where it can differ from the plain one.
_PLAIN_MACRO = {over_present: plain for plain, over_present in OVER_PRESENT_CLASSES.items()}

_DROP_SIGN = ":"
_TARGET = r"\s*(?P<key>\w+)\s*(?:\[(?P<of_class>.+)\])?(?:\.(?P<bound>value|low|high))?\s*"
_NUMBER = r"\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<percent>%?)\s*"
_COLUMN = r"(?:(?<=\s)in\s+(?P<column>\S.*?)\s*)?"


@dataclass(frozen=True)
class Rule:
    """One `--require` or `--max-drop`."""

    text: str  # as typed
    key: str
    of_class: str | None
    bound: str  # value, low or high
    sign: str
    number: float  # the limit, or the margin of a drop
    column: str | None = None  # as --by would name it

    @property
    def is_drop(self) -> bool:
        """Whether it is a `--max-drop`."""
        return self.sign == _DROP_SIGN

    @property
    def is_floor(self) -> bool:
        """Whether it asks for at least its limit."""
        return self.sign.startswith(">")

    @property
    def terms(self) -> Terms:
        """What a gate stores of it."""
        return Terms(self.sign, self.number, self.bound, self.of_class == EVERY_CLASS, self.column)

    def class_names(self, result: Result) -> list[str | None]:
        """The classes that it judges. None stands for the whole result, and an unknown class stays as typed."""
        if self.of_class is None:
            return [None]
        if self.of_class == EVERY_CLASS:
            return list(result.classes)
        return [result.class_called(self.of_class) or self.of_class]

    def metrics(self, result: Result) -> dict[str | None, Metric]:
        """What the rule judges, by class. A metric of the whole result is under None."""
        return {name: metric_of(result, self.key, name) for name in self.class_names(result)}


def metric_of(result: Result, key: str, of_class: str | None) -> Metric:
    """A metric or a count of a result or of one of its classes, or the reason why it has none."""
    missing = Metric(None, reason="not-applicable")
    if key == ROWS:
        return Metric(result.input.rows)
    if of_class is None:
        return result.metrics.get(key) or result.metrics.get(_PLAIN_MACRO.get(key, key), missing)
    if of_class not in result.per_class:
        return Metric(None, reason="unknown-class")
    if key == SUPPORT:
        return Metric(result.per_class[of_class].support)
    return getattr(result.per_class[of_class], key) or missing


@dataclass(frozen=True)
class _Syntax:
    flag: str
    pattern: re.Pattern[str]
    example: str


_REQUIRE = _Syntax(
    "--require",
    re.compile(_TARGET + r"(?P<sign>>=|<=|>|<)" + _NUMBER + _COLUMN),
    "accuracy>=0.9, recall[cat].low>=0.8 or recall>=0.7 in site, in quotes",
)
_MAX_DROP = _Syntax("--max-drop", re.compile(_TARGET + f"(?P<sign>{_DROP_SIGN})" + _NUMBER + _COLUMN), "accuracy:0.02")


def rules(options: GateOptions) -> list[Rule]:
    """Every rule among the options. Raises a UsageError for one that no result could be held to."""
    requirements = [_parsed(text, _REQUIRE) for text in options.require]
    drops = [_parsed(text, _MAX_DROP) for text in options.max_drop]
    return requirements + drops


def rule_of(gate: Gate) -> Rule:
    """The rule behind a stored outcome."""
    if gate.kind == "max-drop":
        return _parsed(gate.require, _MAX_DROP)
    return _parsed(gate.require, _REQUIRE)


def with_required_slices(options: Options) -> Options:
    """The options with a `--by` for each column that a requirement must hold in."""
    by = list(options.by)
    for rule in rules(options):
        if rule.column is not None and column_among(rule.column, by) is None:
            by.append(rule.column)
    return replace(options, by=tuple(by))


def column_among(column: str, names: Collection[str]) -> str | None:
    """The name that stands for that column, whatever its letter case and its cuts: `age` for `Age:50,65`."""
    if column in names:
        return column
    for name in names:
        if _uncut(name) == _uncut(column):
            return name
    return None


def _uncut(column: str) -> str:
    return re.sub(r":[-+\d.,\s]+$", "", column).strip().casefold()


def _parsed(text: str, syntax: _Syntax) -> Rule:
    match = syntax.pattern.fullmatch(text)
    if match is None:
        raise UsageError(f"{syntax.flag} {text!r}: write it like {syntax.example}.")
    number = float(match["number"])
    if match["percent"]:
        number /= 100
    of_class = match["of_class"]
    if of_class is not None:
        of_class = of_class.strip()
    rule = Rule(text, match["key"], of_class, match["bound"] or "value", match["sign"], number, match["column"])
    fault = _fault_of(rule)
    if fault is not None:
        raise UsageError(f"{syntax.flag} {text!r}: {fault}")
    return rule


def _fault_of(rule: Rule) -> str | None:
    key = rule.key
    if rule.is_drop and rule.column is not None:
        return "a drop is measured over all cases. Only --require can hold in each slice."
    if key in COUNTS:
        return _fault_of_count(rule)
    if rule.of_class is not None and key not in PER_CLASS:
        return f"there is no per-class metric {key}.{nearest_metric(key, [*PER_CLASS, SUPPORT])}"
    if key not in METRICS:
        return f"there is no metric {key}.{nearest_metric(key, [*METRICS, *COUNTS])}"
    spec = METRICS[key]
    if rule.bound != "value" and not spec.has_interval:
        return f"{key} has no interval."
    lowest = spec.lowest
    if rule.is_drop:
        if spec.better is None:
            return f"{key} is neither better high nor better low. Use two --require instead."
        lowest = 0
    if not lowest <= rule.number <= spec.highest:
        return f"{rule.number:g} is outside {lowest:g} to {spec.highest:g}. Write a percentage with its % sign."
    return None


def _fault_of_count(rule: Rule) -> str | None:
    if rule.is_drop:
        return f"{rule.key} counts cases. Give it a limit with --require."
    if rule.bound != "value":
        return f"{rule.key} is a count, and has no interval."
    if rule.key == ROWS and rule.of_class is not None:
        return f"the cases of one class are {SUPPORT}[{rule.of_class}]."
    if rule.key == SUPPORT and rule.of_class is None:
        return f"{SUPPORT} counts the cases of a class: write {SUPPORT}[*] or {SUPPORT}[cat]. All cases are {ROWS}."
    if rule.number < 0 or not rule.number.is_integer():
        return f"{rule.key} counts cases, so its limit is a whole number."
    return None
