"""All the evaluations of one run of the product. A single report, a comparison and test sets are views of it."""

from collections.abc import Mapping
from dataclasses import replace

import pyarrow as pa

from evalreport.analysis import catalog, contrasts
from evalreport.analysis.evaluation import Evaluation, estimate_of
from evalreport.analysis.folds import FoldContrast, fold_evaluations
from evalreport.analysis.multilabel.evaluation import evaluation_of
from evalreport.analysis.preparation import Prepared
from evalreport.analysis.runs import MeanOverRuns, difference_over_runs, mean_over
from evalreport.analysis.study_summary import lists_ids, summarise_runs
from evalreport.core.cases import Categories
from evalreport.core.findings import POOLED_ROWS
from evalreport.core.options import Options
from evalreport.core.parallel import LONG_COLUMN
from evalreport.core.study import Key
from evalreport.results.metric import Difference
from evalreport.results.result import Result


class Study:
    """Prepared cases by their coordinates. Results and contrasts are those of a study `within` one set."""

    def __init__(self, prepared: Mapping[Key, Prepared], options: Options) -> None:
        self.options = options
        self.models = list(dict.fromkeys(key.model for key in prepared))
        self._prepared = prepared
        self._evaluations: dict[str, Evaluation] = {}
        self._fold_contrasts: dict[tuple[str, str], FoldContrast | None] = {}
        self._fold_evaluations: dict[tuple[str, str, bytes], list[Evaluation]] = {}

    def within(self, test_set: str, options: Options) -> Study:
        """The study of one set alone, under options of its own."""
        of_set = {replace(key, test_set=""): cases for key, cases in self._prepared.items() if key.test_set == test_set}
        return Study(of_set, options)

    def runs(self, model: str) -> dict[str, Prepared]:
        """One model's cases by run. A lone run has an empty name."""
        return {key.run: prepared for key, prepared in self._prepared.items() if key.model == model}

    def evaluation(self, model: str) -> Evaluation:
        """One model's evaluation, which is the mean of its runs where it has several."""
        if model not in self._evaluations:
            self._evaluations[model] = self._evaluated(model)
        return self._evaluations[model]

    def result(self, model: str) -> Result:
        """One model's result. Its working is then let go, but for what the contrasts need."""
        evaluation = self.evaluation(model)
        result = summarise_runs(evaluation, self.runs(model), self.options)
        self._evaluations[model] = evaluation.keeping(catalog.compared(result.is_multi_label))
        return result

    def release_unneeded_ids(self) -> None:
        """The ids of a long table can take more memory than all else. Call this once their digest has been made."""
        if len(self._prepared) > 1 or lists_ids(self.options) or self.options.mistakes is not None:
            return
        (prepared,) = self._prepared.values()
        ids = prepared.rows.metadata.ids
        if ids is not None and prepared.rows.rows >= LONG_COLUMN:
            ids.release()
            pa.default_memory_pool().release_unused()

    def difference(
        self, first: str, second: str, key: str, *, level: float | None = None, of_class: int | None = None
    ) -> Difference:
        """The first model's value of a metric less the second's, by the test that suits how they were tried."""
        level = level or self.options.level
        a, b = self.evaluation(first), self.evaluation(second)
        if _repeats_cases(a) or _repeats_cases(b):
            return _untested(a, b, key, of_class)
        if isinstance(a, MeanOverRuns) or isinstance(b, MeanOverRuns):
            pooled = difference_over_runs(a, b, key, level, of_class)
        else:
            pooled = contrasts.paired(a, b, key, level=level, of_class=of_class)
        if (first, second) not in self._fold_contrasts:
            self._fold_contrasts[first, second] = self._fold_contrast(first, second)
        across_folds = self._fold_contrasts[first, second]
        if across_folds is None:
            return pooled
        return across_folds.difference(pooled, key, level, of_class)

    def _evaluated(self, model: str) -> Evaluation:
        runs = self.runs(model)
        is_paired = len(self.models) > 1 or len(runs) > 1
        evaluations = {name: evaluation_of(run.cases, self.options, is_paired) for name, run in runs.items()}
        if len(evaluations) > 1:
            return mean_over(evaluations)
        return next(iter(evaluations.values()))

    def _fold_contrast(self, first: str, second: str) -> FoldContrast | None:
        first_runs, second_runs = self.runs(first), self.runs(second)
        if first_runs.keys() != second_runs.keys():
            return None
        pairs = []
        for name, run in first_runs.items():
            folds = run.cases.metadata.folds or second_runs[name].cases.metadata.folds
            if folds is None:
                return None
            pairs.append((self._in_folds(first, name, folds), self._in_folds(second, name, folds)))
        return FoldContrast(pairs)

    def _in_folds(self, model: str, run: str, folds: Categories) -> list[Evaluation]:
        """A model's folds serve every pair that it is in, unless the pairs part the cases differently."""
        key = model, run, folds.codes.tobytes()
        if key not in self._fold_evaluations:
            whole = evaluation_of(self.runs(model)[run].cases, self.options)
            self._fold_evaluations[key] = fold_evaluations(whole, folds)
        return self._fold_evaluations[key]


def _repeats_cases(evaluation: Evaluation) -> bool:
    """No test holds where the rows are the same cases over again."""
    return any(finding.code == POOLED_ROWS.code for finding in evaluation.cases.findings)


def _untested(first: Evaluation, second: Evaluation, key: str, of_class: int | None) -> Difference:
    a, b = estimate_of(first, key, of_class), estimate_of(second, key, of_class)
    if a.value is None or b.value is None:
        return Difference(None, reason=a.reason or b.reason)
    return Difference(a.value - b.value)
