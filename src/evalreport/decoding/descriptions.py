"""The columns that describe the cases: slices, dates, and the user's own columns, which are decoded on demand."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from evalreport.core.arrays import Ints
from evalreport.core.cases import Metadata
from evalreport.core.context import Context
from evalreport.core.errors import message
from evalreport.core.features import CaseDates, Feature, FeatureKind
from evalreport.decoding.slices import slices
from evalreport.sources.column import Column
from evalreport.sources.dates import days_in, days_or_blanks
from evalreport.sources.table import Table


def described(metadata: Metadata, context: Context, table: Table) -> Metadata:
    """The metadata of the table's rows, with all that the context asks for."""
    by_title = dict(slices(table, slicing, context.date_order) for slicing in context.slicings)
    dates = None
    if context.time is not None:
        dates = _dates(table, table.columns[context.time], context)
    own_columns = TableColumns(
        feature_columns={table.columns[place]: kind for place, kind in context.features.items()},
        all_columns=table.columns if context.keeps_all_columns else (),
        height=table.rows,
        date_order=context.date_order,
        giveaways=tuple(table.columns[place].name for place in context.giveaways),
        shows_values=context.shows_values,
    )
    return replace(metadata, slices=by_title, dates=dates, own_columns=own_columns)


def _dates(table: Table, column: Column, context: Context) -> CaseDates:
    days = days_in(table, column, context.date_order)
    if np.isnan(days).all():
        raise table.error(message("--time needs dates, and the column {name} is blank.", name=column.quoted))
    return CaseDates(column.name, days, context.every)


@dataclass(frozen=True, kw_only=True)
class TableColumns:
    """The `OwnColumns` of some rows of a table."""

    feature_columns: Mapping[Column, FeatureKind]
    all_columns: Sequence[Column]
    height: int  # of the table
    rows: Ints | None = None  # None for all of them
    date_order: str | None
    giveaways: tuple[str, ...]
    shows_values: bool
    # Each column's names by their folded form. Subsets share this, so that all spell a name alike.
    spellings: dict[Column, dict[str, str]] = field(default_factory=dict)

    @property
    def is_searched(self) -> bool:
        return bool(self.feature_columns) or self.shows_values

    def subset(self, rows: Ints) -> TableColumns:
        if self.rows is not None:
            rows = self.rows[rows]
        return replace(self, rows=rows)

    def features(self, names: Collection[str] | None = None) -> dict[str, Feature]:
        wanted = [column for column in self.feature_columns if names is None or column.name in names]
        features = {}
        for column, cells in zip(wanted, self._taken([column.cells for column in wanted]), strict=True):
            features[column.name] = self._feature(column, Column(column.name, cells))
        return features

    def table(self) -> pa.Table:
        stored = [column.stored() for column in self.all_columns]
        return pa.table(self._taken(stored), names=[column.name for column in self.all_columns])

    def _taken(self, columns: list[pa.ChunkedArray]) -> list[pa.ChunkedArray]:
        """Arrow's `take` would first copy each whole column, where a filter copies only what it keeps."""
        if self.rows is None or not columns:
            return columns
        is_wanted = np.zeros(self.height, bool)
        is_wanted[self.rows] = True
        kept = pa.table(columns, names=[""] * len(columns))
        if not is_wanted.all():
            kept = kept.filter(is_wanted)
        is_in_order = bool((np.diff(self.rows) > 0).all())
        if not is_in_order:
            kept = kept.take(is_wanted.cumsum()[self.rows] - 1)
        return list(kept.columns)

    def _feature(self, column: Column, part: Column) -> Feature:
        kind = self.feature_columns[column]
        if kind == "date":
            return Feature(kind, days_or_blanks(part, self.date_order))
        if kind == "number":
            numbers = part.numbers()
            return Feature(kind, np.where(np.isinf(numbers), np.nan, numbers))
        coded = part.coded().spelled_alike(self.spellings.setdefault(column, {}))
        names = sorted(text for text in coded.texts if text)
        places = {name: place for place, name in enumerate(names)}
        values = np.array([places.get(text, np.nan) for text in coded.texts])
        return Feature(kind, values[coded.codes], tuple(names))
