"""Which columns add up to a whole, as one model's probabilities do."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from evalreport.core.arrays import Floats
from evalreport.core.scales import Scale
from evalreport.sources.column import Column
from evalreport.sources.nested import SUM_TOLERANCE

_SHARE_ADDING_UP = 0.7  # of the rows; a few may be damaged, and decoding will name those
_ROUNDING_MISS = 0.002  # what a rounded column of next to nothing can add to the mean miss
_SUMMED_SCALES: tuple[Scale, ...] = ("probabilities", "percentages", "log-probabilities")


def _shares(scores: Floats, scale: Scale) -> Floats:
    """As parts of 1, but not held to that range, since they may be no scores at all."""
    if scale == "percentages":
        return scores / 100
    if scale == "log-probabilities":
        with np.errstate(over="ignore"):
            return np.exp(scores)
    return scores


def adds_up(scores: Floats) -> bool:
    """Whether most cases' scores are probabilities, percentages or log-probabilities."""
    complete = int(np.count_nonzero(~np.isnan(scores).any(axis=0)))
    for scale in _SUMMED_SCALES:
        with np.errstate(over="ignore", invalid="ignore"):
            totals = _shares(scores, scale).sum(axis=0)
        if np.count_nonzero(abs(totals - 1) <= SUM_TOLERANCE) > _SHARE_ADDING_UP * complete:
            return True
    return False


def runs_adding_up(columns: Sequence[Column]) -> Iterator[Sequence[Column]]:
    """The longest runs of neighbours whose rows add up, allowing a few other numbers on either side."""
    start = 0
    while start < len(columns) - 1:
        lengths = (_length_of_run(columns[start:], scale) for scale in _SUMMED_SCALES)
        length = next(filter(None, lengths), 0)
        if length:
            run = columns[start : start + length]
            # A feature that is mostly 0 leaves most sums as they were.
            spoilers = strangers(run, [column for column in run if column.kind == "whole"])
            yield [column for column in run if column not in spoilers]
        start += max(length, 1)


def _length_of_run(columns: Sequence[Column], scale: Scale) -> int:
    """How many of the first columns come nearest to a sum of 1, or 0 if none come near."""
    totals = np.zeros(len(columns[0].sample_numbers))
    least_miss = SUM_TOLERANCE
    length = 0
    for count, column in enumerate(columns, 1):
        shares = _shares(column.sample_numbers, scale)
        with np.errstate(over="ignore", invalid="ignore"):
            totals += shares
        known = totals[~np.isnan(totals)]
        is_past_whole = np.count_nonzero(known > 1 + SUM_TOLERANCE) > (1 - _SHARE_ADDING_UP) * len(known)
        if not len(known) or is_past_whole or (shares < 0).any():
            break
        if count == 1 or known.max() <= 1 - SUM_TOLERANCE:
            continue
        miss = float(np.quantile(abs(known - 1), _SHARE_ADDING_UP))
        # Once a run is whole, only a class with next to no probability can join it.
        may_join = not length or shares.any()
        if miss < least_miss or (miss == least_miss and may_join):
            least_miss, length = miss, count
    return length


def strangers(members: Sequence[Column], suspects: Collection[Column]) -> set[Column]:
    """The suspects that keep the other members from adding up. A class's column only ever brings a sum nearer to 1."""
    sure = [column for column in members if column not in suspects]
    if not sure or not suspects:
        return set()
    for scale in _SUMMED_SCALES:
        totals = _total(sure, scale)
        allowed = _mean_miss(totals, totals) + _ROUNDING_MISS
        spoilers = {column for column in suspects if _mean_miss(totals + _total([column], scale), totals) > allowed}
        kept = [column for column in members if column not in spoilers]
        if _mean_miss(_total(kept, scale), totals) <= SUM_TOLERANCE:
            return spoilers
    return set()


def _total(columns: Sequence[Column], scale: Scale) -> Floats:
    with np.errstate(over="ignore", invalid="ignore"):
        totals: Floats = _shares(np.array([column.sample_numbers for column in columns]), scale).sum(axis=0)
    return totals


def _mean_miss(totals: Floats, sure_totals: Floats) -> float:
    """How far the totals are from 1, in the rows where the sure columns are filled. A blank misses by the most."""
    misses = np.fmin(abs(totals - 1), 1)[~np.isnan(sure_totals)]
    return float(misses.sum() / max(len(misses), 1))
