"""The counts behind the HTML's slider."""

import numpy as np

from evalreport.analysis.evaluation import Evaluation
from evalreport.core.arrays import Floats, chosen
from evalreport.metrics.sweep import weight_reaching
from evalreport.results.threshold_counts import ThresholdCounts
from evalreport.transforms.thresholds import lowest_reaching

_STEPS = 100
_RAW_DIGITS = 4
# A confident model's scores crowd into the first and the last step.
_NEAR_EDGE = (0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001, 0.00001, 0.000001)


def threshold_counts(evaluation: Evaluation) -> ThresholdCounts | None:
    """None unless there are two classes with scores."""
    task, cases = evaluation.task, evaluation.cases
    if not task.is_two_class or not task.has_scores:
        return None
    focus = evaluation.focus
    scores = evaluation.scores[focus]
    is_positive = cases.truth == focus
    if cases.score_kind == "raw":
        steps = _quantiles(scores)
    else:
        steps = _round_probabilities(float(scores.min()), float(scores.max()))
    if cases.threshold is not None:
        steps.add(cases.threshold)
    thresholds = tuple(sorted(steps))
    lowest_scores = np.array([lowest_reaching(cases, threshold) for threshold in thresholds])
    true_positives = _reaching(chosen(scores, is_positive), lowest_scores)
    false_positives = _reaching(chosen(scores, ~is_positive), lowest_scores)
    return ThresholdCounts(cases.classes[focus], thresholds, true_positives, false_positives, cases.threshold)


def _round_probabilities(lowest: float, highest: float) -> set[float]:
    steps = {step / _STEPS for step in range(_STEPS + 1)}
    steps.update(edge for edge in _NEAR_EDGE if lowest < edge)
    steps.update(round(1 - edge, 6) for edge in _NEAR_EDGE if highest >= 1 - edge)
    return steps


def _quantiles(scores: Floats) -> set[float]:
    """Rounded, so that the threshold that is shown is the one that was counted."""
    quantiles = np.quantile(scores, np.linspace(0, 1, _STEPS + 1), method="lower")
    quantiles = quantiles[np.isfinite(quantiles)]
    for digits in range(_RAW_DIGITS, 7):
        rounded = {float(f"{quantile:.{digits}g}") for quantile in quantiles}
        if 2 * len(rounded) > len(set(quantiles)):
            break
    return rounded


def _reaching(scores: Floats, thresholds: Floats) -> tuple[int, ...]:
    return tuple(map(int, weight_reaching(scores, None, thresholds)))
