"""What a column of labels holds, and whether two such columns say the same."""

from collections.abc import Collection, Sequence

import numpy as np

from evalreport.schema.questions import which_column
from evalreport.sources.column import Coded, Column
from evalreport.sources.table import Table
from evalreport.words import labels
from evalreport.words.headers import VALUES

FITTING_SHARE = 0.8  # of the rows have labels that the partner has; the rest may be rare classes or typing errors


def loose_labels(column: Column) -> set[str]:
    return set(map(labels.loose, column.sample_labels))


def share_among(column: Column, known: Collection[str]) -> float:
    """The share of the sample's filled cells whose labels, in their loose form, are known."""
    coded = column.sample.coded()
    filled = coded.where(bool(text.strip()) for text in coded.texts)
    among = coded.where(labels.loose(text) in known for text in coded.texts)
    return int((among & filled).sum()) / max(int(filled.sum()), 1)


def holds_names(column: Column) -> bool:
    """Whether its labels are words that a feature would not share by chance, as it would numbers or yes and no."""
    return column.kind == "text" and bool(column.sample_labels - VALUES["positive"] - VALUES["negative"])


def holds_fractions(column: Column) -> bool:
    """Whether it is a column of numbers with a fraction in any row. A sure model's scores are mostly 0 and 1."""
    if column.kind != "whole":
        return column.kind == "fraction"
    if column.is_integer or not column.sample_labels <= {"0", "1"}:
        return False
    numbers = column.numbers()
    return len(np.unique(numbers[(numbers > 0) & (numbers < 1)])) > 1  # one alone could be a damaged cell


def are_alike(column: Column, truth: Column) -> bool:
    """Whether most of the column's labels are the truth's."""
    return share_among(column, loose_labels(truth)) > 0.5


def share_labels(first: Column, second: Column) -> bool:
    """Whether their samples have any label in common."""
    return not first.sample_labels.isdisjoint(second.sample_labels)


def one_reading(candidates: Sequence[Column], partners: Sequence[Column] = ()) -> Column | None:
    """Candidates that say the same in other words are one reading. The best shares its labels with its partner.

    There is none where the candidates differ.
    """
    shared = {name for partner in partners for name in partner.sample_labels}
    coded_alike = [column for column in candidates if column.sample_labels == shared]
    if len(coded_alike) == 1 and all(same_partition(coded_alike[0], other) for other in candidates):
        return coded_alike[0]  # 0 and 1 beside 1 and 2
    if any(not same_labelling(candidates[0], other) for other in candidates[1:]):
        return None

    def fit(column: Column) -> tuple[bool, bool]:
        return not shared.isdisjoint(column.sample_labels), column.kind == "text"

    return max(candidates, key=fit, default=None)


def the_one(table: Table, candidates: Sequence[Column], flag: str) -> Column | None:
    """The one reading among the candidates, if there are any. Raises an InputError where they differ."""
    column = one_reading(candidates)
    if candidates and column is None:
        raise table.error(which_column(flag, [candidate.name for candidate in candidates]))
    return column


def same_labelling(first: Column, second: Column) -> bool:
    """Whether, in every row, they hold equal labels, or names beside their codes."""
    one, other = _folded(first), _folded(second)
    if not np.array_equal(one.codes, other.codes):
        return False
    is_recoded = set(one.texts) & set(other.texts) <= {""}
    return one.texts == other.texts or is_recoded


def same_partition(first: Column, second: Column) -> bool:
    """Whether each label of one always goes with the same label of the other."""
    return first is second or np.array_equal(_folded(first).codes, _folded(second).codes)


def _folded(column: Column) -> Coded:
    coded = column.coded()
    return coded.merged(map(labels.folded, coded.texts))
