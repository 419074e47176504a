"""The mean over runs of one method on the same cases, whose uncertainty includes the spread between the runs."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalreport.analysis import catalog
from evalreport.analysis.evaluation import Evaluation, estimate_of
from evalreport.analysis.multilabel.evaluation import LabelEvaluation
from evalreport.core.arrays import Ints
from evalreport.core.cases import Metadata
from evalreport.core.multilabel import LabelCases, one_after_another
from evalreport.metrics.estimates import NO_VARIANCE, Estimate, sum_of_squares, undefined
from evalreport.metrics.resampled import Variance, between_runs, t_difference, welch_freedom
from evalreport.results.metric import Difference


class MeanOverRuns(Evaluation):
    """Its estimates are the means of the runs'. What concerns single cases is that of the typical run."""

    def __init__(self, runs: Mapping[str, Evaluation], typical: str | None = None) -> None:
        """The runs must be paired evaluations of the same cases, in the same order."""
        self.runs = runs
        self.typical = typical or _median_run(runs)
        super().__init__(runs[self.typical].cases, runs[self.typical].options, paired=True)

    def subset(self, rows: Ints, grouped: bool = True) -> Evaluation:
        return type(self)({name: run.subset(rows, grouped) for name, run in self.runs.items()}, self.typical)

    def keeping(self, keys: Collection[str]) -> Evaluation:
        return type(self)({name: run.keeping(keys) for name, run in self.runs.items()}, self.typical)

    def of_class(self, key: str, index: int) -> Estimate:
        return _mean([run.of_class(key, index) for run in self.runs.values()])

    def stacked(self) -> Evaluation:
        """All runs' rows together, those of one case or group making a group. Its curves are the runs' mean curves."""
        all_cases = [run.cases for run in self.runs.values()]
        groups = self.cases.groups
        if groups is None:
            groups = np.arange(self.cases.rows)
        repeated = replace(self.cases, groups=groups, metadata=Metadata(row_numbers=self.cases.metadata.row_numbers))
        repeated = repeated.subset(np.tile(np.arange(self.cases.rows), len(all_cases)))
        outputs: dict[str, Any] = {}
        for name in ("predicted", "scores", "ranks", "confidence"):
            arrays = [getattr(cases, name) for cases in all_cases]
            outputs[name] = None
            if all(array is not None for array in arrays):
                outputs[name] = np.concatenate(arrays, axis=-1)
        return Evaluation(replace(repeated, **outputs), self.options)

    def _worked_out(self, key: str) -> Estimate:
        return _mean([run.estimate(key) for run in self.runs.values()])

    def _worked_out_by_class(self, key: str) -> list[Estimate]:
        by_run = [run.by_class(key) for run in self.runs.values()]
        return [_mean(estimates) for estimates in zip(*by_run, strict=True)]


class MeanOverLabelRuns(MeanOverRuns, LabelEvaluation):
    """The same, for cases with several labels."""

    def stacked(self) -> Evaluation:
        parts = [run.cases for run in self.runs.values() if isinstance(run.cases, LabelCases)]
        return LabelEvaluation(one_after_another(parts), self.options)


def mean_over(runs: Mapping[str, Evaluation]) -> MeanOverRuns:
    """The kind of mean that suits the runs."""
    if next(iter(runs.values())).task.is_multi_label:
        return MeanOverLabelRuns(runs)
    return MeanOverRuns(runs)


def _median_run(runs: Mapping[str, Evaluation]) -> str:
    def main_value(name: str) -> float:
        task = runs[name].task
        key = catalog.F1_MICRO if task.is_multi_label else catalog.ACCURACY
        if not task.has_predictions:
            key = catalog.main_area(task.classes, task.is_multi_label)
        return runs[name].estimate(key).value or 0.0

    return sorted(runs, key=main_value)[(len(runs) - 1) // 2]


def _mean(estimates: Sequence[Estimate]) -> Estimate:
    for estimate in estimates:
        if estimate.value is None:
            return undefined(estimate.reason or "not-applicable")
    values = np.array([estimate.value for estimate in estimates])
    mean = estimates[0].moved_to(float(values.mean()))
    if any(estimate.variance is None for estimate in estimates):
        return replace(mean, variance=None, influence=None)

    # The luck of the cases is shared by the runs as far as their influences agree. Without those, it is taken to be
    # shared in full.
    of_cases = float(np.mean([estimate.moments()[1] for estimate in estimates]))
    influence = None
    influences = [estimate.influence for estimate in estimates if estimate.influence is not None]
    if len(influences) == len(estimates):
        influence = np.mean(influences, axis=0)
        each_alone = float(np.mean([sum_of_squares(of_run) for of_run in influences]))
        if each_alone >= NO_VARIANCE:
            of_cases *= sum_of_squares(influence) / each_alone

    freedoms = [estimate.freedom or math.inf for estimate in estimates]
    variances = [Variance(of_cases, min(freedoms)), between_runs(values)]
    freedom = welch_freedom(variances)
    return replace(
        mean,
        variance=sum(variance.value for variance in variances),
        size=min(estimate.size for estimate in estimates),
        freedom=max(round(freedom), 1) if math.isfinite(freedom) else None,
        influence=influence,
        bias=float(np.mean([estimate.bias for estimate in estimates])),
        setback=float(np.mean([estimate.setback for estimate in estimates])),
        grain=max(estimate.step for estimate in estimates),
    )


def difference_over_runs(
    first: Evaluation, second: Evaluation, key: str, level: float, of_class: int | None
) -> Difference:
    """Paired on the cases, with each method's spread between runs added. Either may have a single run."""
    a, b = estimate_of(first, key, of_class), estimate_of(second, key, of_class)
    if a.value is None or b.value is None:
        return Difference(None, reason=a.reason or b.reason)
    if a.influence is None or b.influence is None:
        return Difference(a.value - b.value)
    size = min(a.size, b.size)
    # Methods that agree on these cases need not on the next, so one case on which they differ is allowed for.
    of_cases = sum_of_squares(a.influence - b.influence) + 1 / size**2
    variances = [Variance(of_cases, max(size - 1, 1))]
    for evaluation in (first, second):
        if isinstance(evaluation, MeanOverRuns):
            values = [estimate_of(run, key, of_class).value for run in evaluation.runs.values()]
            variances.append(between_runs(np.array(values)))
    return t_difference(a.value - b.value, variances, level, "t-runs")
