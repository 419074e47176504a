"""The curves that a result stores, and its operating points."""

from collections.abc import Callable
from functools import partial

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.arrays import chosen
from evalreport.metrics import calibration, curves, thresholds
from evalreport.metrics.calibration import Forecast
from evalreport.metrics.sweep import Points, Sweep
from evalreport.results.curves import Calibration, CurveSet
from evalreport.results.thresholds import DecisionCurve, OperatingPoint, Thresholds
from evalreport.transforms.thresholds import lowest_reaching


def roc_curves(evaluation: Evaluation) -> CurveSet | None:
    """Without scores, the curves through the predictions' one point."""
    if not evaluation.task.has_scores:
        return _one_point_curves(evaluation)
    return _swept_curves(evaluation, catalog.ROC_AUC, Sweep.roc_points, from_origin=True)


def precision_recall_curves(evaluation: Evaluation) -> CurveSet | None:
    """None without scores."""
    if not evaluation.task.has_scores:
        return None
    return _swept_curves(evaluation, catalog.AVERAGE_PRECISION, Sweep.precision_recall_points, from_origin=False)


def _swept_curves(
    evaluation: Evaluation, area: str, points_of: Callable[[Sweep], Points], from_origin: bool
) -> CurveSet | None:
    ranking, names = evaluation.ranking, evaluation.cases.classes
    if ranking.pooled is None:
        return None
    areas = evaluation.by_class(area)
    worst_first = sorted(ranking.sweeps, key=lambda index: areas[index].value or 0.0)
    micro = curves.thinned(points_of(ranking.pooled))
    by_class = ((names[index], points_of(sweep)) for index, sweep in ranking.sweeps.items())
    return curves.curve_set(by_class, [names[index] for index in worst_first], micro, from_origin)


def _one_point_curves(evaluation: Evaluation) -> CurveSet | None:
    if evaluation.task.is_multi_label:
        return None
    recalls = evaluation.by_class(catalog.RECALL)
    specificities = evaluation.by_class(catalog.SPECIFICITY)
    by_class, youden = {}, {}
    for name, recall, specificity in zip(evaluation.cases.classes, recalls, specificities, strict=True):
        if recall.value is not None and specificity.value is not None:
            by_class[name] = curves.through_one_point(1 - specificity.value, recall.value)
            youden[name] = recall.value - (1 - specificity.value)
    if not by_class:
        return None
    accuracy, _ = evaluation.estimate(catalog.ACCURACY).moments()
    false_positives = 1 - accuracy - evaluation.clearing_confusion.invalid_share
    pooled = curves.through_one_point(false_positives / (evaluation.task.classes - 1), accuracy)
    worst_first = sorted(youden, key=youden.__getitem__)
    return curves.curve_set(by_class.items(), worst_first, curves.thinned(pooled), from_origin=True)


def calibration_curves(evaluation: Evaluation) -> Calibration | None:
    """Of the class in focus where there are two, and else of the confidence in the top class."""
    task = evaluation.task
    if not task.has_confidence or not task.has_predictions:
        return None
    of_prediction = Forecast(evaluation.prediction_scores, evaluation.is_right)
    of_class = None
    if task.is_two_class and task.has_scores:
        of_class = evaluation.cases.classes[evaluation.focus]
    return calibration.calibration(of_class, evaluation.judged_forecast, of_prediction, evaluation.sampling)


def threshold_choices(evaluation: Evaluation) -> Thresholds | None:
    """With two classes, what the predictions give, what other thresholds would, and what they would elsewhere."""
    if not evaluation.task.is_two_class:
        return None
    population = None
    prevalence = evaluation.options.prevalence
    if prevalence is not None:
        recall, specificity = evaluation.metric(catalog.RECALL), evaluation.metric(catalog.SPECIFICITY)
        population = thresholds.in_population(prevalence, recall, specificity)
        population = replace(population, decision=_decision_curve(evaluation, prevalence))
    of_class = evaluation.cases.classes[evaluation.focus]
    points = _operating_points(evaluation)
    return Thresholds(of_class, points, _decision_curve(evaluation), population, _implied_threshold(evaluation))


def _implied_threshold(evaluation: Evaluation) -> tuple[float, float] | None:
    task = evaluation.task
    if not task.has_scores or not task.has_predictions or evaluation.cases.threshold is not None:
        return None
    if evaluation.confusion.invalid_share or not evaluation.confusion.predictions.all():
        return None
    scores = evaluation.scores[evaluation.focus]
    is_flagged = evaluation.predicted == evaluation.focus
    highest_negative = float(chosen(scores, ~is_flagged).max())
    lowest_positive = float(chosen(scores, is_flagged).min())
    if highest_negative >= lowest_positive:
        return None
    return highest_negative, lowest_positive


def _operating_points(evaluation: Evaluation) -> tuple[OperatingPoint, ...]:
    cases, focus, sampling = evaluation.cases, evaluation.focus, evaluation.sampling
    is_positive = cases.truth == focus
    points = []
    if evaluation.task.has_predictions:
        rates = {key: sampling.metric(evaluation.by_class(key)[focus]) for key in catalog.AT_A_THRESHOLD}
        points.append(OperatingPoint(rule="file", target=None, threshold=cases.threshold, **rates))
    if evaluation.task.has_scores and evaluation.support.all():
        sweep = evaluation.ranking.sweeps[focus]
        points += thresholds.chosen_points(
            sweep, evaluation.ranks[focus], evaluation.scores[focus], is_positive, sampling
        )
    return tuple(points)


def _decision_curve(evaluation: Evaluation, prevalence: float | None = None) -> DecisionCurve | None:
    task, focus = evaluation.task, evaluation.focus
    if not evaluation.support.all():
        return None
    if task.has_probabilities:
        probability = evaluation.scores[focus]
    elif task.has_positive and not task.has_scores:
        probability = (evaluation.predicted == focus).astype(np.float64)
    else:
        return None
    is_positive = evaluation.cases.truth == focus
    reaching = partial(lowest_reaching, evaluation.cases)
    return thresholds.decision_curve(probability, is_positive, evaluation.sampling, reaching, prevalence)
