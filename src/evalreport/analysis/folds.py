"""The folds of a cross-validation, and the runs of a method, each with its own row and curve."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalreport.analysis.curves import roc_curves
from evalreport.analysis.evaluation import Evaluation, estimate_of
from evalreport.core.cases import Categories
from evalreport.metrics.curves import thinned
from evalreport.metrics.resampled import between_folds, t_difference
from evalreport.results.curves import Curve
from evalreport.results.metric import Difference
from evalreport.results.study import MeanAndSpread, Part, Parts

# Dense near 0, where a good model's ROC does all its rising.
_GRID = np.unique(np.concatenate([np.linspace(0, 1, 201), np.geomspace(1e-4, 0.1, 50)]))


def part_of(evaluation: Evaluation) -> Part:
    """One fold's or run's row of the table."""
    return Part(evaluation.cases.rows, evaluation.metrics(), _main_roc(evaluation))


def _main_roc(evaluation: Evaluation) -> Curve | None:
    curves = roc_curves(evaluation)
    if curves is None or not evaluation.task.has_scores:
        return None
    if evaluation.task.is_two_class:
        return curves.classes[evaluation.cases.classes[evaluation.focus]]
    return curves.macro


def summarised(parts: Mapping[str, Part]) -> Parts:
    """The parts, with the mean and the standard deviation of each metric, and their mean curve."""
    first = next(iter(parts.values()))
    mean = {key: _mean_and_spread([part.metrics[key].value for part in parts.values()]) for key in first.metrics}
    curves = [part.roc for part in parts.values() if part.roc is not None]
    if not curves:
        return Parts(dict(parts), mean)
    heights = np.mean([np.interp(_GRID, curve.x, curve.y) for curve in curves], axis=0)
    return Parts(dict(parts), mean, thinned((np.insert(_GRID, 0, 0), np.insert(heights, 0, 0))))


def _mean_and_spread(values: Sequence[float | None]) -> MeanAndSpread:
    defined = np.array([value for value in values if value is not None])
    if not len(defined):
        return MeanAndSpread(None, None, 0)
    if len(defined) == 1:
        return MeanAndSpread(float(defined[0]), None, 1)
    return MeanAndSpread(float(defined.mean()), float(defined.std(ddof=1)), len(defined))


def fold_name(run: str, fold: str, runs: int) -> str:
    """Where there are several runs, each has folds of its own."""
    if runs == 1:
        return fold
    return f"{run}/{fold}"


def by_fold(runs: Mapping[str, Evaluation]) -> Parts | None:
    """Every fold of every run."""
    parts = {}
    for run_name, run in runs.items():
        folds = run.cases.metadata.folds
        if folds is None:
            return None
        for name, rows in folds.rows_by_name().items():
            parts[fold_name(run_name, name, len(runs))] = part_of(run.subset(rows))
    return summarised(parts)


def fold_evaluations(run: Evaluation, folds: Categories) -> list[Evaluation]:
    """One for each fold, of which a contrast takes the values alone."""
    return [run.subset(rows, grouped=False) for rows in folds.rows_by_name().values()]


class FoldContrast:
    """Two models on the same folds of the same runs."""

    def __init__(self, runs: Sequence[tuple[Sequence[Evaluation], Sequence[Evaluation]]]) -> None:
        """For each run, the two models' `fold_evaluations`."""
        self._folds = min(len(first) for first, _ in runs)
        self._pairs: list[tuple[Evaluation, Evaluation]] = []
        for first, second in runs:
            self._pairs += zip(first, second, strict=True)

    def difference(self, pooled: Difference, key: str, level: float, of_class: int | None) -> Difference:
        """The mean difference over the folds, by the corrected resampled t.

        A few folds can agree by luck, so it is never surer than the `pooled` difference, which allows for the luck of
        the cases alone.
        """
        if pooled.value is None:
            return pooled
        gaps = []
        for first, second in self._pairs:
            a, b = estimate_of(first, key, of_class).value, estimate_of(second, key, of_class).value
            if a is not None and b is not None:
                gaps.append(a - b)
        if len(gaps) < 2:
            return pooled
        across = t_difference(float(np.mean(gaps)), [between_folds(np.array(gaps), self._folds)], level, "corrected-t")
        if pooled.p is not None and across.p is not None and pooled.p >= across.p:
            return pooled
        return across
