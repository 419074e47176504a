"""Cells that list a case's labels: `a, b`, `['a', 'b']` or a JSON array."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from evalreport.sources.column import Column
from evalreport.sources.limits import MOST_CLASSES
from evalreport.sources.vectors import CLOSING_BRACKETS
from evalreport.words import labels

SPACE = " "
NO_TAGS = "n/a"
NO_FINDING = ("no finding", "no findings")  # as a tag that has no scores, it stands for no label
# The less a mark is used within names, the earlier it comes.
_SEPARATORS = ("|", ";", "；", "、", ",", "，")
_BRACKETED = re.compile(
    r"\[(.*)\]|\((.*)\)|\{(.*)\}|(?:array|tensor)\(\[(.*)\](?:, *\w+=.*)?\)|frozenset\(\{(.*)\}\)|(?:frozen)?set\(()\)",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_NUMBERS = re.compile(r"\d+(?: \d+)+")
_NUMBERS_WITH_COMMAS = re.compile(r"\d+(?:, ?\d+){2,}")
_FEWEST_COMBINATIONS = 2  # one cell such as `red wine`, beside `red` and `wine`, may well be a class
_COMBINATIONS_FOR_A_PART = 1.5  # names of classes seldom outnumber the words that they are made of by this much


def is_bracketed(text: str) -> bool:
    """Whether the cell is written as a list."""
    return _BRACKETED.fullmatch(text.strip()) is not None


def tags_in(text: str, separator: str | None) -> list[str]:
    """The labels in one cell. A word for no value, such as `None`, stands for no label."""
    text = text.strip()
    if match := _BRACKETED.fullmatch(text):
        text = match[match.lastindex or 0]
        if quoted := _QUOTED.findall(text):
            return [tag for tag in map(_unquoted, quoted) if tag]
        separator = "," if "," in text else separator
        if separator not in (",", SPACE) and _NUMBERS.fullmatch(" ".join(text.split())):
            separator = SPACE  # as NumPy prints them
    elif labels.may_be_missing(text):
        return []
    if separator is None:
        parts = [text]
    elif separator == SPACE:
        parts = text.split()
    else:
        parts = text.split(separator)
    return list(filter(None, map(str.strip, parts)))


def _unquoted(literal: str) -> str:
    text = literal[1:-1]
    if "\\" in text:
        with suppress(SyntaxError, ValueError):
            # JSON writes a character beyond the basic plane as two halves.
            text = ast.literal_eval(literal).encode("utf-16", "surrogatepass").decode("utf-16")
    return text.strip()


def separator_of(texts: Sequence[str]) -> str | None:
    """The mark that parts the tags of cells without brackets, if any has one."""
    joined = "".join(texts)
    if any(bracket in joined for bracket in CLOSING_BRACKETS):
        joined = "".join(text for text in texts if not is_bracketed(text))
    return next((mark for mark in _SEPARATORS if mark in joined), None)


def may_hold_tags(column: Column) -> bool:
    """Fractions are no tags, unless they have a decimal comma: `1,2`."""
    if column.is_bulky or not column.is_text:
        return False
    return column.kind != "fraction" or column.sample.contains(b",")


def holds_tags(column: Column) -> bool:
    """Whether some cells surely list several labels."""
    if not may_hold_tags(column):
        return False
    if column.kind == "fraction":
        return any(map(_NUMBERS_WITH_COMMAS.fullmatch, column.sample.strings()))
    texts = column.coded().texts
    # More cells than there can be classes are evidence enough, and tags often make a new cell in every row.
    if len(texts) > MOST_CLASSES and _list_tags(texts[:MOST_CLASSES]):
        return True
    return _list_tags(texts)


def _list_tags(texts: Sequence[str]) -> bool:
    if any(len(tags_in(text, None)) != 1 for text in texts if is_bracketed(text)):
        return True
    if any(_NUMBERS.fullmatch(text) for text in texts):
        return True
    separator = separator_of(texts)
    return separator is not None and _are_combinations(texts, separator, fewest=1)


def holds_batches(column: Column) -> bool:
    """Whether most of its lists have a label twice, as a batch's do and one case's tags would not."""
    lists = [tags_in(text, None) for text in column.sample.strings() if is_bracketed(text)]
    return 2 * sum(len(set(items)) < len(items) for items in lists) > len(column.sample.cells)


def may_hold_spaced_tags(column: Column) -> bool:
    """Whether the cells seem to be tags parted by spaces. Names of classes can look the same."""
    if column.kind != "text" or not column.contains(SPACE.encode()):
        return False
    return _are_combinations(column.coded().texts, SPACE, _FEWEST_COMBINATIONS)


def _are_combinations(texts: Sequence[str], separator: str, fewest: int) -> bool:
    """Whether cells are made of labels that others hold alone, or few parts make many cells of several lengths."""
    cells = {frozenset(tags_in(text.casefold(), separator)) for text in texts if not labels.is_fraction(text)}
    singles = {part for cell in cells if len(cell) == 1 for part in cell}
    several = [cell for cell in cells if len(cell) > 1]
    of_singles = sum(cell <= singles for cell in several)
    if of_singles >= fewest and (separator != SPACE or 2 * of_singles > len(several)):
        return True
    if len({len(cell) for cell in cells if cell}) < 2:
        return False
    uses = Counter(part for cell in cells for part in cell)
    if separator == SPACE:
        return len(several) > _COMBINATIONS_FOR_A_PART * len(uses)
    recurring = sum(count for count in uses.values() if count > 1)
    return len(several) >= _FEWEST_COMBINATIONS and 2 * recurring > uses.total()
