"""Areas under the ROC and precision-recall curves. Each score column is sorted once, for all of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, Totals, blocks, score_of, sorting, without_repeats
from evalreport.core.parallel import both, map_columns
from evalreport.metrics import macro_curve
from evalreport.metrics.averages import allowing_for_small_classes
from evalreport.metrics.estimates import Estimate, IntervalScale, size_of_average, undefined
from evalreport.metrics.sampling import Sampling
from evalreport.metrics.sweep import (
    Area,
    Sweep,
    places_of_positives,
    slot_edges,
    slots_among,
    split_places,
    weight_below,
)

AreaOf = Callable[[Sweep], Area]

AREA_SCALES: dict[AreaOf, IntervalScale] = {Sweep.roc_area: "area", Sweep.precision_recall_area: "share"}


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
    pooled: Sweep | None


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
        return _Ranker(truth, scores, sampling, is_whole=False).roc_of_classes()
    return rank(truth, scores, sampling).roc


def true_class_places(truth: Ints, scores: Floats, predicted: Ints | None) -> Ints:
    """For each case, how many classes come before the true one. The predicted class wins a tie, then the earlier."""
    own = score_of(scores, truth)
    ahead = np.zeros(len(truth), np.int16)
    for index, column in enumerate(scores):
        ahead += column > own
        tied = np.flatnonzero((column == own) & (truth != index))
        wins_tie = index < truth[tied]
        if predicted is not None:
            wins_tie = (predicted[tied] == index) | (wins_tie & (predicted[tied] != truth[tied]))
        ahead[tied] += wins_tie
    return ahead


@dataclass(frozen=True)
class _RankedClass:
    """One class against the rest."""

    sweep: Sweep
    places: Ints  # each case's, in the sweep


class _Ranker:
    """Sorting leaves each score's place in its class's sweep and in the pooled one. Slopes are looked up by those."""

    def __init__(self, truth: Ints, scores: Floats, sampling: Sampling, is_whole: bool = True) -> None:
        self._is_whole = is_whole  # or else only the classes' own sweeps are wanted
        self._truth = truth
        self._scores = scores
        self._sampling = sampling

        classes = len(scores)
        self._class_totals = sampling.totals_by(truth, classes)
        self._class_sizes = sampling.sizes_by_class(truth, classes)
        self._is_present = self._class_totals > 0
        self._macro_shares = self._is_present / self._is_present.sum()
        self._truth_shares = self._class_totals / sampling.total

        self._pooled_thresholds = without_repeats(np.sort(score_of(scores, truth)))
        # By class, and filled in as the classes are sorted.
        self._pooled_places: list[Ints] = [np.empty(0, np.int32)] * classes
        self._ranked: dict[int, _RankedClass] = {}
        self._kept_rates: dict[int, Floats] = {}

    def run(self) -> Ranking:
        """What one step has used is let go before the next takes its memory."""
        rows = len(self._truth)
        self._sort()
        sweeps = {index: ranked.sweep for index, ranked in self._ranked.items()}

        def of_pairs_and_curve() -> tuple[float, Estimate]:
            bulge = macro_curve.interpolation_bulge(list(sweeps.values()), list(self._kept_rates.values()))
            self._kept_rates.clear()
            return bulge, self._one_against_one()

        (pooled, micro), (bulge, one_against_one) = both(self._pooled, of_pairs_and_curve, rows)
        self._pooled_places.clear()
        roc, precision_recall = map_columns(lambda area_of: self._areas(area_of, micro[area_of]), AREA_SCALES, rows)
        curve_area = Estimate((roc.macro.value or 0.0) + bulge)
        return Ranking(roc, precision_recall, one_against_one, curve_area, sweeps, pooled)

    def roc_of_classes(self) -> Areas:
        """Each class's area, and their averages."""
        self._sort()
        return self._areas(Sweep.roc_area, micro=undefined("not-applicable"))

    def _sort(self) -> None:
        classes, rows = self._scores.shape
        for index, ranked in enumerate(map_columns(self._sort_once, range(classes), rows)):
            if ranked is not None:
                self._ranked[index] = ranked

    def _sort_once(self, index: int) -> _RankedClass | None:
        order, ordered = sorting(self._scores[index])
        is_member = (self._truth == index)[order]
        if self._is_whole:
            self._pooled_places[index] = self._placed_in_pool(order, ordered, is_member)
        if not self._is_present[index]:
            return None

        members = np.flatnonzero(is_member)
        thresholds = without_repeats(ordered[members])
        edges = slot_edges(ordered, thresholds)
        is_new_score = macro_curve.score_changes(ordered)
        del ordered
        weights = self._sampling.weights_of(order)
        in_order = np.arange(len(edges) - 1, dtype=_place_type(thresholds)).repeat(np.diff(edges))
        in_order[members] = places_of_positives(in_order[members], len(thresholds))
        negatives, positives = split_places(_totals_by_place([in_order], weights, thresholds))
        sweep = Sweep(thresholds, positives, negatives, len(members), len(order) - len(members))
        places = np.empty_like(in_order)
        places[order] = in_order
        del order, in_order, members
        if self._is_whole:
            self._kept_rates[index] = macro_curve.kept_rates(is_new_score, weights, edges[1:-1:2], sweep)
        return _RankedClass(sweep, places)

    def _placed_in_pool(self, order: Ints, ordered: Floats, is_member: Bools) -> Ints:
        """Each case's place in the pooled sweep, for one class's scores. The arguments are in their sorted order."""
        places = np.empty(len(order), _place_type(self._pooled_thresholds))
        for block in blocks(len(order)):
            slots = slots_among(self._pooled_thresholds, ordered[block])
            members = np.flatnonzero(is_member[block])
            slots[members] = places_of_positives(slots[members], len(self._pooled_thresholds))
            places[order[block]] = slots
        return places

    def _pooled(self) -> tuple[Sweep, dict[AreaOf, Estimate]]:
        """The sweep of every score, and its areas."""
        classes, rows = self._scores.shape
        totals = _totals_by_place(self._pooled_places, self._sampling.weights, self._pooled_thresholds)
        negatives, positives = split_places(totals)
        sweep = Sweep(self._pooled_thresholds, positives, negatives, rows, rows * (classes - 1))
        return sweep, {area_of: self._micro(area_of(sweep), scale) for area_of, scale in AREA_SCALES.items()}

    def _micro(self, area: Area, scale: IntervalScale) -> Estimate:
        slopes = np.zeros(len(self._truth))
        for places in self._pooled_places:
            _add_by_place(area.slopes, places, [(slopes, 1.0)])
        return replace(self._sampling.estimate(area.value, slopes, scale=scale), bias=area.allowances.bias)

    def _areas(self, area_of: AreaOf, micro: Estimate) -> Areas:
        per_class = [undefined("class-absent")] * len(self._scores)
        macro_slopes, weighted_slopes = np.zeros((2, len(self._truth)))
        for index, ranked in self._ranked.items():
            area = area_of(ranked.sweep)
            per_class[index] = self._of_class(index, area, AREA_SCALES[area_of])
            sums = [(macro_slopes, self._macro_shares[index]), (weighted_slopes, self._truth_shares[index])]
            _add_by_place(area.slopes, ranked.places, sums)
            del area
        return Areas(per_class, self._macro(per_class, macro_slopes), micro, self._weighted(per_class, weighted_slopes))

    def _of_class(self, index: int, area: Area, scale: IntervalScale) -> Estimate:
        sampling, ranked = self._sampling, self._ranked[index]
        size = min(float(self._class_sizes[index]), float(self._class_sizes.sum() - self._class_sizes[index]))
        if sampling.is_simple and not sampling.paired:
            # The cases in one place have one slope.
            variance = np.einsum("i,i,i", ranked.sweep.positives, area.positive_slopes, area.positive_slopes)
            variance += np.einsum("i,i,i", ranked.sweep.negatives, area.negative_slopes, area.negative_slopes)
            estimate = Estimate(area.value, float(variance), size, scale)
        else:
            estimate = sampling.estimate(area.value, area.slopes.take(ranked.places), size, scale)
        return area.allowances.added_to(replace(estimate, grain=max(estimate.step, self._heaviest_share(index))))

    def _heaviest_share(self, index: int) -> float:
        """As in Fay and Feuer's interval, the miss that a weighted sample lacks is as heavy as its heaviest case."""
        weights = self._sampling.weights
        if weights is None:
            return float(1 / self._class_totals[index])
        return float(weights.compress(self._truth == index).max() / self._class_totals[index])

    def _size(self, shares: Floats) -> float:
        """With two classes each area is the other's mirror, so their mean rests on the smaller class alone."""
        if np.count_nonzero(shares) == 2:
            return float(self._class_sizes[shares > 0].min())
        return size_of_average(shares, self._class_sizes)

    def _average(self, classes: list[Estimate], shares: Floats, value: float, slopes: Floats) -> Estimate:
        scale = classes[shares.argmax()].scale
        bias = float(shares @ [estimate.bias for estimate in classes])
        average = replace(self._sampling.estimate(value, slopes, self._size(shares), scale), bias=bias)
        return allowing_for_small_classes(average, shares, _values(classes), self._class_sizes)

    def _macro(self, classes: list[Estimate], slopes: Floats) -> Estimate:
        values = _values(classes)
        value = float(np.average(values, weights=self._is_present))
        return self._average(classes, self._macro_shares, value, slopes)

    def _weighted(self, classes: list[Estimate], slopes: Floats) -> Estimate:
        values = _values(classes)
        value = float(np.average(values, weights=self._class_totals))
        _add_by_place((values - value) / self._sampling.total, self._truth, [(slopes, 1.0)])  # through the shares
        return self._average(classes, self._truth_shares, value, slopes)

    def _one_against_one(self) -> Estimate:
        """Hand and Till's mean over ordered pairs of classes. Each case counts as a positive and as a negative."""
        present = np.count_nonzero(self._is_present)
        per_class_total = 1 / np.where(self._is_present, self._class_totals, 1)
        shares_of_class = self._sampling.weighted(per_class_total[self._truth])
        pairs_won = np.zeros(len(self._truth))
        for ranked in self._ranked.values():
            other_shares, _ = split_places(_totals_by_place([ranked.places], shares_of_class, ranked.sweep.thresholds))
            beaten, _ = weight_below(other_shares)
            del other_shares
            _add_by_place(ranked.sweep.pairs_in_order(beaten), ranked.places, [(pairs_won, 1.0)])
        del shares_of_class

        slopes = pairs_won
        slopes *= (per_class_total / (present * (present - 1)))[self._truth]
        by_class = np.bincount(self._truth, self._sampling.weighted(slopes), len(per_class_total))
        slopes -= (by_class * per_class_total)[self._truth]
        # Rounding in the shares must not turn a perfect ranking into an imperfect one.
        value = round(by_class.sum() / 2, 12)
        return self._sampling.estimate(value, slopes, self._size(self._macro_shares), "area")


def _values(classes: list[Estimate]) -> Floats:
    return np.array([estimate.value or 0.0 for estimate in classes])


def _place_type(thresholds: Floats) -> type[np.signedinteger]:
    """With many classes each has few thresholds, and a place for every score takes much memory."""
    if 3 * len(thresholds) < np.iinfo(np.int16).max:
        return np.int16
    return np.int32


def _totals_by_place(columns: Iterable[Ints], weights: Floats | None, thresholds: Floats) -> Totals:
    """The weight in each place, given each case's place in one or more columns."""
    totals: Totals = np.zeros(3 * len(thresholds) + 1, np.int32)
    if weights is not None:
        totals = np.zeros(len(totals))
    for places in columns:
        for block in blocks(len(places)):
            np.add.at(totals, places[block].astype(np.intp), np.int32(1) if weights is None else weights[block])
    return totals


def _add_by_place(by_place: Floats, places: Ints, sums: Sequence[tuple[Floats, float]]) -> None:
    """Adds the value of each case's place to each of some sums, times that sum's factor."""
    for block in blocks(len(places)):
        values = by_place.take(places[block])
        for total, factor in sums:
            total[block] += factor * values
