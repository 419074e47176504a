"""Sums, means and extremes within groups."""

from typing import Literal

import numpy as np

from evalreport.core.arrays import Floats, Ints, renumbered
from evalreport.core.cases import Cases, Categories

Method = Literal["mean", "max", "vote"]

MIXED = "(mixed)"  # the slice of a group whose rows lie in several


class Groups:
    """The rows of each group."""

    def __init__(self, cases: Cases, codes: Ints) -> None:
        self.codes = codes
        self.sizes = np.bincount(codes)
        self.first_rows = np.empty(len(self.sizes), np.intp)
        self.first_rows[codes[::-1]] = np.arange(cases.rows)[::-1]

    def total(self, values: Floats) -> Floats:
        """Each group's sum."""
        return np.bincount(self.codes, values).astype(np.float64, copy=False)

    def mean(self, values: Floats) -> Floats:
        """Each group's mean."""
        # Taken from the first row's value, so that a group of equal scores has exactly that score.
        first = values[self.first_rows]
        means: Floats = first + self.total(values - first[self.codes]) / self.sizes
        return means

    def highest(self, values: Floats) -> Floats:
        """Each group's highest value."""
        highest = np.full(len(self.sizes), -np.inf)
        np.maximum.at(highest, self.codes, values)
        return highest

    def top_rows(self, values: Floats) -> Ints:
        """Each group's first row with its highest value."""
        tops = np.flatnonzero(values == self.highest(values)[self.codes])[::-1]
        rows = np.empty(len(self.sizes), np.intp)
        rows[self.codes[tops]] = tops
        return rows

    def shared(self, column: Categories) -> Categories:
        """The value that each group's rows share."""
        codes = column.codes[self.first_rows].astype(np.intp)
        is_mixed = np.bincount(self.codes, column.codes != codes[self.codes]) > 0
        codes[is_mixed] = len(column.names)
        names = (*column.names, MIXED)
        return Categories(renumbered(codes), tuple(names[code] for code in np.unique(codes)))
