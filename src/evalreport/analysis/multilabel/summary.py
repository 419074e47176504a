"""A `LabelEvaluation` reduced to the `Result` that is stored and drawn."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from msgspec.structs import replace

from evalreport.analysis import catalog, curves
from evalreport.analysis.gates.parsing import Rule
from evalreport.analysis.multilabel.evaluation import LabelEvaluation
from evalreport.analysis.multilabel.findings import find
from evalreport.analysis.multilabel.mistakes import Swaps, mistakes, swaps
from evalreport.analysis.slices import slices
from evalreport.analysis.summary import class_results, result_of
from evalreport.core.arrays import Ints
from evalreport.core.cases import Cases
from evalreport.core.multilabel import LabelCases
from evalreport.core.parallel import both
from evalreport.metrics.confusion import FN, FP, TN, TP
from evalreport.metrics.curves import thinned
from evalreport.results.curves import MANY_CLASSES
from evalreport.results.multilabel import LabelSummary, Swap
from evalreport.results.result import ClassResult, Majority, Result

_WEAKEST_STORED = 15  # as many as paper lists
_SWAPS_STORED = 200
_ALL_DRAWN = 30  # labels, whose curves then fill six pages
_WEAKEST_DRAWN = 8
_NO_MAJORITY = Majority("", {})  # no one label is the commonest answer


def summarise_labels(evaluation: LabelEvaluation, with_ids: bool, rules: Sequence[Rule]) -> Result:
    """All that a report shows of one model's labels."""
    task = evaluation.task
    pairs = swaps(evaluation) if task.has_predictions else None
    with ThreadPoolExecutor(1) as aside:
        listed_mistakes = aside.submit(mistakes, evaluation, with_ids)
        metrics = evaluation.metrics()
    per_class = _with_details(class_results(evaluation), evaluation)
    by_column, weak_slices = slices(evaluation, rules)
    labels = _label_summary(evaluation, per_class, pairs)
    result = result_of(evaluation, metrics, per_class, [*find(evaluation, pairs), *weak_slices], _NO_MAJORITY)
    result = replace(result, task="multi-label", labels=labels, slices=by_column, mistakes=listed_mistakes.result())
    return _with_curves(replace(result, weakest_class=next(iter(labels.weakest), None)), evaluation)


def as_mean_of_runs(result: Result, runs: Sequence[Cases], stacked: LabelEvaluation) -> Result:
    """Puts the runs' mean counts and curves in place of the typical run's."""
    assert result.labels is not None
    per_class = dict(result.per_class)
    labels = result.labels
    if stacked.task.has_predictions:
        totals = stacked.outcomes
        thresholds: list[Any] = [run.label_thresholds for run in runs if isinstance(run, LabelCases)]
        are_shared = all(np.array_equal(thresholds[0], of_run) for of_run in thresholds)
        for (name, of_label), counts in zip(result.per_class.items(), totals.tolist(), strict=True):
            tp, fp = round(counts[TP] / len(runs)), round(counts[FP] / len(runs))
            negatives = (counts[FP] + counts[TN]) // len(runs)
            of_label = replace(of_label, tp=tp, fp=fp, fn=of_label.support - tp, tn=negatives - fp)
            per_class[name] = of_label if are_shared else replace(of_label, threshold=None)
        hits = round(int(totals[:, TP].sum()) / len(runs))
        added = round(int(totals[:, FP].sum()) / len(runs))
        exact = round(int(stacked.is_right.sum()) / len(runs))
        labels = replace(labels, found=hits, missed=labels.true - hits, added=added, exact_cases=exact)
    return _with_curves(replace(result, per_class=per_class, labels=labels), stacked)


def _with_curves(result: Result, evaluation: LabelEvaluation) -> Result:
    """The same labels have both curves: all of them, or those whose AUC is most surely low."""
    roc, precision_recall = both(
        lambda: curves.roc_curves(evaluation), lambda: curves.precision_recall_curves(evaluation), evaluation.cases.rows
    )
    if roc is None or precision_recall is None:
        return result
    sweeps = {result.classes[label]: sweep for label, sweep in evaluation.ranking.sweeps.items()}
    drawn = list(sweeps)
    if len(drawn) > _ALL_DRAWN:
        drawn = sorted(drawn, key=lambda name: result.per_class[name].roc_auc.high or 0)[:_WEAKEST_DRAWN]
    roc = replace(roc, classes={name: thinned(sweeps[name].roc_points()) for name in drawn})
    steps = {name: thinned(sweeps[name].precision_recall_points()) for name in drawn}
    return replace(result, roc=roc, precision_recall=replace(precision_recall, classes=steps))


def _with_details(per_class: dict[str, ClassResult], evaluation: LabelEvaluation) -> dict[str, ClassResult]:
    names, thresholds = evaluation.cases.classes, evaluation.cases.label_thresholds
    if thresholds is not None:
        for name, threshold in zip(names, thresholds.tolist(), strict=True):
            per_class[name] = replace(per_class[name], threshold=threshold)
    if not evaluation.task.has_probabilities:
        return per_class
    for label, fit in evaluation.calibration.fits.items():
        per_class[names[label]] = replace(
            per_class[names[label]],
            prevalence=fit.observed,
            mean_probability=fit.stated,
            ece=evaluation.sampling.metric(fit.ece),
            brier=evaluation.sampling.metric(fit.brier),
        )
    return per_class


def _label_summary(
    evaluation: LabelEvaluation, per_class: Mapping[str, ClassResult], pairs: Swaps | None
) -> LabelSummary:
    cases = evaluation.cases
    summary = LabelSummary(
        true=int(evaluation.support.sum()),
        found=None,
        missed=None,
        added=None,
        exact_cases=None,
        unlabelled_cases=int(np.count_nonzero(cases.truth == 0)),
        unknown=int(cases.unknown_labels.nnz),
        are_listed=cases.are_labels_listed,
        weakest=_weakest(per_class, catalog.F1 if evaluation.task.has_predictions else catalog.ROC_AUC),
    )
    if evaluation.task.has_probabilities:
        summary = replace(summary, reliability=evaluation.calibration.reliability())
    if pairs is None:
        return summary
    counts: Ints = evaluation.outcomes.sum(axis=0)
    commonest = zip(*(column[:_SWAPS_STORED].tolist() for column in pairs), strict=True)
    return replace(
        summary,
        found=int(counts[TP]),
        missed=int(counts[FN]),
        added=int(counts[FP]),
        exact_cases=int(np.count_nonzero(evaluation.is_right)),
        swaps=tuple(Swap(cases.classes[missed], cases.classes[added], count) for missed, added, count in commonest),
    )


def _weakest(per_class: Mapping[str, ClassResult], key: str) -> tuple[str, ...]:
    """Among many labels the lowest values are those of one or two cases, so there the top of the interval decides."""
    weakness = {}
    for name, of_label in per_class.items():
        metric = getattr(of_label, key)
        if of_label.support and metric.value is not None:
            weakness[name] = metric.high if len(per_class) > MANY_CLASSES else metric.value, -of_label.support
    return tuple(sorted(weakness, key=weakness.__getitem__)[:_WEAKEST_STORED])
