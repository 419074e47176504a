"""What happens as a threshold sweeps over one set of scores: the whole of an ROC and a precision-recall curve.

The distinct scores of the positives are the only thresholds that matter. They cut the negatives into slots: slot 2j is
just under threshold j, slot 2j + 1 is tied with it, and the last slot is above them all.

All that a case does to a curve follows from its place. A negative's place is its slot, and the places of the positives
come after those, one for each threshold.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from evalreport.core.arrays import Floats, Ints, Totals
from evalreport.metrics import small_samples
from evalreport.metrics.small_samples import Allowances

TIED = slice(1, None, 2)  # the slots that are tied with a threshold

Points = tuple[Floats, Floats]


def slot_edges(ordered: Floats, thresholds: Floats) -> Ints:
    """Where each slot starts among sorted scores, and where the last one ends."""
    starts = ordered.searchsorted(thresholds)
    edges = np.empty(2 * len(thresholds) + 2, np.int32)
    edges[0] = 0
    edges[1:-1:2] = starts
    edges[2:-1:2] = starts
    edges[-1] = len(ordered)

    # Most ties are of one score, so only the longer ones are searched for again.
    tied = np.flatnonzero(ordered.take(starts, mode="clip") == thresholds)
    ends = starts[tied] + 1
    longer = np.flatnonzero(ordered.take(ends, mode="clip") == thresholds[tied])
    ends[longer] = ordered.searchsorted(thresholds[tied[longer]], side="right")
    edges[2 * tied + 2] = ends
    return edges


def slots_among(thresholds: Floats, ordered: Floats) -> Ints:
    """The slot of each of some sorted scores, where the thresholds may be as many as the scores."""
    first, last = thresholds.searchsorted(ordered[[0, -1]])
    # A stable sort merges two sorted runs, in half the time of a search.
    merged = np.concatenate([ordered, thresholds[first:last]]).argsort(kind="stable")
    below = np.flatnonzero(merged < len(ordered)) - np.arange(-first, len(ordered) - first)
    slots: Ints = 2 * below + (thresholds.take(below, mode="clip") == ordered)
    return slots


def places_of_positives(slots: Ints, thresholds: int) -> Ints:
    """The places of the positives that are in these slots."""
    return slots // 2 + (2 * thresholds + 1)


def split_places(by_place: Totals) -> tuple[Totals, Totals]:
    """A view of the negatives' part, and one of the positives'."""
    slots = len(by_place) - len(by_place) // 3
    return by_place[:slots], by_place[slots:]


def weight_below(by_slot: Totals) -> tuple[Floats, float]:
    """For each threshold, the weight under it, with half of what is tied with it. And the weight in all."""
    up_to = (by_slot[:-1:2] + by_slot[TIED]).cumsum()
    below = by_slot[TIED] / -2
    below += up_to
    return below, float(up_to[-1] + by_slot[-1])


def _from_the_top(by_threshold: Totals) -> Totals:
    """For each threshold, the sum over it and those above."""
    return by_threshold[::-1].cumsum(dtype=by_threshold.dtype)[::-1]


def weight_reaching(scores: Floats, weights: Floats | None, thresholds: Floats) -> Floats:
    """For each threshold, the weight of the cases that score that much or more."""
    if weights is None:
        return (len(scores) - np.sort(scores).searchsorted(thresholds)).astype(np.float64)
    order = scores.argsort()
    at_or_above = np.append(weights[order][::-1].cumsum()[::-1], 0)
    return at_or_above[scores[order].searchsorted(thresholds)]


@dataclass(frozen=True)
class Area:
    """The area under a curve, and how it moves with the weight of one case."""

    value: float
    slopes: Floats  # in each place
    allowances: Allowances = field(default_factory=Allowances)

    @property
    def negative_slopes(self) -> Floats:
        """In each slot."""
        return split_places(self.slopes)[0]

    @property
    def positive_slopes(self) -> Floats:
        """At each threshold."""
        return split_places(self.slopes)[1]


@dataclass(frozen=True)
class Sweep:
    """The weight of the positives at each threshold, and of the negatives in each slot.

    There can be a threshold for each case, so the areas are worked out in place.
    """

    thresholds: Floats  # rising
    positives: Totals
    negatives: Totals
    positive_count: int  # of real cases
    negative_count: int

    @property
    def places(self) -> int:
        """How many there are."""
        return len(self.negatives) + len(self.positives)

    def cumulative_totals(self) -> tuple[Totals, Totals]:
        """The true and false positives at each threshold."""
        return _from_the_top(self.positives), _from_the_top(self.negatives[TIED] + self.negatives[2::2])

    def pairs_in_order(self, beaten: Floats) -> Floats:
        """For each place, the share of the other side that is ranked rightly against it, a tie counting half.

        For a negative that is the positives above it. For a positive it is `beaten`, the negatives under it.
        """
        shares = np.empty(self.places)
        outranked, of_positives = split_places(shares)
        of_positives[:] = beaten
        at_or_above = _from_the_top(self.positives)
        np.divide(at_or_above, at_or_above[0], out=outranked[:-1:2])
        outranked[-1] = 0
        np.add(outranked[:-1:2], outranked[2::2], out=outranked[TIED])
        outranked[TIED] /= 2
        return shares

    def roc_area(self) -> Area:
        """With DeLong's influences."""
        beaten, negatives = weight_below(self.negatives)
        beaten /= negatives
        value = float(np.average(beaten, weights=self.positives))
        slopes = self.pairs_in_order(beaten)
        slopes -= value
        negative_slopes, positive_slopes = split_places(slopes)
        negative_slopes *= _unbiasing(self.negative_count) / negatives
        positive_slopes *= _unbiasing(self.positive_count) / self.positives.sum()
        return Area(value, slopes)

    def precision_recall_area(self) -> Area:
        """The average precision."""
        true_positives, predicted_positive = self.cumulative_totals()
        predicted_positive += true_positives
        precision = true_positives / predicted_positive
        positives = float(self.positives.sum())
        value = float(np.average(precision, weights=self.positives))

        # A case moves the precision at every threshold that it reaches.
        leverage = self.positives / positives
        leverage /= predicted_positive
        del true_positives, predicted_positive
        area = Area(value, np.empty(self.places))
        negative_slopes, positive_slopes = split_places(area.slopes)
        np.subtract(1, precision, out=positive_slopes)
        positive_slopes *= leverage
        positive_slopes.cumsum(out=positive_slopes)
        leverage *= precision
        leverage.cumsum(out=leverage)
        negative_slopes[0] = 0
        np.negative(leverage, out=negative_slopes[TIED])
        np.negative(leverage, out=negative_slopes[2::2])
        precision -= value
        precision /= positives
        positive_slopes += precision

        negative_weight = float(self.negatives.sum() / self.negative_count)
        if not small_samples.are_few(self.positive_count, positives, negative_weight):
            return area
        true_positives, false_positives = self.cumulative_totals()
        curve = small_samples.PrecisionCurve(
            value=value,
            positives=self.positives,
            negatives=self.negatives,
            true_positives=true_positives,
            false_positives=false_positives,
            negative_slopes=negative_slopes,
            positive_weight=positives / self.positive_count,
            negative_weight=negative_weight,
        )
        return replace(area, allowances=small_samples.of_average_precision(curve))

    def roc_points(self) -> Points:
        """False and true positive rates at every corner, from (0, 0) to (1, 1)."""
        false_rates, true_rates = np.zeros((2, len(self.negatives) + 1))
        false_positives = _from_the_top(self.negatives)[::-1]
        np.divide(false_positives, false_positives[-1], out=false_rates[1:])
        true_positives = _from_the_top(self.positives)[::-1]
        np.divide(true_positives, true_positives[-1], out=true_rates[2::2])
        true_rates[3::2] = true_rates[2::2]
        return false_rates, true_rates

    def precision_recall_points(self) -> Points:
        """The steps whose area is the average precision."""
        true_positives, predicted_positive = (totals[::-1] for totals in self.cumulative_totals())
        predicted_positive += true_positives
        recall, precision = np.zeros((2, 2 * len(self.positives)))
        np.divide(true_positives, true_positives[-1], out=recall[1::2])
        recall[2::2] = recall[1:-1:2]
        np.divide(true_positives, predicted_positive, out=precision[::2])
        precision[1::2] = precision[::2]
        return recall, precision


def _unbiasing(count: int) -> float:
    """DeLong's variance divides by n - 1."""
    return float(np.sqrt(count / max(count - 1, 1)))
