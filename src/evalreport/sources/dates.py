"""Cells to days, as spreadsheets and pipelines write dates. A time of day and its zone are passed over."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date, datetime

import numpy as np
import pyarrow.compute as pc
lazy from dateutil import parser

from evalreport.core.arrays import Floats
from evalreport.core.errors import InputError, Message, message, public
from evalreport.sources.column import Column
from evalreport.sources.table import Table
from evalreport.words import labels

_EPOCH = date(1970, 1, 1)
_YEARS = range(1900, 2200)
_FIRST_YEAR_OF_LAST_CENTURY = 69  # of two digits, as POSIX has it
_SPREADSHEET_EPOCH = (date(1899, 12, 30) - _EPOCH).days
_SPREADSHEET_DAYS = (20_000, 80_000)  # 1954 to 2119
_UNIX_SECONDS = (1e8, 1e10)  # 1973 to 2286
_SECONDS_IN_A_DAY = 86_400

_TIME_OF_DAY = (
    r"(?i)[T\s_:,]\s*(?:上午|下午)?\s*\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[AP]M)?"
    r"\s*(?:Z|UTC|[A-Z]{1,3}T)?\s*(?:[-+]\d\d:?(?:\d\d)?)?(?:\[.*\])?"  # its zone
)
_YEAR_FIRST = re.compile(
    r"(\d{4}) ?[-/._年년] ?(\d{1,2})"
    r"(?: ?[-/._月월] ?(\d{1,2})[日号일.]?(?:[T_ ][-\d.]+Z?)?|[月월])?"  # the day, and a time as in a file's name
)
_DIGITS_ONLY = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[T_ -]?\d{4}(?:\d\d)?Z?)?")
_THREE_NUMBERS = re.compile(r"(\d{1,2})\s*[-/.]\s*(\d{1,2})\s*[-/.]\s*(\d{4}|\d\d)")
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/.](\d{4})")
_WEEK = re.compile(r"(?i)(\d{4})-?W(\d\d)(?:-?(\d))?")
_QUARTER = re.compile(r"(?i)(\d{4})[- ]?Q([1-4])")
_MONTH_NAME = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_DAY_WORD_YEAR = re.compile(r"(?:\D*\d\d?)?\D*[^\W\d]{3}\D*(?:\d\d|\d{4})\D*")
_LONGEST_DATE = 50  # characters
_ORDERS = ("dmy", "mdy", "ymd")


class _UnclearOrder(Exception):
    """Several orders of day, month and year would fit every cell."""

    def __init__(self, text: str, orders: list[str]) -> None:
        self.text = text
        self.orders = orders


def days_in(table: Table, column: Column, order: str | None) -> Floats:
    """Each cell's day since 1970, or NaN where it is blank. Anything else is refused."""
    dates = _without_times(column)
    try:
        days = _days(dates, order)
    except _UnclearOrder as doubt:
        flags = public(" or ".join(f"--date-order {order}" for order in doubt.orders))
        cause = message(
            "and no date in its column shows which number is the day and which the month.\n"
            "Say which comes first: {flags}.",
            flags=flags,
        )
        raise _refusal(table, column, dates.strings().index(doubt.text), cause) from None
    in_order = f" in the order {order}" if order else ""
    advice = "Write it as 2026-11-02, or leave it blank."
    unread = np.flatnonzero(np.isnan(days))
    if len(unread) and any(map(_has_month_name, dates.subset(unread).sample.strings())):
        advice = "Months are read by their English names only. Write it as 2026-11-02, or save it as a date in .xlsx."
    refuse_unread(table, column, days, f"which is no date{in_order}.\n{advice}")
    return days


def _has_month_name(text: str) -> bool:
    """Whether it is like `5 janv. 2026`, in any language."""
    return len(text) <= _LONGEST_DATE and bool(_DAY_WORD_YEAR.fullmatch(text))


def days_or_blanks(column: Column, order: str | None) -> Floats:
    """The same, with NaN for whatever is not surely a date."""
    try:
        return _days(_without_times(column), order)
    except _UnclearOrder:
        return np.full(len(column.cells), np.nan)


def day_of(text: str) -> float | None:
    """The day that an option's value names, which is written as `2026-11-02`."""
    parts = re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)", text.strip())
    if parts is None:
        return None
    return _day(int(parts[1]), int(parts[2]), int(parts[3]))


def refuse_unread(table: Table, column: Column, values: Floats, cause: str) -> None:
    """Raises for the first row that has no value, although its cell is neither blank nor a mark for a missing one."""
    rows = np.flatnonzero(np.isnan(values))
    if not len(rows):
        return
    coded = column.subset(rows).coded()
    is_filled = coded.where(not _is_missing(text) for text in coded.texts)
    if is_filled.any():
        raise _refusal(table, column, int(rows[is_filled.argmax()]), public(cause))


def _refusal(table: Table, column: Column, row: int, cause: Message) -> InputError:
    place = table.place(column, row)
    return table.error(message("{place} holds {cell!r}, {cause}", place=place, cell=column.text_at(row), cause=cause))


def _is_missing(text: str) -> bool:
    """Whether a cell of numbers or dates stands for none."""
    label = labels.key(text)
    return label in ("", "NaT") or labels.may_be_missing(label) or labels.is_error(label)


