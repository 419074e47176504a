"""How well the scores rank each label's cases, and each case's labels. Each label's scores are sorted once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalreport.core.arrays import Floats, Ints, sorting
from evalreport.core.multilabel import LabelMatrix, cases_with, cells_of, count_by_case, count_by_label, has_label
from evalreport.core.parallel import map_columns
from evalreport.metrics import small_samples
from evalreport.metrics.averages import allowing_for_small_classes
from evalreport.metrics.estimates import Estimate, size_of_average, undefined
from evalreport.metrics.multilabel.clusters import allowing_for_clusters
from evalreport.metrics.places import TIED, slots_among
from evalreport.metrics.ranking import AREA_SCALES, AreaOf, Areas, Ranking
from evalreport.metrics.sampling import Sampling
from evalreport.metrics.sweep import Area, Sweep

_UNKNOWN = -1  # the slot of a case whose truth is not known. As an index, it finds a 0 that is put behind the slopes
_CELLS_IN_A_BLOCK = 2**19  # so that a block's working stays in the processor's cache


@dataclass(frozen=True)
class _RankedLabel:
    sweep: Sweep
    estimates: dict[AreaOf, Estimate]
    slopes: dict[AreaOf, Floats]


class LabelRanker:
    """`scores` has a row for each label."""

    def __init__(self, truth: LabelMatrix, unknown: LabelMatrix, scores: Floats, sampling: Sampling) -> None:
        self._truth = truth
        self._unknown = unknown
        self._scores = scores
        self._sampling = sampling
        self._positive_cells = cells_of(truth)
        self._pooled_thresholds = np.unique(scores[self._positive_cells])
        self._pooled_slots = np.empty(scores.shape, np.int32)

        positives = count_by_label(truth)
        negatives = sampling.rows - positives - count_by_label(unknown)
        self._is_defined = (positives > 0) & (negatives > 0)
        self._labelled_size = sampling.size_of(count_by_case(truth) > 0)  # no average rests on more
        self._positives = self._is_defined * (truth @ sampling.weighted(np.ones(sampling.rows)))

    @cached_property
    def ranking(self) -> Ranking:
        """Each label's slopes are added up as it is done, so that only a few are in memory at a time."""
        labels, rows = self._scores.shape
        macro_shares = self._is_defined / max(int(self._is_defined.sum()), 1)
        truth_shares = self._positives / (self._positives.sum() or 1)
        missing = [undefined("one-class" if count else "class-absent") for count in count_by_label(self._truth)]
        per_label = {area: list(missing) for area in AREA_SCALES}
        macro_slopes = {area: np.zeros(rows) for area in AREA_SCALES}
        weighted_slopes = {area: np.zeros(rows) for area in AREA_SCALES}
        sweeps = {}
        for label, ranked in enumerate(map_columns(self._sort_once, range(labels), rows)):
            if ranked is None:
                continue
            sweeps[label] = ranked.sweep
            for area in AREA_SCALES:
                per_label[area][label] = ranked.estimates[area]
                macro_slopes[area] += macro_shares[label] * ranked.slopes[area]
                weighted_slopes[area] += truth_shares[label] * ranked.slopes[area]
        pooled = self._pooled_sweep()

        def averaged(area: AreaOf) -> Areas:
            macro = weighted = micro = undefined("one-class")
            if sweeps:
                macro = self._average(per_label[area], macro_shares, macro_slopes[area])
                weighted = self._weighted(per_label[area], truth_shares, weighted_slopes[area])
            if pooled is not None:
                micro = self._micro(area, pooled)
            return Areas(per_label[area], macro, micro, weighted)

        roc, precision_recall = map_columns(averaged, AREA_SCALES, rows)
        of_classes_alone = undefined("not-applicable")
        return Ranking(roc, precision_recall, of_classes_alone, of_classes_alone, sweeps, pooled if sweeps else None)

    def precision_by_case(self) -> Floats:
        """For each true label of a case, the share of true ones among the labels that score as much or more.

        It is averaged within each case. A case with no true label counts as 1.
        """
        assert self.ranking  # which fills in the slots. They order the scores around each positive as the scores do
        labels, rows = self._scores.shape
        span = 2 * len(self._pooled_thresholds) + 2
        cases = self._positive_cells[1].astype(np.int64)
        true_keys = np.sort(cases * span + self._pooled_slots[self._positive_cells])
        cases = true_keys // span
        true_counts = count_by_case(self._truth)
        true_ahead = true_counts.cumsum()[cases] - true_keys.searchsorted(true_keys)

        block = max(_CELLS_IN_A_BLOCK // labels, 1)

        def labels_ahead(start: int) -> Ints:
            slots = self._pooled_slots[:, start : start + block].T.copy()
            slots.sort()
            keys = slots + np.arange(start, start + len(slots))[:, None] * span
            own = slice(*cases.searchsorted([start, start + block]))
            ahead: Ints = (cases[own] - start + 1) * labels - keys.ravel().searchsorted(true_keys[own])
            return ahead

        all_ahead = np.concatenate(list(map_columns(labels_ahead, range(0, rows, block), rows)))
        sums = np.bincount(cases, true_ahead / all_ahead, rows)
        return np.where(true_counts > 0, sums / np.maximum(true_counts, 1), 1.0)

    def _sort_once(self, label: int) -> _RankedLabel | None:
        order, ordered = sorting(self._scores[label])
        if len(cases_with(self._unknown, label)):
            is_known = ~has_label(self._unknown, label)[order]
            order, ordered = order[is_known], ordered[is_known]
        self._pooled_slots[label] = _UNKNOWN
        self._pooled_slots[label, order] = slots_among(self._pooled_thresholds, ordered)
        if not self._is_defined[label]:
            return None

        members = cases_with(self._truth, label)
        thresholds = np.unique(self._scores[label, members])
        slots = np.full(self._sampling.rows, _UNKNOWN, np.intp)
        slots[order] = slots_among(thresholds, ordered)
        own_thresholds = slots[members] // 2
        positives = np.bincount(own_thresholds, self._sampling.weights_of(members)).astype(np.float64)
        is_positive = has_label(self._truth, label)
        is_negative = ~is_positive & (slots != _UNKNOWN)
        negatives = np.bincount(slots[is_negative], self._sampling.weights_of(is_negative), 2 * len(thresholds) + 1)
        sweep = Sweep(positives, negatives.astype(np.float64), len(members), len(order) - len(members))

        sampling = self._sampling
        size = float(min(sweep.positive_count, sweep.negative_count))
        if not sampling.is_simple:
            sampling = replace(sampling, truth=is_positive + 2 * (slots == _UNKNOWN))
            size = min(sampling.size_of(is_positive), sampling.size_of(is_negative))
        miss_share = 1 / len(members)
        if sampling.weights is not None:
            miss_share = small_samples.share_of_a_miss(sampling.weights[order], is_positive[order], ordered)
        estimates = {}
        slopes = {}
        for area_of, scale in AREA_SCALES.items():
            area = area_of(sweep)
            slopes[area_of] = np.append(area.negative_slopes, np.float64(0)).take(slots)
            slopes[area_of][members] = area.positive_slopes[own_thresholds]
            estimate = sampling.estimate(area.value, slopes[area_of], size, scale)
            estimates[area_of] = area.allowances.added_to(replace(estimate, grain=max(estimate.step, miss_share)))
        return _RankedLabel(sweep, estimates, slopes)

    def _pooled_sweep(self) -> Sweep | None:
        positive_count = self._truth.nnz
        negative_count = self._scores.size - positive_count - self._unknown.nnz
        if not positive_count or not negative_count:
            return None
        own_slots = self._pooled_slots[self._positive_cells]
        positives = np.bincount(own_slots // 2, self._sampling.weights_of(self._positive_cells[1]))

        # The last entry gathers the positives and what is unknown.
        negatives = np.zeros(2 * len(positives) + 2)
        weights = self._sampling.weighted(np.ones(self._sampling.rows))
        for label, slots in enumerate(self._pooled_slots):
            np.add.at(negatives, np.where(has_label(self._truth, label), _UNKNOWN, slots), weights)
        return Sweep(positives.astype(np.float64), negatives[:-1], positive_count, negative_count)

    def _average(self, labels: list[Estimate], shares: Floats, slopes: Floats) -> Estimate:
        values = _values(labels)
        sizes = np.array([estimate.size for estimate in labels], np.float64)
        value = float(np.average(values, weights=shares))
        size = min(size_of_average(shares, sizes), self._labelled_size)
        estimate = self._sampling.estimate(value, slopes, size, labels[shares.argmax()].scale)
        estimate = allowing_for_clusters(estimate, self._sampling.by_unit(self._sampling.weighted(slopes)))
        estimate = small_samples.of_classes(estimate, labels, shares)
        return allowing_for_small_classes(estimate, shares, values, sizes)

    def _weighted(self, labels: list[Estimate], shares: Floats, slopes: Floats) -> Estimate:
        values = _values(labels)
        deviations = self._is_defined * (values - np.average(values, weights=shares))
        through_shares = deviations @ self._truth / self._positives.sum()
        return self._average(labels, shares, slopes + through_shares)

    def _micro(self, area_of: AreaOf, pooled: Sweep) -> Estimate:
        # Every score is first taken for a negative, and then the positives are put right.
        area: Area = area_of(pooled)
        cases = self._positive_cells[1]
        corrections = area.positive_slopes - area.negative_slopes[TIED]
        own_thresholds = self._pooled_slots[self._positive_cells] // 2
        slopes = np.bincount(cases, corrections[own_thresholds], self._sampling.rows).astype(np.float64, copy=False)
        negative_slopes = np.append(area.negative_slopes, np.float64(0))
        for slots in self._pooled_slots:
            slopes += negative_slopes.take(slots)
        estimate = self._sampling.estimate(area.value, slopes, self._labelled_size, AREA_SCALES[area_of])
        influence = self._sampling.by_unit(self._sampling.weighted(slopes))
        return area.allowances.added_to(allowing_for_clusters(estimate, influence))


def _values(labels: list[Estimate]) -> Floats:
    return np.array([estimate.value or 0.0 for estimate in labels])
