"""The area of the mean of the classes' ROC curves, as tutorials work it out: on the points that scikit-learn keeps."""

from collections.abc import Sequence

import numpy as np

from evalreport.core.arrays import Floats, is_new, places_among, sort_in_place
from evalreport.metrics.sweep import Stretch, Sweep

_RATE_DECIMALS = 13  # sums of weights that are equal on paper differ beyond this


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
        places = places_among(nearby, rates - 10.0**-_RATE_DECIMALS)
        widths = rates - nearby.take(places - 1, mode="clip")
        return float((heights * widths).sum() / 2)

    return sum(sweep.by_stretch(triangles)) / sweep.positive_total
