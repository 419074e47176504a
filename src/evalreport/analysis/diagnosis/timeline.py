"""The main metrics in each period."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalreport.analysis import catalog
from evalreport.analysis.bootstrap import refuse_beyond_limit
from evalreport.analysis.diagnosis.decline import decline
from evalreport.analysis.evaluation import Evaluation
from evalreport.core.arrays import Ints
from evalreport.core.cases import Categories
from evalreport.core.errors import InputError, message, public
from evalreport.core.features import CaseDates
from evalreport.core.findings import Finding
from evalreport.core.options.diagnosis import PERIODS
from evalreport.core.task import Task
from evalreport.results.curves import MANY_CLASSES
from evalreport.results.diagnosis import Period, TimeAxis

_MOST_PERIODS = 1000
# Unasked, the period is the shortest that gives no more points than a figure has room for,
_PERIODS_IN_A_FIGURE = 60
_USUAL_CASES = 50  # and, while a longer one leaves a line to draw, enough cases in the median period
_FEWEST_PERIODS = 4
_MONDAY = np.datetime64("1970-01-05")
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


@dataclass(frozen=True)
class Timeline:
    """What `--time` adds to a result."""

    axis: TimeAxis | None = None
    periods: dict[str, Period] = field(default_factory=dict)  # by first day
    findings: tuple[Finding, ...] = ()


def timeline(evaluation: Evaluation, dates: CaseDates) -> Timeline:
    """Periods without cases are left out."""
    dated = np.flatnonzero(~np.isnan(dates.days))
    undated_rows = evaluation.cases.rows - len(dated)
    if not len(dated):
        return Timeline()
    if undated_rows:
        evaluation = evaluation.subset(dated)
    days = dates.days[dated].astype(np.int64)
    every = dates.every or _fitting_period(days)
    periods = _periods(days, every)
    if len(periods.names) > _MOST_PERIODS:
        raise InputError(
            message(
                "--every {every} would give {count:,} periods, and the limit is {limit:,}. Choose a longer period.",
                every=public(every),
                count=len(periods.names),
                limit=_MOST_PERIODS,
            )
        )
    if evaluation.sampling.is_textbook:
        refuse_beyond_limit(len(periods.names), "periods")
    measured = {first_day: _measured(evaluation.subset(rows)) for first_day, rows in periods.rows_by_name().items()}
    return Timeline(TimeAxis(dates.column, every, undated_rows), measured, decline(evaluation, periods))


def rows_by_period(dates: CaseDates, every: str) -> dict[str, Ints]:
    """The places of each period's cases, by its first day."""
    dated = np.flatnonzero(~np.isnan(dates.days))
    periods = _periods(dates.days[dated].astype(np.int64), every)
    return {first_day: dated[rows] for first_day, rows in periods.rows_by_name().items()}


def _first_days(days: NDArray[Any], every: str) -> NDArray[Any]:
    if every == "day":
        return days
    if every == "week":
        mondays: NDArray[Any] = days - (days - _MONDAY) % np.timedelta64(7, "D")
        return mondays
    months = days.astype("datetime64[M]")
    months_into_period = months.astype(np.int64) % _MONTHS[every]
    first_months: NDArray[Any] = months - months_into_period.astype("timedelta64[M]")
    return first_months.astype("datetime64[D]")


def _periods(days: Ints, every: str) -> Categories:
    earliest = days.min()
    offsets = days - earliest
    # The calendar is consulted once for each day that occurs, and not for each case.
    occurring = np.flatnonzero(np.bincount(offsets))
    first_days = _first_days((occurring + earliest).astype("datetime64[D]"), every)
    starts, places = np.unique(first_days, return_inverse=True)
    period_of_offset = np.zeros(occurring[-1] + 1, np.intp)
    period_of_offset[occurring] = places
    return Categories(period_of_offset[offsets], tuple(map(str, starts)))


def _fitting_period(days: Ints) -> str:
    sizes = {every: np.bincount(_periods(days, every).codes) for every in PERIODS}
    drawable = [every for every in PERIODS if len(sizes[every]) <= _PERIODS_IN_A_FIGURE] or [PERIODS[-1]]
    chosen = drawable[0]
    for longer in drawable[1:]:
        is_sparse = np.median(sizes[chosen]) < _USUAL_CASES
        is_same_split = len(sizes[longer]) == len(sizes[chosen])  # as where there is one date for each month
        if len(sizes[longer]) < _FEWEST_PERIODS or not (is_sparse or is_same_split):
            break
        chosen = longer
    return chosen


def _measured(period: Evaluation) -> Period:
    metrics = {key: period.metric(key) for key in _main_keys(period.task)}
    shares = zip(period.cases.classes, period.truth_shares.tolist(), strict=True)
    return Period(period.cases.rows, metrics, {name: share for name, share in shares if share})


def _main_keys(task: Task) -> list[str]:
    keys: list[str] = []
    if task.has_predictions and task.is_multi_label:
        keys += catalog.POOLED_OF_LABELS
    elif task.has_predictions and task.has_positive:
        keys += [catalog.ACCURACY, catalog.RECALL, catalog.SPECIFICITY, catalog.PRECISION]
    elif task.has_predictions:
        keys += [catalog.ACCURACY, catalog.BALANCED_ACCURACY, catalog.F1_MACRO]
    # With many classes each period holds different ones, and its macro AUC compares with no other's.
    if task.has_scores and (task.classes <= MANY_CLASSES or not task.has_predictions):
        keys.append(catalog.main_area(task.classes, task.is_multi_label))
    return keys
