"""The area of the mean of the classes' ROC curves, as tutorials work it out: on the points that scikit-learn keeps."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, Totals, blocks, is_new, sort_in_place, without_repeats
from evalreport.core.parallel import map_blocks
from evalreport.metrics.sweep import Stretch, Sweep

_RATE_DECIMALS = 13  # sums of weights that are equal on paper differ beyond this


def kept_rates(ordered: Floats, is_positive: Bools, weights: Floats | None) -> list[Floats]:
    """The false positive rates that scikit-learn's `roc_curve` keeps: those where one step differs from the next.

    The cases are in the order of their scores, and each distinct score is a step. The rates come in pieces.
    """
    starts = [int(ordered.searchsorted(ordered[block.start])) for block in blocks(len(ordered))]
    spans = list(pairwise([*dict.fromkeys(starts), len(ordered)]))

    def of_span(span: tuple[int, int]) -> tuple[Totals, float]:
        """The false positives within it at each step that is kept, and in all."""
        start, stop = span
        # The step under the span is taken along, to be compared with its first.
        cases = slice(int(ordered.searchsorted(ordered[max(start - 1, 0)])), stop)
        step_starts = np.flatnonzero(is_new(ordered[cases]))
        own_weights = None if weights is None else weights[cases]
        negatives, positives = _steps(step_starts, is_positive[cases], own_weights)
        is_kept = np.ones(len(negatives), bool)
        is_kept[1:] = (negatives[1:] != negatives[:-1]) | (positives[1:] != positives[:-1])
        is_kept[-1] |= stop == len(ordered)
        own = slice(int(start > 0), None)
        false_positives = negatives[own][::-1].cumsum()
        return without_repeats(false_positives.compress(is_kept[own][::-1])), float(false_positives[-1])

    pieces = [np.zeros(1)]
    negatives_above = 0.0
    for kept, negatives in map_blocks(of_span, spans[::-1]):
        pieces.append(kept + negatives_above)
        negatives_above += negatives
    for piece in pieces:
        piece /= negatives_above
    return pieces


def _steps(starts: Ints, is_positive: Bools, weights: Floats | None) -> tuple[Totals, Totals]:
    """The weight of each step's negatives, and of its positives."""
    if weights is not None:
        return np.add.reduceat(weights * ~is_positive, starts), np.add.reduceat(weights * is_positive, starts)
    sizes = np.empty(len(starts), np.int32)
    np.subtract(starts[1:], starts[:-1], out=sizes[:-1], casting="unsafe")
    sizes[-1] = len(is_positive) - starts[-1]
    positives = np.empty_like(sizes)
    up_to = np.zeros(len(is_positive) + 1, np.int32)
    is_positive.cumsum(out=up_to[1:])
    before = up_to.take(starts)
    np.subtract(before[1:], before[:-1], out=positives[:-1])
    positives[-1] = up_to[-1] - before[-1]
    sizes -= positives
    return sizes, positives


def interpolation_bulge(sweeps: Sequence[Sweep], rates: list[Floats]) -> float:
    """What interpolating at all these rates adds to the mean area: each vertical step becomes a slope.

    The list of rates is emptied.
    """
    grid = np.concatenate(rates)
    rates.clear()
    sort_in_place(grid)
    return sum(_bulge(sweep, grid) for sweep in sweeps) / len(sweeps)


def _bulge(sweep: Sweep, grid: Floats) -> float:
    negative_total = sweep.negative_total

    def triangles(stretch: Stretch) -> float:
        # Steps at one rate are searched for together.
        firsts = np.flatnonzero(is_new(stretch.false_positives))
        heights = np.add.reduceat(stretch.positives * (stretch.tied == 0), firsts)
        rates = stretch.false_positives.take(firsts) / negative_total
        lowest, highest = grid.searchsorted(rates[[-1, 0]] - 10.0**-_RATE_DECIMALS)
        nearby = grid[max(lowest - 1, 0) : highest + 1]
        places = nearby.searchsorted(rates - 10.0**-_RATE_DECIMALS)
        widths = rates - nearby.take(places - 1, mode="clip")
        return float((heights * widths).sum() / 2)

    return sum(sweep.by_stretch(triangles)) / sweep.positive_total
