"""A model's result with all that a study adds: folds, runs, weights, and the stages before the evaluated one."""

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import catalog, curves, folds, gates
from evalreport.analysis.diagnosis.summary import diagnosed, timeline_of
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.multilabel import summary as multilabel
from evalreport.analysis.multilabel.evaluation import LabelEvaluation, evaluation_of
from evalreport.analysis.preparation import Prepared
from evalreport.analysis.runs import MeanOverRuns, mean_over
from evalreport.analysis.summary import confusion_of, summarise
from evalreport.analysis.tuning import with_outcome
from evalreport.core.cases import Cases
from evalreport.core.options import Options
from evalreport.core.provenance import Role
from evalreport.metrics.estimates import sum_of_squares
from evalreport.results.result import Result
from evalreport.results.study import BeforeAggregation, BeforeCalibration, Weighting

CountTable = dict[str, dict[str, int]]


def lists_ids(options: Options) -> bool:
    """Whether a result's mistakes come with their ids."""
    return options.show_ids or options.images is not None


def summarise_runs(evaluation: Evaluation, runs: Mapping[str, Prepared], options: Options) -> Result:
    """`evaluation` is that of the one run, or the mean of them all."""
    when = timeline_of(evaluation)
    with_ids = lists_ids(options)
    if isinstance(evaluation, LabelEvaluation):
        result = multilabel.summarise_labels(evaluation, with_ids, gates.rules(options))
    else:
        result = summarise(evaluation, with_ids, gates.rules(options))
    typical = next(iter(runs.values()))
    by_run = {"": evaluation}
    of_all_rows = evaluation
    if isinstance(evaluation, MeanOverRuns):
        typical = runs[evaluation.typical]
        by_run = dict(evaluation.runs)
        of_all_rows = evaluation.stacked()
        result = _as_mean_of_runs(result, evaluation, of_all_rows, runs)

    threshold = typical.threshold
    if threshold is not None and options.threshold is not None and not result.is_multi_label:
        threshold = with_outcome(threshold, options.threshold, of_all_rows, len(runs))
    return replace(
        diagnosed(result, evaluation, when),
        threshold=threshold,
        recalibration=typical.recalibration,
        weighting=_weighting(evaluation),
        folds=folds.by_fold(by_run),
        before_aggregation=_before_aggregation([run.before_aggregation for run in runs.values()], options),
        before_calibration=_before_calibration([run.before_calibration for run in runs.values()], options),
    )


def _header(cases: Cases, role: Role) -> str:
    return next((column.name for column in cases.input.columns if column.role == role), "")


def _weighting(evaluation: Evaluation) -> Weighting | None:
    cases = evaluation.cases
    if cases.weights is None:
        return None
    total = float(cases.weights.sum())
    class_shares = dict(zip(cases.classes, evaluation.truth_shares.tolist(), strict=True))
    return Weighting(_header(cases, "weight"), total, total**2 / sum_of_squares(cases.weights), class_shares)


def _stage(by_run: Sequence[Cases | None], options: Options) -> Evaluation | None:
    """The evaluation of an earlier stage, where there was one."""
    stages = [cases for cases in by_run if cases is not None]
    if not stages:
        return None
    if len(stages) == 1:
        return evaluation_of(stages[0], options)
    return mean_over({str(place): evaluation_of(cases, options, paired=True) for place, cases in enumerate(stages)})


def _before_aggregation(by_run: Sequence[Cases | None], options: Options) -> BeforeAggregation | None:
    evaluation = _stage(by_run, options)
    if evaluation is None or options.aggregate is None:
        return None
    rows = evaluation.cases
    return BeforeAggregation(options.aggregate, _header(rows, "group"), rows.rows, evaluation.metrics(), rows.threshold)


def _before_calibration(by_run: Sequence[Cases | None], options: Options) -> BeforeCalibration | None:
    evaluation = _stage(by_run, options)
    if evaluation is None:
        return None
    metrics = evaluation.metrics()
    if isinstance(evaluation, LabelEvaluation):
        bins = evaluation.calibration.reliability() if evaluation.task.has_probabilities else ()
        return BeforeCalibration(metrics, bins)
    if isinstance(evaluation, MeanOverRuns):
        evaluation = evaluation.stacked()
    calibration = curves.calibration_curves(evaluation)
    if calibration is None:
        return BeforeCalibration(metrics)
    return BeforeCalibration(metrics, calibration.bins)


def _as_mean_of_runs(result: Result, mean: MeanOverRuns, stacked: Evaluation, runs: Mapping[str, Prepared]) -> Result:
    """Puts the runs' mean counts and curves in place of the typical run's."""
    parts = {}
    for name, run in mean.runs.items():
        part = replace(folds.part_of(run), recalibration=runs[name].recalibration)
        chosen = runs[name].threshold
        if chosen is not None:
            part = replace(part, threshold=chosen.value)
        parts[name] = part

    result = replace(result, runs=replace(folds.summarised(parts), typical=mean.typical))
    if isinstance(stacked, LabelEvaluation):
        return multilabel.as_mean_of_runs(result, [run.cases for run in mean.runs.values()], stacked)

    choices = curves.threshold_choices(stacked)
    if choices is not None and result.thresholds is not None:
        points = list(choices.points)
        if mean.task.has_predictions:
            of_focus = result.per_class[choices.of_class]
            points[0] = replace(points[0], **{key: getattr(of_focus, key) for key in catalog.AT_A_THRESHOLD})
        choices = replace(choices, points=tuple(points), population=result.thresholds.population)

    result = replace(
        result,
        roc=curves.roc_curves(stacked),
        precision_recall=curves.precision_recall_curves(stacked),
        calibration=curves.calibration_curves(stacked),
        thresholds=choices,
        threshold_counts=None,  # they would be one run's
    )
    if not mean.task.has_predictions:
        return result
    return _with_counts(result, _mean_confusion(confusion_of(stacked), len(runs)))


def _mean_confusion(totals: CountTable, runs: int) -> CountTable:
    """Whole numbers that still add up to each class's cases, by the method of the largest remainders."""
    means: CountTable = {}
    for truth, row in totals.items():
        counts, remainders = np.divmod(list(row.values()), runs)
        counts[(-remainders).argsort(kind="stable")[: remainders.sum() // runs]] += 1
        means[truth] = {predicted: count for predicted, count in zip(row, counts.tolist(), strict=True) if count}
    return means


def _with_counts(result: Result, confusion: CountTable) -> Result:
    predictions = dict.fromkeys(result.classes, 0)
    for row in confusion.values():
        for predicted, count in row.items():
            predictions[predicted] = predictions.get(predicted, 0) + count
    per_class = {}
    for name, of_class in result.per_class.items():
        tp = confusion.get(name, {}).get(name, 0)
        fp = predictions[name] - tp
        per_class[name] = replace(
            of_class, tp=tp, fp=fp, fn=of_class.support - tp, tn=result.input.rows - of_class.support - fp
        )
    return replace(result, confusion=confusion, per_class=per_class)
