"""The rows of a large file that are searched."""

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.metrics.excess import Outcomes

_SAMPLE_ROWS = 12_000
_GOLDEN_STEP = 2654435769  # the golden ratio's share of 2**32


def searched_rows(outcomes: Outcomes) -> Ints:
    """Each class's mistakes and its right cases are thinned apart, so that what is rare is kept whole.

    That changes error rates, but not whether they depend on a column.
    """
    rows = len(outcomes.truth)
    if rows <= _SAMPLE_ROWS:
        return np.arange(rows)
    cells = 2 * outcomes.truth.astype(np.intp) + outcomes.is_wrong
    sizes = np.bincount(cells)
    ascending = np.sort(sizes)
    # What the smaller cells leave, shared among the rest. The largest such share is the cap that fills the sample.
    shares = (_SAMPLE_ROWS - ascending.cumsum() + ascending) / np.arange(len(sizes), 0, -1)
    return np.flatnonzero(thinned(cells, shares.max() / np.maximum(sizes, 1)))


def thinned(codes: Ints, shares: Floats) -> Bools:
    """About that share of the cases with each code, always the same ones.

    Steps of the golden ratio spread evenly over any period in the rows, and need none of the time that NumPy's
    generators take to import.
    """
    lots = np.arange(len(codes), dtype=np.uint32)
    lots *= _GOLDEN_STEP
    highest_lots = (np.minimum(shares, 1) * (2**32 - 1)).astype(np.uint32)
    is_kept: Bools = lots <= highest_lots[codes]
    return is_kept
