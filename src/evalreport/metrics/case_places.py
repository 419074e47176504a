"""Each case's place in one sweep, by which cases are counted and their slopes looked up."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from evalreport.core.arrays import Floats, Ints, Totals, blocks, filled, gathered, looked_up
from evalreport.core.parallel import for_blocks
from evalreport.metrics.places import place_type

Sums = Sequence[tuple[Floats, float]]  # arrays with an entry for each case, and the factor of each

_FEW_CASES = 2  # times fewer than all; listing them then takes no more memory than a place for each


class CasePlaces(ABC):
    """Every case starts in place 0, under all the thresholds."""

    @staticmethod
    def new(order: Ints, lowest: int, thresholds: int) -> CasePlaces:
        """For cases in this order of their scores, of which the `lowest` will stay in place 0."""
        kind = place_type(thresholds)
        if _FEW_CASES * (len(order) - lowest) < len(order):
            return _OfHighCases(order, lowest, kind)
        return _OfAllCases(len(order), kind)

    @abstractmethod
    def put(self, span: slice, cases: Ints, places: Ints) -> None:
        """Sets the places of the cases in a span of that order."""

    @abstractmethod
    def count_into(self, totals: Totals, weights: Floats | None) -> None:
        """Adds each case's weight to the total of its place."""

    @abstractmethod
    def values(self, by_place: Floats) -> Floats:
        """The value of each case's place."""

    @abstractmethod
    def add_values(self, by_place: Floats, sums: Sums) -> None:
        """Adds `values` to each of the sums, times its factor."""


class _OfAllCases(CasePlaces):
    def __init__(self, rows: int, kind: type[np.signedinteger]) -> None:
        self._places = filled(lambda block: 0, rows, kind)  # on every thread

    def put(self, span: slice, cases: Ints, places: Ints) -> None:
        self._places[cases] = places

    def count_into(self, totals: Totals, weights: Floats | None) -> None:
        _count(totals, self._places, weights)

    def values(self, by_place: Floats) -> Floats:
        return looked_up(by_place, self._places)

    def add_values(self, by_place: Floats, sums: Sums) -> None:
        def add(block: slice) -> None:
            values = gathered(by_place, self._places[block])
            for total, factor in sums:
                total[block] += float(factor) * values

        for_blocks(add, blocks(len(self._places)))


class _OfHighCases(CasePlaces):
    """With many classes, most cases score lower for a class than any of its own. Only the others are listed."""

    def __init__(self, order: Ints, lowest: int, kind: type[np.signedinteger]) -> None:
        self._lowest = lowest
        self._cases = order[lowest:].copy()
        self._places = np.zeros(len(self._cases), kind)

    def put(self, span: slice, cases: Ints, places: Ints) -> None:
        self._places[span.start - self._lowest : span.stop - self._lowest] = places

    def count_into(self, totals: Totals, weights: Floats | None) -> None:
        if weights is None:
            totals[0] += self._lowest
            _count(totals, self._places, None)
            return
        listed = weights.take(self._cases)
        totals[0] += weights.sum() - listed.sum()
        _count(totals, self._places, listed)

    def values(self, by_place: Floats) -> Floats:
        values = np.full(self._lowest + len(self._cases), by_place[0])
        values[self._cases] = looked_up(by_place, self._places)
        return values

    def add_values(self, by_place: Floats, sums: Sums) -> None:
        def add(block: slice) -> None:
            cases = self._cases[block].astype(np.intp)
            beyond_lowest = gathered(by_place, self._places[block]) - by_place[0]
            for total, factor in sums:
                total[cases] += float(factor) * beyond_lowest

        if by_place[0]:
            for total, factor in sums:
                total += float(factor * by_place[0])
        for_blocks(add, blocks(len(self._places)))


def _count(totals: Totals, places: Ints, weights: Floats | None) -> None:
    for block in blocks(len(places)):
        np.add.at(totals, places[block].astype(np.intp), np.int32(1) if weights is None else weights[block])
