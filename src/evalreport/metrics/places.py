"""Where each case stands among the thresholds of a sweep.

The distinct scores of the positives are the only thresholds that matter. They cut the negatives into slots: slot 2j is
just under threshold j, slot 2j + 1 is tied with it, and the last slot is above them all.

All that a case does to a curve follows from its place. A negative's place is its slot, and the places of the positives
come after those, one for each threshold.
"""

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, Totals, places_among

TIED = slice(1, None, 2)  # the slots that are tied with a threshold

_SEARCHED_AT_A_TIME = 8_192  # scores; among fewer, halving again costs more than it saves
_FEW_THRESHOLDS = 4  # times fewer than the scores


def place_count(thresholds: int) -> int:
    """How many places so many thresholds make."""
    return 3 * thresholds + 1


def place_type(thresholds: int) -> type[np.signedinteger]:
    """With many classes each has few thresholds, and a place for every score takes much memory."""
    if place_count(thresholds) <= np.iinfo(np.int16).max:
        return np.int16
    return np.int32


def split_places(by_place: Totals) -> tuple[Totals, Totals]:
    """A view of the negatives' part, and one of the positives'."""
    slots = len(by_place) - len(by_place) // 3
    return by_place[:slots], by_place[slots:]


def with_positives(slots: Ints, is_positive: Bools, thresholds: int) -> Ints:
    """Turns slots into places, in their own array."""
    positives = np.flatnonzero(is_positive)
    slots[positives] = (slots.take(positives) >> 1) + (2 * thresholds + 1)
    return slots


def slots_among(thresholds: Floats, ordered: Floats) -> Ints:
    """The slot of each of some sorted scores. Whichever are fewer are searched for among the others."""
    if not len(ordered):
        return np.empty(0, np.int32)
    first = int(thresholds.searchsorted(ordered[0]))
    last = int(thresholds.searchsorted(ordered[-1], side="right"))
    within = thresholds[first:last]
    are_few = _FEW_THRESHOLDS * len(within) < len(ordered)
    if not are_few and len(ordered) > _SEARCHED_AT_A_TIME:
        # Thresholds crowd at the top, and negatives at the bottom.
        middle = len(ordered) // 2
        return np.concatenate([slots_among(thresholds, ordered[:middle]), slots_among(thresholds, ordered[middle:])])
    if len(within) < len(ordered):
        return np.arange(2 * first, 2 * last + 1, dtype=np.int32).repeat(_slot_sizes(ordered, within))
    below = places_among(within, ordered)
    is_tied = within.take(below, mode="clip") == ordered
    slots: Ints = 2 * (below.astype(np.int32) + first) + is_tied
    return slots


def _slot_sizes(ordered: Floats, thresholds: Floats) -> Ints:
    starts = places_among(ordered, thresholds)
    ends = starts + (ordered.take(starts) == thresholds)
    # Most ties are of one score, so only the longer ones are searched for again.
    longer = np.flatnonzero(ordered.take(ends, mode="clip") == thresholds)
    ends[longer] = ordered.searchsorted(thresholds[longer], side="right")
    edges = np.empty(2 * len(thresholds) + 2, np.intp)
    edges[0] = 0
    edges[1:-1:2] = starts
    edges[2:-1:2] = ends
    edges[-1] = len(ordered)
    return edges[1:] - edges[:-1]


def new_totals(thresholds: int, is_weighted: bool) -> Totals:
    """Zeros, for the cases in each place or for their weight."""
    return np.zeros(place_count(thresholds), np.float64 if is_weighted else np.int32)
