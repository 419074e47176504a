"""Every metric's value in resamples of the cases, for the textbook intervals."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal, get_args

import numpy as np

from evalreport.analysis.catalog import AVERAGE_PRECISION, METRICS, ROC_AUC, ROC_AUC_OVO, Average, averaged
from evalreport.analysis.measures import Measures
from evalreport.core.arrays import Floats
from evalreport.core.cases import Cases, Metadata
from evalreport.core.errors import InputError, message, public
from evalreport.metrics import textbook
from evalreport.metrics.estimates import Estimate, Textbook
from evalreport.metrics.resampled_areas import ResampledAreas, resampled_areas, resampled_one_against_one
from evalreport.metrics.sampling import Sampling
from evalreport.results.metric import RESAMPLES

Estimates = Callable[[Measures], list[Estimate]]
Label = tuple[str, bool]  # a metric's key, and whether it is that of each class

_AREAS = (ROC_AUC, AVERAGE_PRECISION)
# These come from one sort for all the resamples. Any other metric is evaluated on each.
FROM_ONE_SORT = {*_AREAS, *(averaged(key, average) for key in _AREAS for average in get_args(Average)), ROC_AUC_OVO}

# Each keeps a run to a few minutes. Every slice and period has resamples of its own.
_LIMITS = {"rows": 200_000, "scores": 5_000_000, "slices": 100, "periods": 100}


def refuse_too_large(cases: Cases) -> None:
    """Raises an InputError, before any work, where these cases would take too long to resample."""
    refuse_beyond_limit(cases.rows, "rows")
    if cases.scores is not None:
        refuse_beyond_limit(cases.scores.size, "scores")
    refuse_beyond_limit(sum(len(column.names) for column in cases.metadata.slices.values()), "slices")


def refuse_beyond_limit(count: int, what: Literal["rows", "scores", "slices", "periods"]) -> None:
    """Raises an InputError where there are too many of those."""
    if count <= _LIMITS[what]:
        return
    raise InputError(
        message(
            "--intervals textbook resamples the cases {resamples:,} times, so it takes up to {limit:,} {what}, "
            "and here are {count:,}.\nLeave it out: the default intervals need no resampling.",
            resamples=RESAMPLES,
            limit=_LIMITS[what],
            what=public(what),
            count=count,
        )
    )


class Bootstrap:
    """Nothing is resampled until an interval is asked for. Then one pass serves all metrics of that family."""

    def __init__(self, cases: Cases, sampling: Sampling) -> None:
        self._cases = replace(cases, groups=None, metadata=Metadata(row_numbers=cases.metadata.row_numbers))
        self._sampling = sampling
        self._values: dict[Label, Floats] = {}  # with a row for each resample, and a column for each class or for all

    def attached(self, estimate: Estimate, key: str, of_class: int | None = None) -> Estimate:
        """The estimate, with the way to its textbook interval."""
        if estimate.variance is None:
            return estimate
        formula: Literal["wilson", "delong"] | None = None
        if self._sampling.is_simple and estimate.scale == "proportion":
            formula = "wilson"
        elif self._sampling.is_simple and key == ROC_AUC:
            formula = "delong"
        return replace(estimate, textbook=Textbook(formula, partial(self._resampled, key, of_class)))

    def _resampled(self, key: str, of_class: int | None) -> Floats:
        label = key, of_class is not None
        if label not in self._values:
            self._work_out(label)
        return self._values[label][:, of_class or 0]

    def _work_out(self, label: Label) -> None:
        if label[0] == ROC_AUC_OVO:
            self._values[label] = resampled_one_against_one(self._cases.truth, self._ranks, self._sampling)[:, None]
        elif label[0] in FROM_ONE_SORT:
            for key, areas in zip(_AREAS, self._areas(), strict=True):
                self._keep(key, areas)
        else:
            self._resample(self._family_of(label))

    @property
    def _ranks(self) -> Floats:
        return self._measures_of(self._cases).ranks

    def _areas(self) -> tuple[ResampledAreas, ResampledAreas]:
        is_member = self._cases.truth == np.arange(len(self._cases.classes))[:, None]
        both_kinds = resampled_areas(self._ranks, is_member, ~is_member, self._sampling)
        for areas in both_kinds:
            areas.micro[np.isnan(areas.macro)] = np.nan  # a resample of one class has no area at all
        return both_kinds

    def _keep(self, key: str, areas: ResampledAreas) -> None:
        self._values[key, True] = areas.per_class
        if self._cases.focus is not None:
            self._values[key, False] = areas.per_class[:, [self._cases.focus]]
        for average in get_args(Average):
            self._values[averaged(key, average), False] = getattr(areas, average)[:, None]

    def _family_of(self, label: Label) -> dict[Label, Estimates]:
        """That metric, and the others that share its working."""
        task = Measures(self._cases, self._sampling).task
        family: dict[Label, Estimates] = {}
        for key, spec in METRICS.items():
            if spec.needs != METRICS[label[0]].needs or not spec.has_interval or key in FROM_ONE_SORT:
                continue
            if spec.formula and (spec.applies(task) or label == (key, False)):
                family[key, False] = partial(_overall, spec.formula)
            if spec.by_class and spec.applies_by_class(task):
                family[key, True] = spec.by_class
        return family

    def _measures_of(self, drawn: Cases) -> Measures:
        return Measures(drawn, Sampling(drawn.rows, weights=drawn.weights))

    def _resample(self, family: dict[Label, Estimates]) -> None:
        for key, is_by_class in family:
            self._values[key, is_by_class] = np.empty((RESAMPLES, len(self._cases.classes) if is_by_class else 1))
        rows = np.arange(self._cases.rows)
        for number, times in enumerate(textbook.draws(self._sampling.units)):
            if self._sampling.groups is not None:
                times = times[self._sampling.groups]
            drawn = self._cases.subset(rows.repeat(times))
            measures = self._measures_of(drawn)
            for label, estimates_of in family.items():
                # NumPy stores an undefined value as NaN.
                self._values[label][number] = np.array([estimate.value for estimate in estimates_of(measures)], float)


def _overall(formula: Callable[[Measures], Estimate], measures: Measures) -> list[Estimate]:
    return [formula(measures)]