def _without_times(column: Column) -> Column:
    """What is left has few different cells, each of which is then read once."""
    if not column.is_text:
        return column
    cells = pc.utf8_trim_whitespace(column.cells)
    first_ten = Column(column.name, pc.utf8_slice_codeunits(cells, 0, len("2026-11-02")))
    is_iso = pc.all(pc.match_substring_regex(column.sample.cells, r"^\d{4}-\d\d-\d\d")).as_py()
    if is_iso and all(re.fullmatch(r"(\d{4}-\d\d-\d\d)?", text) for text in first_ten.coded().texts):
        return first_ten
    return Column(column.name, pc.utf8_trim(pc.replace_substring_regex(cells, _TIME_OF_DAY, " "), " ,"))


def _days(column: Column, order: str | None) -> Floats:
    days = np.full(len(column.cells), np.nan)
    if column.kind in ("whole", "fraction"):
        days = _days_of_numbers(column.numbers())
    rows = np.flatnonzero(np.isnan(days))
    if not len(rows):
        return days
    if len(rows) < len(days):
        column = column.subset(rows)
    coded = column.coded()
    days[rows] = np.array(_days_of_texts(coded.texts, order), np.float64)[coded.codes]
    return days


def _days_of_texts(texts: list[str], order: str | None) -> list[float | None]:
    plain = {text: " ".join(unicodedata.normalize("NFKC", text).split()) for text in texts}
    triples = {}
    for text in texts:
        if parts := _THREE_NUMBERS.fullmatch(plain[text]):
            triples[text] = parts.groups()
    order = order or _order_of(triples)
    days = []
    for text in texts:
        if text in triples:
            days.append(_day_in_order(triples[text], order))
        else:
            days.append(_day_of_text(plain[text]))
    return days


def _days_of_numbers(numbers: Floats) -> Floats:
    """A spreadsheet's serial days, or Unix time in seconds down to nanoseconds. Their ranges do not overlap."""
    days = np.full(len(numbers), np.nan)
    is_serial = (numbers >= _SPREADSHEET_DAYS[0]) & (numbers < _SPREADSHEET_DAYS[1])
    days[is_serial] = np.floor(numbers[is_serial]) + _SPREADSHEET_EPOCH
    for per_second in (1, 1e3, 1e6, 1e9):
        seconds = numbers / per_second
        is_unix = (seconds >= _UNIX_SECONDS[0]) & (seconds < _UNIX_SECONDS[1])
        days[is_unix] = seconds[is_unix] // _SECONDS_IN_A_DAY
    return days


def _order_of(triples: dict[str, tuple[str, ...]]) -> str:
    """The order that fits the most cells. Where the year could be at either end, it is the end that varies less."""
    readings = {order: [_day_in_order(parts, order) for parts in triples.values()] for order in _ORDERS}
    fewest_misfits = min(days.count(None) for days in readings.values())
    fitting = [order for order in _ORDERS if readings[order].count(None) == fewest_misfits]
    if fewest_misfits or not triples:
        return fitting[0]  # a cell that does not fit is then refused
    years = {order: len({parts[order.index("y")] for parts in triples.values()}) for order in fitting}
    fitting = [order for order in fitting if years[order] == min(years.values())]
    for text, *days in zip(triples, *(readings[order] for order in fitting), strict=True):
        if len(set(days)) > 1:
            raise _UnclearOrder(text, fitting)
    return fitting[0]


def _day_in_order(parts: Iterable[str], order: str) -> float | None:
    numbers = dict(zip(order, map(int, parts), strict=True))
    year = numbers["y"]
    if year < _FIRST_YEAR_OF_LAST_CENTURY:
        year += 2000
    elif year < 100:
        year += 1900
    return _day(year, numbers["m"], numbers["d"])


def _day_of_text(text: str) -> float | None:
    """A week, month, quarter or year stands for its first day."""
    if parts := _DIGITS_ONLY.fullmatch(text) or _YEAR_FIRST.fullmatch(text):
        return _day(int(parts[1]), int(parts[2]), int(parts[3] or 1))
    if parts := _MONTH_AND_YEAR.fullmatch(text):
        return _day(int(parts[2]), int(parts[1]), 1)
    if parts := _QUARTER.fullmatch(text):
        return _day(int(parts[1]), 3 * int(parts[2]) - 2, 1)
    if parts := _WEEK.fullmatch(text):
        return _day_of_week(int(parts[1]), int(parts[2]), int(parts[3] or 1))
    if _MONTH_NAME.search(text):
        return _day_of_words(text)
    return _day_of_digits(text)


def _day_of_digits(text: str) -> float | None:
    if not re.fullmatch(r"[0-9]+(\.[0-9]+)?", text):
        return None
    if text.isdecimal() and len(text) in (len("2026"), len("202611")):
        return _day(int(text[:4]), int(text[4:] or 1), 1)
    day = float(_days_of_numbers(np.array([float(text)]))[0])
    if np.isnan(day):
        return None
    return day


def _day_of_week(year: int, week: int, weekday: int) -> float | None:
    try:
        day = date.fromisocalendar(year, week, weekday)
    except ValueError:
        return None
    return _day(day.year, day.month, day.day)


def _day_of_words(text: str) -> float | None:
    """`5 Jan 2026` and its like. The parser fills in what is lacking, which shows as two defaults give two years."""
    try:
        first, second = (parser.parse(text, default=datetime(year, 1, 1), ignoretz=True) for year in (2000, 2004))
    except ValueError, OverflowError:
        return None
    if first != second:
        return None
    return _day(first.year, first.month, first.day)


def _day(year: int, month: int, day: int) -> float | None:
    if year not in _YEARS:
        return None
    try:
        return (date(year, month, day) - _EPOCH).days
    except ValueError, OverflowError:
        return None
