"""What a table's cell holds, and how it reads on a page.

Cells keep their numbers, so that a spreadsheet gets numbers and a page gets `cell_text` of them.
"""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from typing import Literal

from msgspec import Struct

from evalreport.report.language import UNDEFINED, Language, decimal, metric_value, p_value, percent, signed_value
from evalreport.results.metric import Metric

Tone = Literal["neutral", "good", "bad", "caution"]

_THRESHOLD_DIGITS = 6
# A saturated model's thresholds differ only far behind the decimal point.
_SATURATED_SCORE = 0.9999
_SATURATED_THRESHOLD_DIGITS = 12


class Text(Struct, frozen=True):
    """Words with a remark under them, or in a colour. Plain words need no more than a `str`."""

    text: str
    small: str = ""
    tone: Tone | None = None


class Count(Struct, frozen=True):
    """A number of cases."""

    value: int | None
    small: str = ""


class Number(Struct, frozen=True):
    """A number that is no metric's value."""

    value: float | None
    style: Literal["percent", "decimal", "p", "threshold", "row"]


class MetricCell(Struct, frozen=True):
    """A metric's value with its interval or, with `is_difference`, the gap between two such values."""

    key: str
    metric: Metric | None  # None where it does not apply
    is_difference: bool = False


class Link(Struct, frozen=True):
    """A name with its count of cases, which leads to a list of those cases."""

    label: str
    cases: int
    key: str  # in `CellLists`; empty where there is no list


class Links(Struct, frozen=True):
    """Several links, for a column that only a screen has."""

    links: Sequence[Link]
    small: str = ""


Cell = str | Text | Count | Number | MetricCell | Links


class CellText(Struct, frozen=True):
    """A cell as it is printed."""

    text: str
    small: str = ""  # set under the text: an interval, a remark, or why there is no value
    order: float | None = None  # what its column sorts by
    tone: Tone | None = None
    links: Sequence[Link] = ()


def cell_text(say: Language, cell: Cell) -> CellText:
    """The cell in the reader's language."""
    match cell:
        case str():
            return CellText(cell)
        case Text():
            return CellText(cell.text, cell.small, tone=cell.tone)
        case Count():
            text = UNDEFINED if cell.value is None else f"{cell.value:,}"
            return CellText(text, cell.small, cell.value)
        case Number():
            return CellText(_number_text(cell), order=cell.value)
        case MetricCell():
            return _estimate_text(say, cell)
        case Links():
            return CellText("", cell.small, links=cell.links)


def inline_text(say: Language, cell: Cell) -> str:
    """The cell on one line, for a sentence or a figure: `90.0% (79.9–95.3)`."""
    printed = cell_text(say, cell)
    return say.with_detail(printed.text, printed.small)


def _estimate_text(say: Language, cell: MetricCell) -> CellText:
    metric = cell.metric
    if metric is None:
        return CellText(UNDEFINED)
    if metric.value is None:
        return CellText(UNDEFINED, say(f"reason.{metric.reason}"))
    if cell.is_difference:
        return CellText(signed_value(cell.key, metric.value), say.signed_interval(cell.key, metric), metric.value)
    return CellText(metric_value(cell.key, metric.value), say.interval(cell.key, metric), metric.value)


def _number_text(cell: Number) -> str:
    if cell.value is None:
        return UNDEFINED
    match cell.style:
        case "percent":
            return percent(cell.value)
        case "decimal":
            return decimal(cell.value)
        case "p":
            return p_value(cell.value)
        case "threshold":
            return _threshold_text(cell.value)
        case "row":
            return str(cell.value)


def _threshold_text(threshold: float) -> str:
    """Rounded down, so that the number shown still catches the case that set it."""
    digits = _THRESHOLD_DIGITS
    if _SATURATED_SCORE < threshold < 1:
        digits = _SATURATED_THRESHOLD_DIGITS
    rounded = Context(digits, ROUND_FLOOR).plus(Decimal(repr(threshold)))
    return f"{float(rounded):.{digits}g}"
