"""What happens as a threshold sweeps over one set of scores: the whole of an ROC and a precision-recall curve.

`places` says what the thresholds and slots are. There can be a threshold for each case, so they are worked through in
stretches.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from evalreport.core.arrays import Floats, Ints, Totals, blocks, slope_type
from evalreport.core.parallel import map_blocks
from evalreport.metrics import small_samples
from evalreport.metrics.places import TIED, place_count, split_places
from evalreport.metrics.small_samples import Allowances

_OUTLINE_STEPS = 20_000  # along each axis of a curve, which a figure draws with a hundredth of them

Points = tuple[Floats, Floats]


def weight_reaching(scores: Floats, weights: Floats | None, thresholds: Floats) -> Floats:
    """For each threshold, the weight of the cases that score that much or more."""

    def of_block(block: slice) -> Floats:
        part = scores[block]
        if weights is None:
            return (len(part) - np.sort(part).searchsorted(thresholds)).astype(np.float64)
        order = part.argsort()
        at_or_above: Floats = np.append(_from_the_top(weights[block][order]), 0)
        return at_or_above[part[order].searchsorted(thresholds)]

    reaching = np.zeros(len(thresholds))
    # Each block is searched for every threshold, so with many of those the scores are taken whole.
    parts = blocks(len(scores)) if len(thresholds) <= _OUTLINE_STEPS else [slice(None)]
    for of_part in map_blocks(of_block, parts):
        reaching += of_part
    return reaching


def _from_the_top(by_threshold: Totals) -> Totals:
    """For each threshold, the sum over it and those above."""
    if by_threshold.dtype.kind == "f":
        return by_threshold[::-1].cumsum()[::-1]
    # Counts are not rounded, so they can be summed upwards, which is three times as fast.
    at_or_under = by_threshold.cumsum(dtype=by_threshold.dtype)
    sums: Totals = at_or_under[-1:] - at_or_under
    sums += by_threshold
    return sums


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
class Stretch:
    """Some neighbouring thresholds of a sweep. Each array has an entry for each of them."""

    thresholds: slice
    positives: Totals
    tied: Totals  # the negatives
    true_positives: Totals
    false_positives: Totals

    @property
    def tied_slots(self) -> slice:
        """The slots at its thresholds."""
        return slice(2 * self.thresholds.start + 1, 2 * self.thresholds.stop, 2)

    @property
    def slots_above(self) -> slice:
        """The slots just above its thresholds."""
        return slice(2 * self.thresholds.start + 2, 2 * self.thresholds.stop + 1, 2)

    def outranking(self) -> Floats:
        """The negatives above each threshold, with half of those that are tied with it."""
        negatives: Floats = self.tied * -0.5
        negatives += self.false_positives
        return negatives


@dataclass(frozen=True)
class Sweep:
    """The weight of the positives at each threshold, from the lowest up, and of the negatives in each slot."""

    positives: Totals
    negatives: Totals
    positive_count: int  # of real cases
    negative_count: int

    @cached_property
    def positive_total(self) -> float:
        """The weight of the positives."""
        return float(self._lowest_stretch.true_positives[0])

    @cached_property
    def negative_total(self) -> float:
        """The weight of the negatives."""
        return float(self._lowest_stretch.false_positives[0] + self.negatives[0])

    @cached_property
    def _starts(self) -> list[tuple[slice, Totals, Totals]]:
        """Each stretch's thresholds, with the positives and the negatives that are above it."""
        starts = []
        positives_above, negatives_above = self.positives.dtype.type(0), self.negatives.dtype.type(0)
        for block in reversed(blocks(len(self.positives))):
            starts.append((block, positives_above, negatives_above))
            positives_above += self.positives[block].sum(dtype=self.positives.dtype)
            negatives_above += self.negatives[2 * block.start + 1 : 2 * block.stop + 1].sum(dtype=self.negatives.dtype)
        return starts[::-1]

    @cached_property
    def _lowest_stretch(self) -> Stretch:
        """It is kept, since most sweeps have no other."""
        return self._stretch(*self._starts[0])

    def _stretch(self, block: slice, positives_above: Totals, negatives_above: Totals) -> Stretch:
        slots = self.negatives[2 * block.start + 1 : 2 * block.stop + 1]
        true_positives = _from_the_top(self.positives[block]) + positives_above
        false_positives = _from_the_top(slots[::2] + slots[1::2]) + negatives_above
        return Stretch(block, self.positives[block], slots[::2], true_positives, false_positives)

    def by_stretch[OfStretch](self, task: Callable[[Stretch], OfStretch]) -> list[OfStretch]:
        """What a task gives for each stretch, from the lowest up."""
        of_lowest = task(self._lowest_stretch)
        return [of_lowest, *map_blocks(lambda start: task(self._stretch(*start)), self._starts[1:])]

    def cumulative_totals(self) -> tuple[Totals, Totals]:
        """The true and false positives at every threshold."""
        return _from_the_top(self.positives), _from_the_top(self.negatives[TIED] + self.negatives[2::2])

    def _new_slopes(self) -> Floats:
        kind = slope_type(self.positive_count + self.negative_count)  # that of the sums which they are added to
        return np.empty(place_count(len(self.positives)), kind)

    def roc_area(self) -> Area:
        """With DeLong's influences."""
        negative_scale = _unbiasing(self.negative_count) / self.negative_total
        return self.scaled_roc_area(negative_scale, _unbiasing(self.positive_count) / self.positive_total)

    def scaled_roc_area(self, negative_scale: float, positive_scale: float) -> Area:
        """A slope is its scale, times how far the case's share of pairs in the wrong order is under that of all cases.

        A tie counts half.
        """
        positive_total, negative_total = self.positive_total, self.negative_total
        pairs_lost = self.by_stretch(lambda stretch: _sum_of_products(stretch.positives, stretch.outranking()))
        pairs = positive_total * negative_total
        area = Area(max(pairs - sum(pairs_lost), 0.0) / pairs, self._new_slopes())
        share_lost = 1 - area.value
        negative_slopes, positive_slopes = split_places(area.slopes)
        negative_slopes[0] = share_lost * negative_scale

        def fill(stretch: Stretch) -> None:
            positive_slopes[stretch.thresholds] = (share_lost - stretch.outranking() / negative_total) * positive_scale
            positives_above = stretch.true_positives - stretch.positives
            slopes = (positives_above / positive_total - area.value) * negative_scale
            negative_slopes[stretch.slots_above] = slopes
            slopes += stretch.positives * (negative_scale / positive_total / 2)
            negative_slopes[stretch.tied_slots] = slopes

        self.by_stretch(fill)
        return area

    def precision_recall_area(self) -> Area:
        """The average precision. A case moves the precision at every threshold that it reaches."""
        positive_total = self.positive_total
        sums = np.array(self.by_stretch(_precision_sums))
        # Its shortfall is what is summed, so that a perfect ranking has exactly 1.
        shortfall = float(sums[:, 0].sum() / positive_total)
        area = Area(1 - shortfall, self._new_slopes())
        negative_slopes, positive_slopes = split_places(area.slopes)
        negative_slopes[0] = 0
        sums_under = np.vstack([np.zeros(3), sums.cumsum(axis=0)])
        sums_by_start = {block.start: under for (block, _, _), under in zip(self._starts, sums_under, strict=False)}

        def fill(stretch: Stretch) -> None:
            _, gains_under, losses_under = sums_by_start[stretch.thresholds.start]
            false_shares, gains, losses = _precision_terms(stretch)
            gains[0] += gains_under
            losses[0] += losses_under
            of_positives = gains.cumsum(out=gains)
            of_positives += shortfall
            of_positives -= false_shares
            positive_slopes[stretch.thresholds] = of_positives / positive_total
            of_negatives = losses.cumsum(out=losses)
            of_negatives /= -positive_total
            negative_slopes[stretch.tied_slots] = of_negatives
            negative_slopes[stretch.slots_above] = of_negatives

        self.by_stretch(fill)
        return self._allowing_for_few_positives(area)

    def _allowing_for_few_positives(self, area: Area) -> Area:
        negative_weight = self.negative_total / self.negative_count
        if not small_samples.are_few(self.positive_count, self.positive_total, negative_weight):
            return area
        true_positives, false_positives = self.cumulative_totals()
        curve = small_samples.PrecisionCurve(
            value=area.value,
            positives=self.positives,
            negatives=self.negatives,
            true_positives=true_positives,
            false_positives=false_positives,
            negative_slopes=area.negative_slopes,
            positive_weight=self.positive_total / self.positive_count,
            negative_weight=negative_weight,
        )
        return replace(area, allowances=small_samples.of_average_precision(curve))

    def variance_of(self, area: Area) -> float:
        """The sum of all cases' squared slopes, where each has a weight of 1."""

        def of_places(totals: Totals, slopes: Floats) -> float:
            def of_block(block: slice) -> float:
                return _sum_of_products(totals[block], np.square(slopes[block], dtype=np.float64))

            return sum(map_blocks(of_block, blocks(len(totals))))

        return of_places(self.positives, area.positive_slopes) + of_places(self.negatives, area.negative_slopes)

    @cached_property
    def outline(self) -> Sweep:
        """For drawing: the same curves, with their least steps merged where there are very many."""
        if len(self.positives) <= 2 * _OUTLINE_STEPS:
            return self
        by_stretch = self.by_stretch(self._corners)
        kept, true_positives, false_positives = (np.concatenate(parts) for parts in zip(*by_stretch, strict=True))
        negatives = np.empty(2 * len(kept) + 1, self.negatives.dtype)
        negatives[0] = self.negatives[0]
        negatives[TIED] = self.negatives[TIED][kept]
        negatives[2::2] = (-np.diff(false_positives, append=0) - negatives[TIED]).clip(min=0)
        return replace(self, positives=-np.diff(true_positives, append=0), negatives=negatives)

    def _corners(self, stretch: Stretch) -> tuple[Ints, Totals, Totals]:
        """The thresholds on both sides of each step of the outline, with their true and false positives."""
        travelled = stretch.true_positives * (_OUTLINE_STEPS / self.positive_total)
        travelled += stretch.false_positives * (_OUTLINE_STEPS / self.negative_total)
        steps = travelled.astype(np.int32)
        changes = steps[1:] != steps[:-1]
        is_corner = np.ones(len(steps), bool)
        is_corner[1:-1] = changes[1:] | changes[:-1]
        corners = np.flatnonzero(is_corner)
        return stretch.thresholds.start + corners, stretch.true_positives[corners], stretch.false_positives[corners]

    def roc_points(self) -> Points:
        """False and true positive rates at every corner of the outline, from (0, 0) to (1, 1)."""
        outline = self.outline
        false_rates, true_rates = np.zeros((2, len(outline.negatives) + 1))
        false_positives = _from_the_top(outline.negatives)[::-1]
        np.divide(false_positives, false_positives[-1], out=false_rates[1:])
        true_positives = _from_the_top(outline.positives)[::-1]
        np.divide(true_positives, true_positives[-1], out=true_rates[2::2])
        true_rates[3::2] = true_rates[2::2]
        return false_rates, true_rates

    def precision_recall_points(self) -> Points:
        """The steps of the outline, whose area is the average precision."""
        true_positives, predicted_positive = (totals[::-1] for totals in self.outline.cumulative_totals())
        predicted_positive += true_positives
        recall, precision = np.zeros((2, 2 * len(true_positives)))
        np.divide(true_positives, true_positives[-1], out=recall[1::2])
        recall[2::2] = recall[1:-1:2]
        np.divide(true_positives, predicted_positive, out=precision[::2])
        precision[1::2] = precision[::2]
        return recall, precision


def _precision_terms(stretch: Stretch) -> tuple[Floats, Floats, Floats]:
    """At each threshold: 1 less the precision; what one more positive there gains; and what one more negative loses."""
    flagged = np.add(stretch.true_positives, stretch.false_positives, dtype=np.float64)
    false_shares = stretch.false_positives / flagged
    leverages = np.divide(stretch.positives, flagged, out=flagged)
    gains = leverages * false_shares
    leverages -= gains
    return false_shares, gains, leverages


def _precision_sums(stretch: Stretch) -> tuple[float, float, float]:
    false_shares, gains, losses = _precision_terms(stretch)
    return _sum_of_products(stretch.positives, false_shares), gains.sum(), losses.sum()


def _sum_of_products(totals: Totals, values: Floats) -> float:
    return float(np.einsum("i,i", totals.astype(np.float64, copy=False), values))


def _unbiasing(count: int) -> float:
    """DeLong's variance divides by n - 1."""
    return float(np.sqrt(count / max(count - 1, 1)))
