"""The user's own columns, where each group has become one case."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalreport.core.arrays import Floats, Ints
from evalreport.core.features import Feature, OwnColumns


@dataclass(frozen=True)
class GroupColumns:
    """A group's number or date is the mean of its rows'. Its name is the one that they share, else `mixed`."""

    of_rows: OwnColumns
    group_of_row: Ints
    of_leading_rows: OwnColumns  # of the one row that each chosen group goes by
    chosen: Ints  # groups
    mixed: str

    @property
    def is_searched(self) -> bool:
        return self.of_rows.is_searched

    @property
    def shows_values(self) -> bool:
        return self.of_rows.shows_values

    @property
    def giveaways(self) -> tuple[str, ...]:
        return self.of_rows.giveaways

    def subset(self, rows: Ints) -> GroupColumns:
        return replace(self, of_leading_rows=self.of_leading_rows.subset(rows), chosen=self.chosen[rows])

    def table(self) -> Any:
        return self.of_leading_rows.table()

    def features(self, names: Collection[str] | None = None) -> dict[str, Feature]:
        rows = np.flatnonzero(np.isin(self.group_of_row, self.chosen))
        groups = self.group_of_row[rows]
        by_group = {}
        for name, feature in self.of_rows.subset(rows).features(names).items():
            if feature.kind == "name":
                feature = self._shared(feature, groups)
            else:
                feature = replace(feature, values=_means(feature.values, groups))
            by_group[name] = replace(feature, values=feature.values[self.chosen])
        return by_group

    def _shared(self, feature: Feature, groups: Ints) -> Feature:
        lowest, highest = _extremes(feature.values, groups)
        values = np.where(lowest < highest, len(feature.names), lowest)
        return Feature("name", values, (*feature.names, self.mixed))


def _extremes(values: Floats, groups: Ints) -> tuple[Floats, Floats]:
    """Each group's, without its blank cells."""
    lowest, highest = np.full((2, groups.max() + 1), np.nan)
    np.fmin.at(lowest, groups, values)
    np.fmax.at(highest, groups, values)
    return lowest, highest


def _means(values: Floats, groups: Ints) -> Floats:
    # Taken from the lowest, so that a group of equal values has exactly that value.
    lowest, _ = _extremes(values, groups)
    excess = np.bincount(groups, np.nan_to_num(values - lowest[groups]))
    means: Floats = lowest + excess / np.maximum(np.bincount(groups, ~np.isnan(values)), 1)
    return means
