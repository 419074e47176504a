"""Fisher's sign-flip test: if two models are alike, each case's lean towards one could as well be towards the other.

The chance of every total is worked out by convolution, so the p value needs no random draws, does not depend on the
order of the rows, and is resolved however small it is.
"""

import math

import numpy as np
lazy from scipy.special import ndtr

from evalreport.core.arrays import Floats
from evalreport.metrics.estimates import sum_of_squares

_FLIPPED = 128  # the largest leans; the sum of any others is as good as normal
_GRID = 8192  # the steps to which those are rounded, in all
_ROUNDING = 1e-9  # of the largest lean


def sign_flip_test(leans: Floats) -> float:
    """The two-sided p value of the sum of these independent leans."""
    sizes = abs(leans)
    leans = leans[sizes > _ROUNDING * sizes.max()]
    if not len(leans):
        return 1.0
    by_size = abs(leans).argpartition(max(len(leans) - _FLIPPED, 0))
    largest, others = leans[by_size[-_FLIPPED:]], leans[by_size[:-_FLIPPED]]

    # Rounding ignores the signs, so the test is exact for the rounded leans. The offset keeps equal ones equal.
    step = abs(largest).sum() / _GRID
    steps = np.floor(abs(largest) / step + 0.5 + _ROUNDING).astype(np.int64)
    chances = _chances_of_sums(steps.tolist())
    totals = 2 * np.arange(len(chances)) - steps.sum()
    seen = abs(float(np.sign(largest) @ steps) + others.sum() / step)
    if not len(others):
        return min(1.0, float(chances[abs(totals) >= seen].sum()))
    # Half the distance between two totals is the correction for continuity.
    seen -= abs(others).mean() / step
    spread = math.sqrt(sum_of_squares(others)) / step
    return min(1.0, 2 * float((chances * ndtr((totals - seen) / spread)).sum()))


def _chances_of_sums(steps: list[int]) -> Floats:
    """For each number from 0 up, the chance that a random subset of the steps adds up to it."""
    chances = np.zeros(sum(steps) + 1)
    chances[0] = 1
    reached = 1
    for step in sorted(steps):
        halves = chances[:reached] / 2
        chances[:reached] = halves
        chances[step : step + reached] += halves
        reached += step
    return chances
