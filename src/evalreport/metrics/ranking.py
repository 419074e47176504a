"""Areas under the ROC and precision-recall curves. Each score column is sorted once, for all of them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalreport.core.arrays import (
    Floats,
    Ints,
    blocks,
    filled,
    looked_up,
    score_in_block,
    score_of,
    slope_type,
    sort_in_place,
    sorting,
    totals_by,
    without_repeats,
)
from evalreport.core.parallel import for_blocks, map_columns, side_by_side
from evalreport.metrics import macro_curve, small_samples
from evalreport.metrics.averages import allowing_for_small_classes
from evalreport.metrics.case_places import CasePlaces
from evalreport.metrics.estimates import Estimate, IntervalScale, size_of_average, undefined
from evalreport.metrics.places import new_totals, slots_among, split_places, with_positives
from evalreport.metrics.sampling import Sampling
from evalreport.metrics.steps import RankedClass, SortedCases, ranked_class
from evalreport.metrics.sweep import Area, Sweep

AreaOf = Callable[[Sweep], Area]

AREA_SCALES: dict[AreaOf, IntervalScale] = {Sweep.roc_area: "area", Sweep.precision_recall_area: "precision"}


@dataclass(frozen=True)
class Areas:
    """The areas under one kind of curve, of each class against the rest."""

    per_class: list[Estimate]
    macro: Estimate  # over the classes where it is defined
    micro: Estimate  # of every score, pooled
    weighted: Estimate


@dataclass(frozen=True)
class Ranking:
    """How well the scores order the cases."""

    roc: Areas
    precision_recall: Areas
    one_against_one: Estimate
    macro_curve: Estimate
    sweeps: dict[int, Sweep]  # of the classes that have both positives and negatives
    pooled: Sweep | None  # for drawing


def rank(truth: Ints, scores: Floats, sampling: Sampling) -> Ranking:
    """`scores` has a row for each class."""
    if truth.min() < truth.max():
        return _Ranker(truth, scores, sampling).run()
    missing = undefined("one-class")
    areas = Areas([missing] * len(scores), missing, missing, missing)
    return Ranking(areas, areas, missing, missing, {}, None)


def roc_of_classes(truth: Ints, scores: Floats, sampling: Sampling) -> Areas:
    """`rank(...).roc` without the pooled area, in a third of the time."""
    if truth.min() < truth.max():
        return _Ranker(truth, scores, sampling).roc_of_classes()
    return rank(truth, scores, sampling).roc


def true_class_places(truth: Ints, scores: Floats, predicted: Ints | None) -> Ints:
    """For each case, how many classes come before the true one. The predicted class wins a tie, then the earlier."""

    def of_block(block: slice) -> Ints:
        own = score_in_block(scores, truth, block)
        ahead, level = np.zeros((2, len(own)), np.int16)
        for column in scores[:, block]:
            ahead += column > own
            level += column == own
        tied = np.flatnonzero(level > 1)
        if len(tied):
            ahead[tied] += _ties_lost(truth, scores, predicted, block.start + tied)
        return ahead

    return filled(of_block, len(truth), np.int16)


def _ties_lost(truth: Ints, scores: Floats, predicted: Ints | None, cases: Ints) -> Ints:
    """For each of these cases, the classes that have the true one's score and come before it."""
    own_classes = truth[cases]
    own_scores = scores[own_classes, cases]
    called = None if predicted is None else predicted[cases]
    lost = np.zeros(len(cases), np.int16)
    for index, column in enumerate(scores):
        comes_first = index < own_classes
        if called is not None:
            comes_first = (called != own_classes) & (comes_first | (called == index))
        lost += comes_first & (column.take(cases) == own_scores)
    return lost


