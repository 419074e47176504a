"""Every estimate for one set of cases. It lives in memory; a `Result` is its small, frozen summary."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from evalreport.analysis.bootstrap import Bootstrap, refuse_too_large
from evalreport.analysis.catalog import ACCURACY, METRICS, PER_CLASS
from evalreport.analysis.measures import Measures
from evalreport.core.arrays import Ints
from evalreport.core.cases import Cases, Metadata
from evalreport.core.options import EvaluationOptions
from evalreport.metrics.estimates import Estimate, effective_size, undefined
from evalreport.metrics.sampling import Sampling
from evalreport.results.metric import Metric

DEFAULTS = EvaluationOptions()


class Evaluation(Measures):
    """Each metric is worked out when first asked for. A `paired` one keeps the influences that a comparison needs."""

    def __init__(self, cases: Cases, options: EvaluationOptions = DEFAULTS, paired: bool = False) -> None:
        cases = cases.known_only()
        is_textbook = options.intervals == "textbook"
        if is_textbook:
            refuse_too_large(cases)
        sampling = Sampling(cases.rows, cases.groups, cases.weights, options.level, paired, is_textbook, cases.truth)
        super().__init__(cases, sampling)
        if cases.groups is not None and cases.predicted is not None and not cases.task.is_multi_label:
            self.sampling = replace(sampling, is_right=self.is_right)
        self.options = options
        self._estimates: dict[str, Estimate] = {}
        self._by_class: dict[str, list[Estimate]] = {}
        # For the paired tests: these cases pooled with another model's, by that model and the form of the scores.
        self.pooled: dict[tuple[Evaluation, str], Evaluation] = {}

    @cached_property
    def keys(self) -> list[str]:
        """The metrics that apply to the cases as a whole."""
        return [key for key, spec in METRICS.items() if spec.applies(self.task)]

    @cached_property
    def class_keys(self) -> list[str]:
        """The metrics that apply to each class."""
        return [key for key in PER_CLASS if METRICS[key].applies_by_class(self.task)]

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Those of all `keys`."""
        return {key: self.estimate(key) for key in self.keys}

    def estimate(self, key: str) -> Estimate:
        """The estimate of one of the `keys`."""
        if key not in self._estimates:
            self._estimates[key] = self._worked_out(key)
        return self._estimates[key]

    def by_class(self, key: str) -> list[Estimate]:
        """Each class's estimate of one of the `class_keys`."""
        if key not in self._by_class:
            self._by_class[key] = self._worked_out_by_class(key)
        return self._by_class[key]

    def of_class(self, key: str, index: int) -> Estimate:
        """One class's estimate of one of the `class_keys`, with its influences where the evaluation is paired."""
        estimate = self.by_class(key)[index]
        rate = METRICS[key].rate
        if rate is None or estimate.value is None:
            return estimate
        return replace(rate(self).of_class(index), textbook=estimate.textbook)

    def metric(self, key: str) -> Metric:
        """One of the `keys`, with its interval."""
        return self.sampling.metric(self.estimate(key))

    def metrics(self) -> dict[str, Metric]:
        """All the `keys`, with their intervals."""
        return {key: self.metric(key) for key in self.keys}

    def subset(self, rows: Ints, grouped: bool = True) -> Evaluation:
        """The evaluation of the cases in these places, such as a slice. Unless `grouped`, its rows are independent."""
        bare = replace(self.cases, metadata=Metadata(row_numbers=self.cases.metadata.row_numbers))
        if not grouped:
            bare = replace(bare, groups=None)
        return self._with_cases(bare.subset(rows))

    def keeping(self, keys: Collection[str]) -> Evaluation:
        """The same evaluation without its working, and with only these estimates, each of which has every influence."""
        lean = self._with_cases(self.cases)
        lean._estimates = {key: self.estimate(key) for key in self.keys if key in keys}
        return lean

    @cached_property
    def design_effect(self) -> float:
        """How many rows it takes to tell as much about accuracy as one independent row."""
        return max(1.0, self.cases.rows / effective_size(self.estimate(ACCURACY)))

    def _with_cases(self, cases: Cases) -> Evaluation:
        return Evaluation(cases, self.options, self.sampling.paired)

    def _formula(self, key: str) -> Estimate:
        formula = METRICS[key].formula
        assert formula is not None
        return formula(self)

    def _worked_out(self, key: str) -> Estimate:
        reason = self.task.lacks(METRICS[key].needs)
        if reason:
            return undefined(reason)
        return self._with_textbook(self._formula(key), key)

    def _worked_out_by_class(self, key: str) -> list[Estimate]:
        spec = METRICS[key]
        assert spec.by_class is not None
        reason = self.task.lacks(spec.needs)
        if reason:
            return [undefined(reason)] * self.task.classes
        return [self._with_textbook(estimate, key, index) for index, estimate in enumerate(spec.by_class(self))]

    def _with_textbook(self, estimate: Estimate, key: str, of_class: int | None = None) -> Estimate:
        if not self.sampling.is_textbook:
            return estimate
        return self._bootstrap.attached(estimate, key, of_class)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.cases, self.sampling)


def estimate_of(evaluation: Evaluation, key: str, of_class: int | None) -> Estimate:
    """The estimate over all cases, or of one class."""
    if of_class is None:
        return evaluation.estimate(key)
    return evaluation.of_class(key, of_class)
