"""Groups that are in both the training rows and the rows that are evaluated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.arrays import Bools, Ints
from evalreport.core.cases import Cases, NumberedRows
from evalreport.core.findings import GROUPS_LEAK
from evalreport.schema.layout import Layout
from evalreport.schema.splits import group_column, trained_groups, training_rows
from evalreport.sources.table import Table


@dataclass(frozen=True)
class Leaks:
    """The held-out rows whose groups were trained on."""

    table: Table
    is_leaking: Bools
    groups: Ints  # a code for each of the table's rows


def leaking_rows(layout: Layout, whole_tables: Sequence[Table], group: str | None) -> Leaks | None:
    """`whole_tables` still have the rows that --where left out. Sets are held against each other elsewhere."""
    groups = group_column(layout.table, group)
    if groups is None or any(training_rows(column).any() for column in layout.columns("set")):
        return None
    trained = trained_groups(whole_tables, group)
    if not trained:
        return None
    coded = groups.labels()
    is_leaking = coded.where(text in trained for text in coded.texts)
    for column in layout.context_columns():
        is_leaking &= ~training_rows(column)
    return Leaks(layout.table, is_leaking, coded.codes)


def with_leaks(cases: Cases, leaks: Leaks | None) -> Cases:
    """The cases, with a finding on those among them that leak."""
    if leaks is None or not leaks.is_leaking.any():
        return cases
    files = leaks.table.files.names if leaks.table.files else ()
    is_own = leaks.is_leaking & np.isin(_row_keys(leaks.table, files), _row_keys(cases.metadata, files))
    if not is_own.any():
        return cases
    groups = len(np.unique(leaks.groups[is_own]))
    finding = GROUPS_LEAK.found_in(leaks.table, is_own, variant="training", groups=groups)
    return replace(cases, findings=(*cases.findings, finding))


def _row_keys(rows: NumberedRows, files: Sequence[str]) -> Ints:
    """A number that no other row of these files has, since each file numbers its rows from the start."""
    if rows.files is None:
        return rows.row_numbers
    place_of = {name: place for place, name in enumerate(files)}
    file_places = np.array([place_of[name] for name in rows.files.names])[rows.files.codes]
    keys: Ints = rows.row_numbers.astype(np.int64) * len(files) + file_places
    return keys
