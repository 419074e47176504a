"""The difference between two models on the same cases.

The test swaps the two models' outputs, case by case or group by group. Pooled together, their cases stay the same
under every swap, and so does the influence of each output on the pooled metric. A case's lean is the influence of its
first output less that of its second. The leans add up to the difference, or nearly, and a swap only flips one's sign.
"""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from evalreport.analysis import catalog
from evalreport.analysis.evaluation import Evaluation, estimate_of
from evalreport.analysis.multilabel.evaluation import evaluation_of
from evalreport.core.arrays import Bools, Floats
from evalreport.core.cases import Cases, Metadata
from evalreport.core.multilabel import LabelCases, one_after_another
from evalreport.core.task import Needs
from evalreport.metrics.estimates import Estimate, carrying_cases
from evalreport.metrics.pairs import influence_on_difference, influence_test, paired_difference, student_test
from evalreport.metrics.sign_flips import sign_flip_test
from evalreport.metrics.significance import NO_DIFFERENCE, mcnemar
from evalreport.results.metric import ENOUGH_FOR_DELONG, Difference

ScoreForm = Literal["as-given", "ranked-by-class", "ranked-together"]

_ENOUGH_FOR_ANY_TEST = 1000  # cases in each class, and cases that carry the difference
_ACROSS_CLASSES = (
    catalog.ROC_AUC_MICRO,
    catalog.AVERAGE_PRECISION_MICRO,
    *catalog.TOP_K.values(),
    catalog.LABEL_RANKING_AVERAGE_PRECISION,
)


def paired(
    first: Evaluation, second: Evaluation, key: str, *, level: float | None = None, of_class: int | None = None
) -> Difference:
    """The first model's value less the second's, overall or for one class. Both evaluations must be paired ones.

    At any level, the interval leaves out 0 exactly where p is under 1 - level.
    """
    a, b = estimate_of(first, key, of_class), estimate_of(second, key, of_class)
    if a.value is None or b.value is None:
        return Difference(None, reason=a.reason or b.reason)
    if a.variance is None or b.variance is None:
        return Difference(a.value - b.value)
    p = 1.0
    if abs(a.value - b.value) > NO_DIFFERENCE:
        p = _p_value(first, second, key, of_class)
    spec = catalog.METRICS[key]
    return paired_difference(a, b, p, level or first.sampling.level, widest=spec.highest - spec.lowest)


def _p_value(first: Evaluation, second: Evaluation, key: str, of_class: int | None) -> float:
    """Swaps test whether the models are alike, and influences whether the metric is. Both must say no."""
    among = _cases_counted(first, key, of_class)
    if among is not None and first.sampling.is_simple:
        mended = np.count_nonzero(second.is_right & ~first.is_right & among)
        broken = np.count_nonzero(first.is_right & ~second.is_right & among)
        return mcnemar(int(mended), int(broken))

    a, b = estimate_of(first, key, of_class), estimate_of(second, key, of_class)
    by_influences = influence_test(a, b)
    if _is_large_sample(first, key, a, b):
        return by_influences
    if first.cases.groups is not None and _score_form(key) != "as-given":
        # A large group's scores move the ranks of all others, so that swaps of ranks are not quite independent.
        by_influences = student_test(a, b)
    influence = estimate_of(_pooled(first, second, _score_form(key)), key, of_class).influence
    if influence is None:
        return by_influences
    of_first, of_second = np.split(influence, 2)
    return max(by_influences, sign_flip_test(first.sampling.by_unit(of_first - of_second)))


def _cases_counted(evaluation: Evaluation, key: str, of_class: int | None) -> Bools | None:
    """For a metric that is the share of some cases that are right, those cases."""
    if evaluation.task.is_multi_label:
        return np.ones(evaluation.cases.rows, bool) if key == catalog.SUBSET_ACCURACY else None
    truth = evaluation.cases.truth
    if of_class is None:
        of_class = evaluation.cases.focus
    among: Bools | None = None
    if key == catalog.ACCURACY:
        among = np.ones(len(truth), bool)
    elif key == catalog.RECALL:
        among = truth == of_class
    elif key == catalog.SPECIFICITY and evaluation.task.is_two_class:
        among = truth != of_class
    return among


def _is_large_sample(evaluation: Evaluation, key: str, a: Estimate, b: Estimate) -> bool:
    """Whether the test on influences holds its level alone."""
    sizes = evaluation.class_sizes
    smallest_class = sizes[sizes > 0].min(initial=evaluation.sampling.size)
    if evaluation.sampling.is_simple and key in (catalog.ROC_AUC, catalog.ROC_AUC_MACRO):
        return bool(smallest_class >= ENOUGH_FOR_DELONG or evaluation.sampling.is_textbook)
    if smallest_class < _ENOUGH_FOR_ANY_TEST:
        return False
    if evaluation.sampling.is_simple and _score_form(key) == "ranked-by-class":
        return True  # no one case can move such an area far
    return _ENOUGH_FOR_ANY_TEST < carrying_cases(influence_on_difference(a, b)) < math.inf


def _score_form(key: str) -> ScoreForm:
    """Two models' scores can be swapped only once they are on one scale."""
    if catalog.METRICS[key].needs != Needs.SCORES:
        return "as-given"
    if key in _ACROSS_CLASSES:
        return "ranked-together"
    return "ranked-by-class"


def _pooled(first: Evaluation, second: Evaluation, form: ScoreForm) -> Evaluation:
    """The cases with the first model's outputs, and then again with the second's, as independent rows."""
    if (second, form) not in first.pooled:
        one, other = _in_form(first, form), _in_form(second, form)
        first.pooled[second, form] = evaluation_of(_both(one, other), paired=True)
    return first.pooled[second, form]


def _both(one: Cases, other: Cases) -> Cases:
    if isinstance(one, LabelCases) and isinstance(other, LabelCases):
        return one_after_another([one, other])
    return replace(
        one,
        truth=np.tile(one.truth, 2),
        weights=_joined(one.weights, other.weights),
        predicted=_joined(one.predicted, other.predicted),
        scores=_joined(one.scores, other.scores),
        metadata=Metadata(row_numbers=np.arange(2 * one.rows)),
    )


def _joined(first: NDArray[Any] | None, second: NDArray[Any] | None) -> NDArray[Any] | None:
    if first is None or second is None:
        return None
    return np.concatenate([first, second], axis=-1)


def _in_form(evaluation: Evaluation, form: ScoreForm) -> Cases:
    cases = replace(evaluation.cases, groups=None, ranks=None, confidence=None)
    if form == "as-given":
        return cases
    if form == "ranked-together":
        return replace(cases, scores=_midranks(evaluation.ranks), score_kind="raw")
    return replace(cases, scores=np.array([_midranks(row) for row in evaluation.ranks]), score_kind="raw")


def _midranks(scores: Floats) -> Floats:
    _, place_of_score, counts = np.unique(scores, return_inverse=True, return_counts=True)
    midranks: Floats = (counts.cumsum() - counts / 2)[place_of_score].reshape(scores.shape)
    return midranks
