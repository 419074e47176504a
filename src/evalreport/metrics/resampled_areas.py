"""The areas under the curves in every resample of the bootstrap.

A resample changes only how much each case weighs, so the scores are sorted once for all of them. A full ranking of each
would spend most of its time on influences and curves, which percentiles do not need.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints
from evalreport.metrics import textbook
from evalreport.metrics.sampling import Sampling

_WEIGHTS_AT_A_TIME = 2**18  # so that their running sums stay in the processor's cache


class ResampledAreas(NamedTuple):
    """Of one kind of curve. Each has a row for each resample, with NaN where the area is undefined."""

    per_class: Floats
    macro: Floats
    micro: Floats
    weighted: Floats


class _Ordering:
    """Some positives and negatives, the highest scores first. Weights have a row for each resample."""

    def __init__(self, scores: Floats, is_positive: Bools, is_negative: Bools) -> None:
        """The last axis is that of the cases. Several rows are pooled."""
        self._positives, positive_keys = _highest_first(scores, is_positive)
        self._negatives, negative_keys = _highest_first(scores, is_negative)
        # For each positive, how many others score higher, or at least as high.
        self._negatives_above = negative_keys.searchsorted(positive_keys, "left")
        self._negatives_reaching = negative_keys.searchsorted(positive_keys, "right")
        self._positives_reaching = positive_keys.searchsorted(positive_keys, "right")

    def areas(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """The AUC, the average precision, and the weight of the positives."""
        positives = weights.take(self._positives, axis=1)
        positive_sums = _running_sums(positives)
        negative_sums = _running_sums(weights.take(self._negatives, axis=1))
        positive_total, negative_total = positive_sums[:, -1], negative_sums[:, -1]
        true_positives = positive_sums.take(self._positives_reaching, axis=1)
        false_positives = negative_sums.take(self._negatives_reaching, axis=1)

        outranking = (negative_sums.take(self._negatives_above, axis=1) + false_positives) / 2
        roc = 1 - _ratio((positives * outranking).sum(axis=1), positive_total * negative_total)
        flagged = np.maximum(true_positives + false_positives, np.finfo(float).tiny)
        precision = 1 - _ratio((positives * false_positives / flagged).sum(axis=1), positive_total)
        precision[np.isnan(roc)] = np.nan
        return roc.clip(0, 1), precision, positive_total


def resampled_areas(
    scores: Floats, is_positive: Bools, is_negative: Bools, sampling: Sampling
) -> tuple[ResampledAreas, ResampledAreas]:
    """Under the ROC and the precision-recall curves. The arrays have a row for each class or label."""
    orderings = list(map(_Ordering, scores, is_positive, is_negative, strict=True))
    pooled = _Ordering(scores, is_positive, is_negative)
    by_class, micro = [], []
    for weights in _weights(sampling, scores.size):
        by_class.append(np.stack([ordering.areas(weights) for ordering in orderings], axis=-1))
        micro.append(pooled.areas(weights))
    roc, precision, positive_totals = np.concatenate(by_class, axis=1)
    roc_micro, precision_micro, _ = np.concatenate(micro, axis=1)

    def averaged(areas: Floats, of_pooled: Floats) -> ResampledAreas:
        return ResampledAreas(areas, _mean(areas, np.ones_like(areas)), of_pooled, _mean(areas, positive_totals))

    return averaged(roc, roc_micro), averaged(precision, precision_micro)


def resampled_one_against_one(truth: Ints, scores: Floats, sampling: Sampling) -> Floats:
    """Hand and Till's AUC, which is the macro average where every class weighs the same."""
    is_member = truth == np.arange(len(scores))[:, None]
    orderings = list(map(_Ordering, scores, is_member, ~is_member, strict=True))
    means = []
    for weights in _weights(sampling, scores.size):
        class_totals = np.array([np.bincount(truth, of_resample, len(scores)) for of_resample in weights])
        shares = weights / np.where(class_totals > 0, class_totals, 1).take(truth, axis=1)
        areas = np.column_stack([ordering.areas(shares)[0] for ordering in orderings])
        means.append(_mean(areas, np.ones_like(areas)))
    return np.concatenate(means)


def _weights(sampling: Sampling, score_count: int) -> Iterator[Floats]:
    """Each case's weight in a few resamples at a time."""
    draws = textbook.draws(sampling.units)
    while chosen := list(islice(draws, max(_WEIGHTS_AT_A_TIME // score_count, 1))):
        weights = np.array(chosen, np.float64)
        if sampling.groups is not None:
            weights = weights.take(sampling.groups, axis=1)
        if sampling.weights is not None:
            weights *= sampling.weights
        yield weights


def _highest_first(scores: Floats, is_chosen: Bools) -> tuple[Ints, Floats]:
    """The cases of the chosen scores in that order, and those scores negated, so that they rise."""
    keys = -scores[is_chosen]
    order = keys.argsort()
    cases = np.nonzero(is_chosen)[-1]
    return cases[order], keys[order]


def _running_sums(weights: Floats) -> Floats:
    """Column n is the sum of the first n."""
    sums = np.zeros((len(weights), weights.shape[1] + 1))
    weights.cumsum(axis=1, out=sums[:, 1:])
    return sums


def _ratio(tops: Floats, bottoms: Floats) -> Floats:
    ratios: Floats = np.divide(tops, bottoms, out=np.full(len(tops), np.nan), where=bottoms > 0)
    return ratios


def _mean(areas: Floats, shares: Floats) -> Floats:
    """Over the classes whose area is defined."""
    shares = np.where(np.isnan(areas), 0, shares)
    return _ratio(np.nansum(areas * shares, axis=1), shares.sum(axis=1))
