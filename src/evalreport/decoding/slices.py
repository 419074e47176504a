"""The slices of --by."""

import re
from collections.abc import Collection, Sequence
from functools import reduce
from itertools import pairwise

import numpy as np

from evalreport.core.arrays import Floats, Ints, renumbered
from evalreport.core.cases import Categories
from evalreport.core.context import SliceColumn
from evalreport.core.errors import InputError, message, public
from evalreport.decoding.slice_order import in_order
from evalreport.sources.column import Column
from evalreport.sources.limits import MOST_SLICES
from evalreport.sources.quantities import beside_limits
from evalreport.sources.table import Table

BLANK = "(blank)"
_FEWEST_DIGITS = 4  # in the ends of a range
_ALL_DIGITS = 17  # tell any two floats apart


def slices(table: Table, slicing: Sequence[SliceColumn], date_order: str | None) -> tuple[str, Categories]:
    """The name of one --by, and each case's slice."""
    title = "+".join(table.columns[part.place].name for part in slicing)
    crossed = reduce(_crossed, (_of_one_column(table, part, date_order) for part in slicing))
    if len(crossed.names) > MOST_SLICES:
        raise _too_many(table, title, len(crossed.names))
    return title, crossed


def _of_one_column(table: Table, part: SliceColumn, date_order: str | None) -> Categories:
    column = table.columns[part.place]
    if part.cuts:
        return _between_cuts(*beside_limits(table, column, part.cuts, "--by", date_order), part.cuts)
    if part.is_measure:
        return _quartiles(column.numbers())
    return named_slices(table, column, date_order)


def named_slices(table: Table, column: Column, date_order: str | None = None) -> Categories:
    """A slice for each value, in the order that a reader expects, and the blanks last."""
    if column.distinct > MOST_SLICES:
        raise _too_many(table, column.name, column.distinct)
    coded = column.coded().spelled_alike()
    texts = in_order([text for text in coded.texts if text], date_order)
    names = list(texts)
    if "" in coded.texts:
        # A cell that says "(blank)" is not one.
        names = [f'"{text}"' if text == BLANK else text for text in texts] + [BLANK]
        texts.append("")
    return Categories(coded.places_in(texts), tuple(names))


def _too_many(table: Table, title: str, count: int) -> InputError:
    return table.error(
        message(
            "--by {title} would give {count:,} slices, and the limit is {limit:,}.\n"
            "For patients or videos, use --group. For dates, use --time.",
            title=public(title),
            count=count,
            limit=MOST_SLICES,
        )
    )


def _crossed(first: Categories, second: Categories) -> Categories:
    width = len(second.names)
    pairs = first.codes.astype(np.int64) * width + second.codes
    names: dict[str, None] = {}
    for pair in np.flatnonzero(np.bincount(pairs)).tolist():
        one, other = first.names[pair // width], second.names[pair % width]
        name = f"{one}+{other}"
        if name in names:  # `a+` with `b`, and `a` with `+b`
            name = f"({one})+({other})"
        names[name] = None
    return Categories(renumbered(pairs), tuple(names))


def _between_cuts(values: Floats, limits: Floats, texts: Sequence[str]) -> Categories:
    """Each cut starts a slice."""
    cuts, places = np.unique(limits, return_index=True)
    ends = [texts[place] for place in places.tolist()]
    # A hyphen between dates or negative numbers could not be read.
    joint = " to " if any(re.search("[-/]", end) for end in ends) else "-"
    names = [f"<{ends[0]}", *(f"{low}{joint}{high}" for low, high in pairwise(ends)), f">={ends[-1]}", BLANK]
    codes = np.where(np.isnan(values), len(names) - 1, cuts.searchsorted(values, side="right"))
    return _occurring(codes, names)


def _occurring(codes: Ints, names: Sequence[str]) -> Categories:
    occurring = np.flatnonzero(np.bincount(codes)).tolist()
    return Categories(renumbered(codes), tuple(names[code] for code in occurring))


def _quartiles(numbers: Floats) -> Categories:
    """Up to four slices of a quantity, each named for its lowest and highest value, and the blanks last."""
    is_known = np.isfinite(numbers)
    cuts = np.unique(np.quantile(numbers[is_known], [0.25, 0.5, 0.75], method="inverted_cdf"))
    codes = renumbered(np.where(is_known, cuts.searchsorted(numbers), len(cuts) + 1))
    ranges = []
    for code in range(codes[is_known].max() + 1):
        members = numbers[codes == code]
        ranges.append((members.min(), members.max()))
    digits = _digits_that_part({end for ends in ranges for end in ends})
    return _occurring(codes, [*(_range_name(low, high, digits) for low, high in ranges), BLANK])


def _digits_that_part(ends: Collection[float]) -> int:
    """Enough significant digits that no two ends look alike."""
    for digits in range(_FEWEST_DIGITS, _ALL_DIGITS):
        if len({f"{end:.{digits}g}" for end in ends}) == len(ends):
            return digits
    return _ALL_DIGITS


def _range_name(low: float, high: float, digits: int) -> str:
    if low == high:
        return _shown(low, digits)
    return f"{_shown(low, digits)} – {_shown(high, digits)}"


def _shown(number: float, digits: int) -> str:
    is_short_in_full = 1e-4 < abs(number) < 1e12
    if is_short_in_full:
        return np.format_float_positional(number, digits, fractional=False, trim="-")
    return f"{number:.{digits}g}"
