"""One class against the rest, from its sorted scores. Each distinct score is a step of its curves."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from evalreport.core.arrays import Bools, Floats, Ints, Totals, is_new, spans_of_ties, without_repeats
from evalreport.core.parallel import map_blocks
from evalreport.metrics.case_places import CasePlaces
from evalreport.metrics.places import TIED, new_totals, split_places, with_positives
from evalreport.metrics.sweep import Sweep


@dataclass(frozen=True)
class SortedCases:
    """Each array is in the order of the scores."""

    order: Ints  # each one's place among the cases
    scores: Floats
    is_positive: Bools

    def stepped(self, weights: Floats | None) -> SteppedCases:
        """All that a sweep needs of them, in under half the memory."""
        lowest = int(self.scores.searchsorted(self.scores[self.is_positive.argmax()]))
        low_spans = spans_of_ties(self.scores[:lowest])
        spans = spans_of_ties(self.scores, lowest)
        return SteppedCases(self.order, is_new(self.scores), self.is_positive, weights, low_spans, spans)


@dataclass(frozen=True)
class SteppedCases:
    """Sorted cases without their scores, in spans that part no step."""

    order: Ints
    starts_a_step: Bools
    is_positive: Bools
    weights: Floats | None  # in the cases' own order
    low_spans: list[slice]  # under the lowest positive, where there is no threshold and less to do
    spans: list[slice]

    def edges(self, span: slice) -> Ints:
        """Where each step starts in the span, and where the last one ends."""
        return np.flatnonzero(np.append(self.starts_a_step[span], True))


@dataclass(frozen=True)
class RankedClass:
    """A sweep, and each case's place in it."""

    sweep: Sweep
    places: CasePlaces


class _Steps(NamedTuple):
    """Those of one span of the cases, from the lowest up."""

    edges: Ints
    negatives: Totals
    positives: Totals


class _SpanSummary(NamedTuple):
    """What is left to be joined with the other spans."""

    negatives: float
    negatives_under_thresholds: float  # which share a slot with those of the span below
    lowest_step: tuple[float, float]
    highest_step: tuple[float, float]
    corners: Totals  # the false positives within it at each step that differs from the one below


def ranked_class(cases: SteppedCases) -> tuple[RankedClass, list[Floats]]:
    """Also gives the false positive rates at which one step differs from the next, in pieces and in no order.

    Those are the points that scikit-learn's `roc_curve` keeps.
    """
    spans = cases.spans
    thresholds_by_span = map_blocks(lambda span: _threshold_count(cases, span), spans)
    firsts = list(accumulate(thresholds_by_span, initial=0))
    threshold_count = firsts[-1]
    negatives, positives = split_places(new_totals(threshold_count, is_weighted=cases.weights is not None))
    places = CasePlaces.new(cases.order, spans[0].start, threshold_count)

    def sweep_span(number: int) -> _SpanSummary:
        span, first, last = spans[number], firsts[number], firsts[number + 1]
        rows = cases.order[span].astype(np.intp)
        weights = None if cases.weights is None else cases.weights.take(rows)
        steps = _steps(cases.edges(span), cases.is_positive[span], weights)
        is_threshold = steps.positives > 0
        thresholds = np.flatnonzero(is_threshold)
        slots = _slots(steps.edges, thresholds, first)
        places.put(span, rows, with_positives(slots, cases.is_positive[span], threshold_count))

        untied = steps.negatives * ~is_threshold
        positives[first:last] = steps.positives.take(thresholds)
        negatives[TIED][first:last] = steps.negatives.take(thresholds)
        negatives[2::2][first:last] = np.add.reduceat(untied, thresholds, dtype=untied.dtype)
        under_thresholds = untied[: thresholds[0]] if len(thresholds) else untied
        return _summary(steps, float(under_thresholds.sum()))

    summaries = list(map_blocks(sweep_span, range(len(spans))))
    for first, summary in zip(firsts, summaries, strict=False):
        negatives[2 * first] += summary.negatives_under_thresholds
    low_summaries = list(map_blocks(lambda span: _low_summary(cases, span), cases.low_spans))
    negatives[0] += sum(summary.negatives for summary in low_summaries)
    positive_count = int(np.count_nonzero(cases.is_positive))
    sweep = Sweep(positives, negatives, positive_count, len(cases.order) - positive_count)
    return RankedClass(sweep, places), _corner_rates(low_summaries + summaries)


def _threshold_count(cases: SteppedCases, span: slice) -> int:
    steps = cases.starts_a_step[span].astype(np.int32).cumsum(dtype=np.int32)
    of_positives = steps.compress(cases.is_positive[span])
    return int(np.count_nonzero(is_new(of_positives)))


def _steps(edges: Ints, is_positive: Bools, weights: Floats | None) -> _Steps:
    if weights is not None:
        starts = edges[:-1]
        negatives = np.add.reduceat(weights * ~is_positive, starts)
        return _Steps(edges, negatives, np.add.reduceat(weights * is_positive, starts))
    positives_before = np.zeros(len(is_positive) + 1, np.int32)
    is_positive.cumsum(dtype=np.int32, out=positives_before[1:])
    positives = np.diff(positives_before.take(edges))
    return _Steps(edges, np.diff(edges.astype(np.int32)) - positives, positives)


def _slots(edges: Ints, thresholds: Ints, first: int) -> Ints:
    """Each case's slot. A new one starts where a threshold's step does, and another where it ends."""
    new_slots = np.zeros(edges[-1] + 1, np.int32)
    new_slots[edges.take(thresholds)] = 1
    new_slots[edges.take(thresholds + 1)] += 1
    new_slots[0] += 2 * first
    return new_slots[:-1].cumsum(dtype=np.int32)


def _summary(steps: _Steps, negatives_under_thresholds: float) -> _SpanSummary:
    _, negatives, positives = steps
    differs_from_lower = (negatives[1:] != negatives[:-1]) | (positives[1:] != positives[:-1])
    at_or_below = negatives.cumsum(dtype=negatives.dtype)
    return _SpanSummary(
        negatives=float(at_or_below[-1]),
        negatives_under_thresholds=negatives_under_thresholds,
        lowest_step=(negatives[0], positives[0]),
        highest_step=(negatives[-1], positives[-1]),
        corners=at_or_below[-1] - without_repeats(at_or_below[:-1].compress(differs_from_lower)),
    )


def _low_summary(cases: SteppedCases, span: slice) -> _SpanSummary:
    """Of a span with no positives."""
    edges = cases.edges(span)
    negatives: Totals
    if cases.weights is None:
        negatives = np.diff(edges.astype(np.int32))
    else:
        negatives = np.add.reduceat(cases.weights.take(cases.order[span]), edges[:-1])
    return _summary(_Steps(edges, negatives, np.zeros(len(negatives), np.int8)), 0.0)


def _corner_rates(summaries: list[_SpanSummary]) -> list[Floats]:
    top_down = summaries[::-1]
    negatives_above = list(accumulate((summary.negatives for summary in top_down), initial=0.0))
    total = negatives_above[-1]
    # The curve's start and its first step are kept in any case, and so is its end.
    at_ends = [0.0, top_down[0].highest_step[0], total]
    for (upper, lower), false_positives in zip(pairwise(top_down), negatives_above[1:], strict=False):
        if upper.lowest_step != lower.highest_step:
            at_ends.append(false_positives)
    pieces = [(summary.corners + above) / total for summary, above in zip(top_down, negatives_above, strict=False)]
    return [np.array(at_ends) / total, *pieces]
