"""A quick look at every condition on every column at once, as if all cases were independent and counted alike."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from evalreport.analysis.diagnosis.bins import BinnedColumn, Clause
from evalreport.analysis.diagnosis.scopes import FEWEST_MISTAKES, Scope
from evalreport.core.arrays import Bools, Floats, Ints, Totals
from evalreport.metrics.excess import Tally, surprise

FEWEST_CASES = 10  # fewer make no pattern, and could point to a person
_LARGEST_SHARE = 0.85  # of the cases. More are no spot: it is the few others that are easy
_LEAST_DEVIATIONS = 2  # of a pair's mistakes from those expected. Fewer cannot pass, and are not worth a test
_ROWS_AT_A_TIME = 1000  # whose bins stay in the processor's cache


class Lead(Struct, frozen=True):
    """A condition that looks promising."""

    clause: Clause
    penalty: float  # for being one of its column's conditions
    promise: float  # its surprise, less that penalty


class Screen:
    """The bins of all columns are numbered through, so that one count serves them all."""

    def __init__(self, columns: Sequence[BinnedColumn]) -> None:
        self._columns = columns
        first_bins = np.cumsum([0, *(column.count for column in columns)])
        self._bin_count = int(first_bins[-1])
        self._bins = np.empty((len(columns[0].bins), len(columns)), np.min_scalar_type(self._bin_count))
        for place, column in enumerate(columns):
            self._bins[:, place] = column.bins
        self._bins += first_bins[:-1].astype(self._bins.dtype)

        runs = [column.runs for column in columns]
        run_counts = [len(of_column.starts) for of_column in runs]
        self._first_runs = np.cumsum([0, *run_counts])
        self._column_of_run = np.repeat(np.arange(len(columns)), run_counts)
        self._starts = np.concatenate([of_column.starts for of_column in runs]) + first_bins[self._column_of_run]
        self._stops = np.concatenate([of_column.stops for of_column in runs]) + first_bins[self._column_of_run]
        self._penalties = np.concatenate([of_column.penalties for of_column in runs])

    def leads(self, scope: Scope, most: int, among: Bools | None = None) -> list[Lead]:
        """The best condition of each of the best columns. With `among`, a condition holds for those cases alone."""
        places = np.arange(len(scope.rows))
        if among is not None:
            places = np.flatnonzero(among[scope.rows])
        parts = self._tally(scope, places)
        mistakes = np.float64(np.count_nonzero(scope.rough.is_wrong))
        whole = Tally(np.array(len(scope.rows), np.float64), np.array(mistakes), np.array(mistakes))

        is_large_enough = (parts.cases >= FEWEST_CASES) & (parts.mistakes >= FEWEST_MISTAKES)
        narrows = (parts.cases < len(places)) & (parts.cases <= _LARGEST_SHARE * len(scope.rows))
        least_excess: Floats | float = 0.0
        if among is not None:
            least_variance = np.maximum(parts.expected, 0) * (1 - scope.rough.class_rates.max())
            least_excess = _LEAST_DEVIATIONS * np.sqrt(least_variance)
        runs = np.flatnonzero(is_large_enough & narrows & (parts.mistakes > parts.expected + least_excess))
        parts = Tally(parts.cases[runs], parts.mistakes[runs], parts.expected[runs])
        promises = surprise(parts, whole) - self._penalties[runs]

        best_of_column = np.full(len(self._columns), -np.inf)
        np.maximum.at(best_of_column, self._column_of_run[runs], promises)
        leads = []
        for index in np.argsort(-best_of_column, kind="stable")[:most].tolist():
            promise = float(best_of_column[index])
            if promise == -np.inf:
                break
            run = runs[(promises == promise) & (self._column_of_run[runs] == index)][0]
            clause = self._columns[index].clause(run - self._first_runs[index])
            leads.append(Lead(clause, float(self._penalties[run]), promise))
        return leads

    def _tally(self, scope: Scope, places: Ints) -> Tally:
        """The sums over those places in the scope, for each run."""
        rates = scope.rough.class_rates
        cells = 2 * scope.rough.truth[places].astype(np.intp) + scope.rough.is_wrong[places]
        counts = np.zeros(len(rates) * 2 * self._bin_count, np.intp)
        for start in range(0, len(places), _ROWS_AT_A_TIME):
            block = slice(start, start + _ROWS_AT_A_TIME)
            bins = self._bins.take(scope.rows[places[block]], axis=0).astype(np.intp)
            bins += self._bin_count * cells[block, None]
            counts += np.bincount(bins.ravel(), minlength=len(counts))
        by_cell = counts.reshape(len(rates), 2, self._bin_count)
        by_class = by_cell.sum(axis=1)
        sums = (by_class.sum(axis=0), by_cell[:, 1].sum(axis=0), np.einsum("c,cb->b", rates, by_class))
        return Tally(*map(self._by_run, sums))

    def _by_run(self, by_bin: Totals) -> Floats:
        running = np.zeros(self._bin_count + 1)
        np.cumsum(by_bin, out=running[1:])
        sums: Floats = running.take(self._stops) - running.take(self._starts)
        return sums
