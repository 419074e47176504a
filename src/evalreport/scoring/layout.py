"""Predictions in the reference layout: IMAGE, y_real, y_predict, a column for each class, then those carried along."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from evalreport.core.arrays import Bools, Floats
from evalreport.core.options.values import Pairs, comma_list
from evalreport.schema.classes import ClassList
from evalreport.scoring.class_order import UNLABELLED
from evalreport.scoring.inference import Scoring
from evalreport.words import labels

_DIGITS_IN_A_WORKBOOK = 16  # as XlsxWriter writes a number


def reference_table(scoring: Scoring, suffix: str) -> pa.Table:
    """The table with the very values that a file with that suffix will hold, so that both give the same report."""
    probabilities = scoring.probabilities
    if suffix == ".xlsx":
        probabilities = _as_in_a_workbook(probabilities)
    is_unread = np.isnan(probabilities[0])
    scores = [pa.array(of_class, mask=is_unread) for of_class in probabilities]

    columns = {"IMAGE": pa.array(scoring.roster.ids, pa.string())}
    if scoring.label_truths:
        columns |= _label_columns(scoring, scores)
    else:
        columns |= _class_columns(scoring, scores, is_unread)
    for column in scoring.roster.carried:
        if column.name:
            columns.setdefault(column.name, column.cells)
    return pa.table(columns)


def _class_columns(scoring: Scoring, scores: Sequence[pa.Array], is_unread: Bools) -> dict[str, pa.Array]:
    names, truth = scoring.order.names, scoring.order.truth
    numbers = np.array(_class_numbers(names))
    predicted = scoring.probabilities.argmax(axis=0)
    columns = {
        "y_real": pa.array(numbers[truth], mask=truth == UNLABELLED),
        "y_predict": pa.array(numbers[predicted], mask=is_unread),
    }
    columns.update(zip(_headers(names), scores, strict=True))
    return columns


def _label_columns(scoring: Scoring, scores: Sequence[pa.Array]) -> dict[str, pa.Array]:
    """With several labels, `true_X` for each and then `prob_X` for each."""
    columns = {}
    for name, truth in zip(scoring.order.names, scoring.label_truths, strict=True):
        columns[f"true_{name}"] = truth.cells
    for name, of_label in zip(scoring.order.names, scores, strict=True):
        columns[f"prob_{name}"] = of_label
    return columns


def in_report_order(table: pa.Table, names: Sequence[str]) -> pa.Table:
    """A report on the written table sorts classes that are numbers, so this one does too."""
    if not _are_numbers(names):
        return table
    headers = table.column_names
    start = headers.index(names[0])
    headers[start : start + len(names)] = sorted(names, key=int)
    return table.select(headers)


def shown_names(names: Sequence[str], merges: Pairs) -> dict[str, str]:
    """What a report calls the class under each header: `cat` for `1cat`, unless another class is called `cat` too."""
    headers = ClassList(_headers(names))
    merged = {headers.find(member) for _, members in merges for member in comma_list(members)}
    remaining = [place for place in range(len(names)) if place not in merged]
    uses = Counter(names[place] for place in remaining)
    uses.update(name for name, _ in merges)
    shown = {}
    for place in remaining:
        header, name = headers.names[place], names[place]
        if header != name and uses[name] == 1:
            shown[header] = name
    return shown


def _are_numbers(names: Sequence[str]) -> bool:
    """Classes that are distinct numbers already stay those numbers."""
    return len(set(names)) == len(names) and all(labels.whole_number(name) is not None for name in names)


def _class_numbers(names: Sequence[str]) -> list[int]:
    if _are_numbers(names):
        return list(map(int, names))
    return list(range(len(names)))


def _headers(names: Sequence[str]) -> list[str]:
    if _are_numbers(names):
        return list(names)
    headers = []
    for number, name in enumerate(names):
        separator = "_" if name[:1].isdigit() else ""
        headers.append(f"{number}{separator}{name}")
    return headers


def _as_in_a_workbook(values: Floats) -> Floats:
    """A workbook loses the last digit, and a later report on it would differ in its own last digit."""
    rounded = (float(f"{value:.{_DIGITS_IN_A_WORKBOOK}g}") for value in values.flat)
    return np.fromiter(rounded, float, values.size).reshape(values.shape)