class _Ranker:
    """Sorting leaves each score's place in its class's sweep and in the pooled one. Slopes are looked up by those."""

    def __init__(self, truth: Ints, scores: Floats, sampling: Sampling) -> None:
        self._truth = truth
        self._scores = scores
        self._sampling = sampling

        classes = len(scores)
        self._class_totals = sampling.totals_by(truth, classes)
        self._class_sizes = sampling.sizes_by_class(truth, classes)
        self._is_present = self._class_totals > 0
        self._macro_shares = self._is_present / self._is_present.sum()
        self._truth_shares = self._class_totals / sampling.total

        # These are filled in as the classes are sorted.
        self._ranked: dict[int, RankedClass] = {}
        self._pooled_places: dict[int, CasePlaces] = {}
        self._corner_rates: list[Floats] = []

    def run(self) -> Ranking:
        """What one step has used is let go before the next takes its memory."""
        rows = len(self._truth)
        pooled_thresholds = _distinct(score_of(self._scores, self._truth))
        self._sort(pooled_thresholds)
        threshold_count = len(pooled_thresholds)
        del pooled_thresholds
        sweeps = {index: ranked.sweep for index, ranked in self._ranked.items()}
        with side_by_side(rows, has_short_steps=True) as tasks:
            bulge = tasks.submit(macro_curve.interpolation_bulge, list(sweeps.values()), self._corner_rates)
            # The longest come first, so that the threads end together.
            one_against_one = tasks.submit(self._one_against_one)
            of_precision = tasks.submit(self._areas, Sweep.precision_recall_area)
            of_roc = tasks.submit(self._areas, Sweep.roc_area)
            pooling = tasks.submit(self._pooled_sweep, threshold_count)
        self._ranked.clear()
        pooled = pooling.result()
        roc_micro, precision_micro = map_columns(partial(self._micro, pooled), AREA_SCALES, rows)
        roc = replace(of_roc.result(), micro=roc_micro)
        return Ranking(
            roc=roc,
            precision_recall=replace(of_precision.result(), micro=precision_micro),
            one_against_one=one_against_one.result() or roc.macro,
            macro_curve=Estimate((roc.macro.value or 0.0) + bulge.result()),
            sweeps=sweeps,
            pooled=pooled.outline,
        )

    def roc_of_classes(self) -> Areas:
        """Each class's area, and their averages."""
        self._sort(pooled_thresholds=None)
        return self._areas(Sweep.roc_area)

    def _sort(self, pooled_thresholds: Floats | None) -> None:
        classes, rows = self._scores.shape
        sort_once = partial(self._sort_once, pooled_thresholds)
        for index, ranked in enumerate(map_columns(sort_once, range(classes), rows, has_short_steps=True)):
            if ranked is not None:
                self._ranked[index] = ranked

    def _sort_once(self, pooled_thresholds: Floats | None, index: int) -> RankedClass | None:
        order, ordered = sorting(self._scores[index])
        cases = SortedCases(order, ordered, looked_up(self._truth == index, order))
        if pooled_thresholds is not None:
            self._pooled_places[index] = _places_among(pooled_thresholds, cases)
        if not self._is_present[index]:
            return None
        stepped = cases.stepped(self._sampling.weights)
        del cases, ordered
        ranked, corner_rates = ranked_class(stepped)
        self._corner_rates += corner_rates
        return ranked

    def _pooled_sweep(self, thresholds: int) -> Sweep:
        """The sweep of every score."""
        classes, rows = self._scores.shape
        totals = new_totals(thresholds, is_weighted=self._sampling.weights is not None)
        for index in range(classes):
            self._pooled_places[index].count_into(totals, self._sampling.weights)
        negatives, positives = split_places(totals)
        return Sweep(positives, negatives, rows, rows * (classes - 1))

    def _new_slopes(self) -> Floats:
        return np.zeros(len(self._truth), slope_type(len(self._truth)))

    def _micro(self, pooled: Sweep, area_of: AreaOf) -> Estimate:
        area = area_of(pooled)
        slopes = self._new_slopes()
        for index in range(len(self._scores)):
            self._pooled_places[index].add_values(area.slopes, [(slopes, 1.0)])
        estimate = self._sampling.estimate(area.value, slopes, scale=AREA_SCALES[area_of])
        return area.allowances.added_to(estimate)

    def _areas(self, area_of: AreaOf) -> Areas:
        """All but the pooled one."""
        per_class = [undefined("class-absent")] * len(self._scores)
        macro_slopes, weighted_slopes = self._new_slopes(), self._new_slopes()
        for index, ranked in self._ranked.items():
            area = area_of(ranked.sweep)
            per_class[index] = self._of_class(index, area, AREA_SCALES[area_of])
            sums = [(macro_slopes, self._macro_shares[index]), (weighted_slopes, self._truth_shares[index])]
            ranked.places.add_values(area.slopes, sums)
            del area
        macro, weighted = self._macro(per_class, macro_slopes), self._weighted(per_class, weighted_slopes)
        return Areas(per_class, macro, undefined("not-applicable"), weighted)

    def _of_class(self, index: int, area: Area, scale: IntervalScale) -> Estimate:
        sampling, ranked = self._sampling, self._ranked[index]
        size = min(float(self._class_sizes[index]), float(self._class_sizes.sum() - self._class_sizes[index]))
        if sampling.is_simple and not sampling.paired:
            estimate = Estimate(area.value, ranked.sweep.variance_of(area), size, scale)
        else:
            estimate = sampling.estimate(area.value, ranked.places.values(area.slopes), size, scale)
        return area.allowances.added_to(replace(estimate, grain=max(estimate.step, self._share_of_a_miss(index))))

    def _share_of_a_miss(self, index: int) -> float:
        weights = self._sampling.weights
        if weights is None:
            return float(1 / self._class_totals[index])
        return small_samples.share_of_a_miss(weights, self._truth == index, self._scores[index])

    def _size(self, shares: Floats) -> float:
        """A case is also a negative of the other classes, so a miss lowers their areas too.

        With two classes each area is the other's mirror, so their mean rests on the smaller class alone.
        """
        classes = int(np.count_nonzero(shares))
        if classes == 2:
            return float(self._class_sizes[shares > 0].min())
        return size_of_average(shares, self._class_sizes) * (classes - 1) / classes

    def _average(self, classes: list[Estimate], shares: Floats, value: float, slopes: Floats) -> Estimate:
        scale = classes[shares.argmax()].scale
        average = self._sampling.estimate(value, slopes, self._size(shares), scale)
        average = small_samples.of_classes(average, classes, shares)
        return allowing_for_small_classes(average, shares, _values(classes), self._class_sizes)

    def _macro(self, classes: list[Estimate], slopes: Floats) -> Estimate:
        values = _values(classes)
        value = float(np.average(values, weights=self._is_present))
        return self._average(classes, self._macro_shares, value, slopes)

    def _weighted(self, classes: list[Estimate], slopes: Floats) -> Estimate:
        values = _values(classes)
        value = float(np.average(values, weights=self._class_totals))
        through_shares = (values - value) / self._sampling.total
        for block in blocks(len(slopes)):
            slopes[block] += through_shares.take(self._truth[block])
        return self._average(classes, self._truth_shares, value, slopes)

    def _one_against_one(self) -> Estimate | None:
        """Hand and Till's mean over ordered pairs of classes. None for two, of which it is the macro average.

        It is the mean of the classes' areas where each other class's negatives weigh 1 in all.
        """
        present = np.count_nonzero(self._is_present)
        if present == 2:
            return None
        per_class_total = 1 / np.where(self._is_present, self._class_totals, 1)
        shares_of_class = self._sampling.weighted(looked_up(per_class_total, self._truth))
        values = []
        slopes = self._new_slopes()
        for ranked in self._ranked.values():
            totals = new_totals(len(ranked.sweep.positives), is_weighted=True)
            ranked.places.count_into(totals, shares_of_class)
            area = replace(ranked.sweep, negatives=split_places(totals)[0]).scaled_roc_area(1 / (present - 1), 1.0)
            del totals
            values.append(area.value)
            ranked.places.add_values(area.slopes, [(slopes, 1 / present)])
        del shares_of_class

        # A case's weight also lessens the share of each other case of its class.
        means = totals_by(self._truth, len(per_class_total), self._sampling.weighted(slopes)) * per_class_total
        for block in blocks(len(slopes)):
            slopes[block] -= means.take(self._truth[block])
            slopes[block] *= per_class_total.take(self._truth[block])
        return self._sampling.estimate(float(np.mean(values)), slopes, self._size(self._macro_shares), "area")


def _values(classes: list[Estimate]) -> Floats:
    return np.array([estimate.value or 0.0 for estimate in classes])


def _distinct(scores: Floats) -> Floats:
    """The distinct scores, rising. The array is sorted in place."""
    sort_in_place(scores)
    return without_repeats(scores)


def _places_among(thresholds: Floats, cases: SortedCases) -> CasePlaces:
    """Each case's place among thresholds that other scores have a part in too."""
    lowest = int(cases.scores.searchsorted(thresholds[0]))
    places = CasePlaces.new(cases.order, lowest, len(thresholds))

    def place(span: slice) -> None:
        slots = slots_among(thresholds, cases.scores[span])
        rows = cases.order[span].astype(np.intp)
        places.put(span, rows, with_positives(slots, cases.is_positive[span], len(thresholds)))

    for_blocks(place, blocks(len(cases.order), lowest))
    return places
