"""Whether the predictions bear out some scores. The truth is never consulted."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from evalreport.core.arrays import Floats, Ints
from evalreport.sources.column import Column

BORNE_OUT = 0.9  # the agreement from which the predictions prove the columns; ties and odd rows explain the rest
FOLLOWS = 0.95  # the AUC against the predictions; a threshold gives 1, and rounding a little less
MADE_BY = 0.995  # the same where nothing else speaks for the score; a model's strongest feature can reach 0.95

_ROWS_LOOKED_AT = 2000
_MOST_LABELS = 1000  # the commonest ones; free-text answers can be as many as the rows


def area_against(first: Floats, second: Floats) -> float:
    """The chance that one of the second scores is above one of the first, with ties as half."""
    first, second = np.sort(first), np.sort(second)
    usually_below = (first.searchsorted(second).mean() + first.searchsorted(second, "right").mean()) / 2
    return float(usually_below / len(first))


class Predictions:
    """Some rows of each predicted label, so that a rare one counts as much as a common one wherever it stands."""

    def __init__(self, column: Column) -> None:
        self.column = column

    @cached_property
    def _rows(self) -> list[Ints]:
        """Each label's, the commonest first."""
        coded = self.column.labels()
        counts = coded.counts()
        commonest = [code for code in np.argsort(-counts, kind="stable")[:_MOST_LABELS] if coded.texts[code]]
        by_label = coded.codes.argsort(kind="stable")
        starts = counts.cumsum() - counts
        rows = []
        for code in commonest:
            taken = min(counts[code], _ROWS_LOOKED_AT // len(commonest))
            rows.append(by_label[starts[code] + np.linspace(0, counts[code] - 1, taken).astype(int)])
        return rows

    def _numbers(self, columns: Sequence[Column]) -> list[Floats]:
        """For each label, a matrix with a row for each column."""
        rows = np.concatenate(self._rows)
        numbers = np.array([column.subset(rows).numbers() for column in columns])
        ends = np.cumsum([len(own) for own in self._rows])
        return np.split(numbers, ends[:-1], axis=1)

    def separation(self, column: Column) -> float:
        """How cleanly the score parts the two commonest predictions, whichever way: 0.5 for not at all, up to 1."""
        if len(self._rows) < 2:
            return 0.5
        first, second = (numbers[~np.isnan(numbers)] for numbers in self._numbers([column])[:2])
        if not len(first) or not len(second):
            return 0.5
        area = area_against(first, second)
        return max(area, 1 - area)

    def agreement(self, columns: Sequence[Column]) -> float:
        """How far the top score and the prediction determine each other, whichever column stands for whichever label.

        With two columns the predictions may come of any threshold.
        """
        if len(self._rows) < 2:
            return 0.0
        rows_by_top: dict[int, int] = {}
        for numbers in self._numbers(columns):
            top, rows = Counter(numbers.argmax(axis=0).tolist()).most_common(1)[0]
            rows_by_top[top] = max(rows, rows_by_top.get(top, 0))
        if len(columns) == 2 and self.separation(columns[0]) == 1:
            return 1.0
        if len(rows_by_top) < 2:
            return 0.0
        return sum(rows_by_top.values()) / sum(map(len, self._rows))
