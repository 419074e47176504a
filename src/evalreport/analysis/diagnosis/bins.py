"""A column cut into a few bins, and the conditions on it that are tried: each a run of neighbouring bins."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.features import Feature

_COARSE = np.array([0.03, *np.linspace(0.1, 0.9, 9), 0.97])  # the quantiles at which the search cuts
_FINE = np.array([0, 0.002, 0.005, *np.linspace(0.01, 0.99, 99), 0.995, 0.998, 1])  # between which a cut is then put
_MOST_VALUES_UNCUT = 24  # as the hours of a day
_SHARE_FOR_BANDS = 0.25  # of a column's false alarms. A range with one end is simpler, and gets the rest


class Clause(Struct, frozen=True):
    """A column's value is a given name or, failing that, from `low` up to but not including `high`."""

    column: str
    name: str | None = None  # empty for a blank cell
    low: float = -math.inf
    high: float = math.inf

    def holds(self, feature: Feature) -> Bools:
        """The cases that meet it."""
        if self.name is None:
            return (feature.values >= self.low) & (feature.values < self.high)
        if not self.name:
            return np.isnan(feature.values)
        is_named: Bools = feature.values == feature.names.index(self.name)
        return is_named


class Runs(Struct, frozen=True):
    """Runs of bins, each from `starts` up to but not including `stops`."""

    starts: Ints
    stops: Ints
    penalties: Floats  # minus the logarithm of each one's share of the column's false alarms


class BinnedColumn(Struct, frozen=True):
    """The last bin holds the blank cells."""

    column: str
    bins: Ints  # each case's
    count: int
    runs: Runs
    names: tuple[str, ...] = ()  # of the bins, where they are names
    edges: tuple[float, ...] = ()  # of the bins, where they are ranges

    def clause(self, run: int) -> Clause:
        """The condition that one of the runs stands for."""
        start, stop = self.runs.starts[run], self.runs.stops[run]
        if stop == self.count:
            return Clause(self.column, name="")
        if self.names:
            return Clause(self.column, name=self.names[start])
        return Clause(self.column, low=self.edges[start], high=self.edges[stop])

    def overlapping(self, clause: Clause) -> "BinnedColumn":
        """With only the ranges that share some values with this one."""
        edges = np.array([*self.edges, math.nan])  # no comparison holds for the blanks' bin
        runs = self.runs
        overlaps = (edges[runs.starts] < clause.high) & (edges[runs.stops] > clause.low)
        return replace(self, runs=Runs(runs.starts[overlaps], runs.stops[overlaps], runs.penalties[overlaps]))


def binned(column: str, feature: Feature) -> BinnedColumn:
    """A bin for each name, or for about each tenth of the numbers."""
    is_blank = np.isnan(feature.values)
    if feature.kind == "name":
        blank_bin = len(feature.names)
        bins = np.fmin(feature.values, blank_bin).astype(np.int32)
        return BinnedColumn(column, bins, blank_bin + 1, _single_bins(blank_bin, is_blank.any()), feature.names)
    ordered = np.sort(feature.values[~is_blank])
    cuts = ordered[1:][ordered[1:] > ordered[:-1]]
    if len(cuts) >= _MOST_VALUES_UNCUT:
        quantiles = _quantiles(ordered, _COARSE)
        # A value that fills several tenths, as 0 often does, gets a bin of its own.
        repeated = quantiles[1:][quantiles[1:] == quantiles[:-1]]
        next_values = cuts[np.minimum(cuts.searchsorted(repeated, side="right"), len(cuts) - 1)]
        cuts = np.array(sorted({*quantiles[quantiles > ordered[0]], *next_values}))
    return _cut(column, feature, cuts)


def finely_binned(column: str, feature: Feature) -> BinnedColumn:
    """A bin for about each hundredth of the numbers, cut at round numbers."""
    ordered = np.sort(feature.values[~np.isnan(feature.values)])
    values = np.unique(ordered)
    if len(values) > len(_FINE):
        values = np.unique(_quantiles(ordered, _FINE))
    cuts = [_roundest(below, above) for below, above in pairwise(values.tolist())]
    return _cut(column, feature, np.array(cuts))


def _quantiles(ordered: Floats, shares: Floats) -> Floats:
    return ordered[(shares * (len(ordered) - 1)).astype(np.intp)]


def _roundest(below: float, above: float) -> float:
    """The number with the fewest digits that is over `below`, and at most `above`."""
    if below < 0 <= above:
        return 0.0
    middle = below / 2 + above / 2
    for digits in range(17):
        for unrounded in (above, middle):
            rounded = float(f"{unrounded:.{digits}e}")
            if below < rounded <= above:
                return rounded
    return above


def _cut(column: str, feature: Feature, cuts: Floats) -> BinnedColumn:
    is_blank = np.isnan(feature.values)
    # For so few cuts, comparing with each is several times as fast as a binary search.
    bins = np.zeros(len(is_blank), np.int8)
    for cut in cuts:
        bins += (feature.values >= cut).view(np.int8)
    ranges = len(cuts) + 1
    bins[is_blank] = ranges
    edges = (-math.inf, *cuts.tolist(), math.inf)
    return BinnedColumn(column, bins, ranges + 1, _ranges(ranges, is_blank.any()), edges=edges)


def _single_bins(names: int, has_blanks: np.bool_) -> Runs:
    starts = np.arange(names + int(has_blanks))
    return Runs(starts, starts + 1, np.full(len(starts), math.log(max(len(starts), 1))))


@cache
def _ranges(bins: int, has_blanks: np.bool_) -> Runs:
    starts, stops = np.triu_indices(bins + 1, k=1)
    is_everything = (starts == 0) & (stops == bins)
    if has_blanks:
        starts, stops = np.append(starts, bins), np.append(stops, bins + 1)
    else:
        starts, stops = starts[~is_everything], stops[~is_everything]
    is_band = (starts > 0) & (stops < bins)
    bands = int(is_band.sum())
    others = len(starts) - bands
    shares = np.where(is_band, _SHARE_FOR_BANDS / max(bands, 1), (1 - _SHARE_FOR_BANDS) / max(others, 1))
    return Runs(starts, stops, -np.log(shares / shares.sum()))
