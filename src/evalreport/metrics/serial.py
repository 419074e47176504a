"""How much more two series agree by chance where each comes in runs, by Bartlett's formula."""

import numpy as np
from msgspec import Struct

from evalreport.core.arrays import Floats
from evalreport.metrics.estimates import NO_VARIANCE, sum_of_squares

_SLOWEST_DECAY = 0.98  # it is a ratio of two estimates, and mere noise where there are no runs


class Memory(Struct, frozen=True):
    """A value's correlation with the next, and the share of that which is left after each further step."""

    correlation: float
    decay: float


def memory(values: Floats) -> Memory:
    """Of a series whose mean is 0."""
    with_next = float(np.einsum("i,i", values[1:], values[:-1]))
    if with_next < NO_VARIANCE:
        return Memory(0.0, 0.0)
    with_next_but_one = float(np.einsum("i,i", values[2:], values[:-2]))
    decay = min(max(with_next_but_one / with_next, 0.0), _SLOWEST_DECAY)
    return Memory(with_next / sum_of_squares(values), decay)


def serial_effect(first: Memory, second: Memory) -> float:
    """The variance of the sum of two unrelated series' products, over what it would be without runs."""
    return 1 + 2 * first.correlation * second.correlation / (1 - first.decay * second.decay)
