"""An `Evaluation` reduced to the `Result` that is stored and drawn."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from msgspec import structs

from evalreport.analysis import curves
from evalreport.analysis.catalog import METRICS, Guess
from evalreport.analysis.evaluation import Evaluation
from evalreport.analysis.findings import find
from evalreport.analysis.gates.parsing import Rule
from evalreport.analysis.mistakes import mistakes
from evalreport.analysis.slices import slices
from evalreport.analysis.threshold_counts import threshold_counts
from evalreport.core.findings import Finding, ranked
from evalreport.core.parallel import side_by_side
from evalreport.metrics.confusion import FN, FP, TN, TP
from evalreport.results.metric import NO_VALID_ANSWER, Metric
from evalreport.results.result import ClassResult, Majority, Result
from evalreport.version import __version__


def summarise(evaluation: Evaluation, with_ids: bool = False, rules: Sequence[Rule] = ()) -> Result:
    """All that a report shows of one model on one set of cases. Slices have what the `rules` ask of them."""
    if evaluation.task.has_scores:
        _ = evaluation.ranking  # first and alone, since it takes every core and the most memory
    with side_by_side(evaluation.cases.rows) as tasks:
        # The longest come first, so that the threads end together.
        metrics = tasks.submit(evaluation.metrics)
        listed_mistakes = tasks.submit(mistakes, evaluation, with_ids)
        calibration = tasks.submit(curves.calibration_curves, evaluation)
        roc = tasks.submit(curves.roc_curves, evaluation)
        precision_recall = tasks.submit(curves.precision_recall_curves, evaluation)
        counts = tasks.submit(threshold_counts, evaluation)
        thresholds = tasks.submit(curves.threshold_choices, evaluation)
    per_class = class_results(evaluation)
    by_column, weak_slices = slices(evaluation, rules)
    findings = [*find(evaluation), *weak_slices]
    result = result_of(evaluation, metrics.result(), per_class, findings, _majority(evaluation))
    return structs.replace(
        result,
        confusion=confusion_of(evaluation),
        weakest_class=_weakest_class(per_class),
        slices=by_column,
        roc=roc.result(),
        precision_recall=precision_recall.result(),
        calibration=calibration.result(),
        thresholds=thresholds.result(),
        threshold_counts=counts.result(),
        mistakes=listed_mistakes.result(),
    )


def result_of(
    evaluation: Evaluation,
    metrics: dict[str, Metric],
    per_class: dict[str, ClassResult],
    of_the_model: Sequence[Finding],
    majority: Majority,
) -> Result:
    """What the result of any task has. The findings `of_the_model` join those of the data checks."""
    cases = evaluation.cases
    findings = ranked([*cases.findings, *of_the_model])
    return Result(
        version=__version__,
        created=datetime.now().astimezone().isoformat(timespec="seconds"),
        input=cases.input,
        classes=cases.classes,
        positive=_positive_name(evaluation),
        level=evaluation.sampling.level,
        groups=_group_count(evaluation),
        metrics=metrics,
        per_class=per_class,
        confusion={},
        findings=findings,
        caveat=_caveat(findings),
        majority=majority,
    )


def _positive_name(evaluation: Evaluation) -> str | None:
    if not evaluation.task.has_positive:
        return None
    return evaluation.cases.classes[evaluation.focus]


def _group_count(evaluation: Evaluation) -> int | None:
    if evaluation.cases.groups is None:
        return None
    return evaluation.sampling.units


def _caveat(findings: tuple[Finding, ...]) -> str | None:
    if findings and findings[0].severity == "critical":
        return findings[0].code
    return None


def class_results(evaluation: Evaluation) -> dict[str, ClassResult]:
    """Each class's counts and metrics."""
    outcomes = [[None] * 4] * evaluation.task.classes
    if evaluation.task.has_predictions:
        outcomes = evaluation.outcomes.tolist()
    estimates = {key: evaluation.by_class(key) for key in evaluation.class_keys}
    per_class = {}
    for index, name in enumerate(evaluation.cases.classes):
        counts = outcomes[index]
        metrics: dict[str, Any] = {
            key: evaluation.sampling.metric(by_class[index]) for key, by_class in estimates.items()
        }
        support = int(evaluation.support[index])
        per_class[name] = ClassResult(support, counts[TP], counts[FP], counts[FN], counts[TN], **metrics)
    return per_class


def confusion_of(evaluation: Evaluation) -> dict[str, dict[str, int]]:
    """Counts by truth and then prediction, without the empty cells."""
    if not evaluation.task.has_predictions:
        return {}
    confusion = evaluation.confusion
    names = np.array([*evaluation.cases.classes, NO_VALID_ANSWER], object)
    cells = zip(
        names[confusion.cell_truth], names[confusion.cell_predicted], confusion.cell_counts.tolist(), strict=True
    )
    table: dict[str, dict[str, int]] = {}
    for truth, predicted, count in cells:
        table.setdefault(truth, {})[predicted] = count
    return table


def _weakest_class(per_class: dict[str, ClassResult]) -> str | None:
    recalls = {name: row.recall.value for name, row in per_class.items() if row.recall.value is not None}
    if len(set(recalls.values())) < 2:
        return None
    return min(recalls, key=lambda name: (recalls[name], -per_class[name].support))


def _majority(evaluation: Evaluation) -> Majority:
    shares, positive = evaluation.truth_shares, evaluation.cases.positive
    commonest = int(shares.argmax())
    guess = Guess(float(shares[commonest]), int(np.count_nonzero(evaluation.support)))
    if positive is not None:
        recall = float(positive == commonest)
        guess = replace(guess, positive_share=float(shares[positive]), recall=recall, specificity=1 - recall)
    metrics = {}
    for key, spec in METRICS.items():
        value = spec.of_guessing and spec.of_guessing(guess)
        if value is not None:
            metrics[key] = value
    return Majority(evaluation.cases.classes[commonest], metrics)
