"""A column cut into bins, and the conditions on it that are tried: each a run of neighbouring bins."""

import math
from functools import cache
from itertools import pairwise

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.core.features import Feature

_MOST_BINS = 40  # wider ones would blur a band that holds a twentieth of the cases
_FEWEST_BINS = 12
_CASES_IN_A_BIN = 25  # between those limits
_MOST_VALUES_UNCUT = 24  # as the hours of a day
_FINE = np.array([0, 0.002, 0.005, *np.linspace(0.01, 0.99, 99), 0.995, 0.998, 1])  # quantiles around a last cut
_STEPS_IN_A_RANGE = 3  # at least. Its ends move in steps of 1, 2, 4 or 8 bins: a wide range needs no fine ends
# Neighbouring ranges share most of their cases, and so many of their false alarms. By Hunter and Worsley's bound, an
# end that moves by such a step brings about this share of new ones.
_NEW_ALARMS = 0.75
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

    def overlapping(self, clause: Clause) -> BinnedColumn:
        """With only the ranges that share some values with this one."""
        edges = np.array([*self.edges, math.nan])  # no comparison holds for the blanks' bin
        runs = self.runs
        overlaps = (edges[runs.starts] < clause.high) & (edges[runs.stops] > clause.low)
        return replace(self, runs=Runs(runs.starts[overlaps], runs.stops[overlaps], runs.penalties[overlaps]))


def binned(column: str, feature: Feature) -> BinnedColumn:
    """A bin for each name, or for each of some equal shares of the numbers."""
    is_blank = np.isnan(feature.values)
    if feature.kind == "name":
        blank_bin = len(feature.names)
        bins = np.fmin(feature.values, blank_bin).astype(np.int32)
        return BinnedColumn(column, bins, blank_bin + 1, _single_bins(blank_bin, is_blank.any()), feature.names)
    ordered = np.sort(feature.values[~is_blank])
    cuts = ordered[1:][ordered[1:] > ordered[:-1]]
    bin_count = min(max(len(ordered) // _CASES_IN_A_BIN, _FEWEST_BINS), _MOST_BINS)
    if len(cuts) >= max(bin_count, _MOST_VALUES_UNCUT):
        quantiles = _quantiles(ordered, np.arange(1, bin_count) / bin_count)
        # A value that fills several bins, as 0 often does, gets a bin of its own.
        repeated = quantiles[1:][quantiles[1:] == quantiles[:-1]]
        next_values = cuts[np.minimum(cuts.searchsorted(repeated, side="right"), len(cuts) - 1)]
        cuts = np.array(sorted({*quantiles[quantiles > ordered[0]], *next_values}))
    return _cut(column, feature, cuts, _STEPS_IN_A_RANGE)


def finely_binned(column: str, feature: Feature) -> BinnedColumn:
    """A bin for about each hundredth of the numbers, cut at round numbers."""
    ordered = np.sort(feature.values[~np.isnan(feature.values)])
    values = np.unique(ordered)
    if len(values) > len(_FINE):
        values = np.unique(_quantiles(ordered, _FINE))
    cuts = [_roundest(below, above) for below, above in pairwise(values.tolist())]
    return _cut(column, feature, np.array(cuts), steps=len(_FINE))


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


def _cut(column: str, feature: Feature, cuts: Floats, steps: int) -> BinnedColumn:
    is_blank = np.isnan(feature.values)
    # For so few cuts, comparing with each is several times as fast as a binary search.
    bins = (feature.values >= cuts[:, None]).view(np.int8).sum(axis=0, dtype=np.int8)
    ranges = len(cuts) + 1
    bins[is_blank] = ranges
    edges = (-math.inf, *cuts.tolist(), math.inf)
    return BinnedColumn(column, bins, ranges + 1, _ranges(ranges, is_blank.any(), steps), edges=edges)


def _single_bins(names: int, has_blanks: np.bool_) -> Runs:
    starts = np.arange(names + int(has_blanks))
    return Runs(starts, starts + 1, np.full(len(starts), math.log(max(len(starts), 1))))


@cache
def _ranges(bins: int, has_blanks: np.bool_, steps: int) -> Runs:
    """Each range spans at least so many of the steps by which its ends move, as in Rivera and Walther's scan."""
    starts, stops = np.triu_indices(bins + 1, k=1)
    lengths = stops - starts
    strides = 2 ** np.log2(np.maximum(lengths // steps, 1)).astype(np.intp)
    is_tail = (starts == 0) ^ (stops == bins)
    is_band = (starts > 0) & (stops < bins) & (starts % strides == 0)
    is_tried = (is_tail | is_band) & (lengths % strides == 0)
    starts, stops = starts[is_tried], stops[is_tried]
    if has_blanks:
        starts, stops = np.append([0, bins], starts), np.append([bins, bins + 1], stops)
    ends = ((starts > 0) & (starts < bins)).astype(np.intp) + (stops < bins)
    is_band = ends == 2
    bands = int(is_band.sum())
    others = len(starts) - bands
    shares = np.where(is_band, _SHARE_FOR_BANDS / max(bands, 1), (1 - _SHARE_FOR_BANDS) / max(others, 1))
    has_neighbours = stops - starts >= steps
    return Runs(starts, stops, -np.log(shares / shares.sum()) + has_neighbours * ends * math.log(_NEW_ALARMS))
