"""The columns of a study: sets and runs part the rows, and folds and weights go with each case."""

from dataclasses import replace

import numpy as np

from evalreport.core.arrays import Bools, Floats
from evalreport.core.cases import Cases, Categories
from evalreport.core.errors import message, public
from evalreport.core.provenance import Note
from evalreport.core.schema import Use
from evalreport.core.study import Key
from evalreport.schema.layout import Layout
from evalreport.sources.column import Coded, Column
from evalreport.sources.table import Table
from evalreport.words import labels

MOST_PARTS = {"set": 100, "run": 100, "fold": 1000}  # each set has pages of its own, and each run is kept in memory

_ADVICE = {"set": "--sets", "run": "--runs", "fold": "--folds"}


def rows_by_part(layout: Layout) -> dict[Key, Bools]:
    """The rows of each set and run, in the order in which they first occur. Empty where the rows are not parted."""
    sets, runs = _parts(layout, "set"), _parts(layout, "run")
    if sets is None and runs is None:
        return {}
    whole = Coded(np.zeros(layout.table.rows, np.int32), [""])
    sets, runs = sets or whole, runs or whole
    parts = {}
    for set_code, test_set in enumerate(sets.texts):
        for run_code, run in enumerate(runs.texts):
            rows = (sets.codes == set_code) & (runs.codes == run_code)
            if rows.any():
                parts[Key(test_set=test_set, run=run)] = rows
    return parts


def with_study_columns[SomeCases: Cases](cases: SomeCases, layout: Layout) -> SomeCases:
    """The cases with their folds and weights, and the names by which their groups can be matched."""
    metadata = replace(cases.metadata, group_ids=layout.column("group"), folds=_folds(layout))
    cases = replace(cases, metadata=metadata)
    column = layout.column("weight")
    if column is None:
        return cases
    weights = _weights(layout.table, column)
    counts = weights > 0
    if counts.all():
        return replace(cases, weights=weights)
    note = Note("zero-weights", {"count": int((~counts).sum())})
    return replace(cases, weights=weights, known=counts).noting(note)


def _parts(layout: Layout, use: Use) -> Coded | None:
    column = layout.column(use)
    if column is None:
        return None
    table, flag = layout.table, public(_ADVICE[use])
    if column.distinct > MOST_PARTS[use]:
        template = "{flag}: the column {column} has {count:,} values, and the limit is {limit:,}."
        raise table.error(
            message(template, flag=flag, column=column.quoted, count=column.distinct, limit=MOST_PARTS[use])
        )
    coded = column.coded().spelled_alike()
    is_blank = coded.where(not text for text in coded.texts)
    if is_blank.any():
        template = "{place} is blank, and {flag} needs a value in every row. Fill it in, or use {flag} none."
        raise table.error(message(template, place=table.place(column, int(is_blank.argmax())), flag=flag))
    return coded


def _folds(layout: Layout) -> Categories | None:
    coded = _parts(layout, "fold")
    if coded is None or len(coded.texts) < 2:
        return None
    names = sorted(coded.texts, key=labels.natural_order)
    return Categories(coded.places_in(names), tuple(names))


def _weights(table: Table, column: Column) -> Floats:
    weights = column.numbers()
    is_unusable = ~np.isfinite(weights) | (weights < 0)
    if is_unusable.any():
        template = "{place} is no weight: --weight needs a number from 0 up in every row."
        raise table.error(message(template, place=table.place(column, int(is_unusable.argmax()))))
    if not weights.any():
        raise table.error(message("every weight in the column {column} is 0.", column=column.quoted))
    return weights
