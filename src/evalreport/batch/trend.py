"""One input over its versions: the falls that chance does not explain, and versions that are short of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

from evalreport.analysis import catalog
from evalreport.analysis.gates.chance import Reach, chance_gap
from evalreport.batch.records import Glance
from evalreport.core.findings import DECLINE, FEWER_ROWS, Finding
from evalreport.results.metric import Metric

# The first that is defined is drawn. All are watched, since accuracy can hide the loss of a rare class.
_WATCHED = (catalog.ACCURACY, catalog.BALANCED_ACCURACY, catalog.ROC_AUC)
_WATCHED_OTHERWISE = (catalog.F1_MACRO, catalog.ROC_AUC_MACRO)  # with many labels, where a case has no one class

_DROP_FALSE_ALARMS = 0.05  # for a whole run, however many inputs it has
_DECLINE_FALSE_ALARMS = 0.05  # for each of the two versions that must both be low
_LEVEL_VERSIONS = 7  # averaged into an earlier level: a week of nightly runs
# As a share of the errors that there were before. On large files, any change in the data is beyond chance.
_SMALLEST_DECLINE = 0.1
_USUAL_VERSIONS = 10  # whose median is the usual number of rows, so that a lasting change becomes usual
_FEWEST_OF_USUAL = 0.5


@dataclass(frozen=True)
class Snapshot:
    """What is watched of one version."""

    date: str
    rows: int
    level: float
    metrics: dict[str, Metric]

    @classmethod
    def of(cls, glance: Glance, date: str) -> Snapshot:
        """Those of the watched metrics that have an interval."""
        measured = {key: metric for key, metric in glance.metrics.items() if metric.low is not None}
        keys = _WATCHED if measured.keys() & _WATCHED else _WATCHED_OTHERWISE
        metrics = {key: measured[key] for key in keys if key in measured}
        return cls(date, glance.input.rows, glance.level, metrics)

    def measured(self, key: str) -> _Level | None:
        """None where the metric has no value or no interval."""
        metric = self.metrics.get(key, Metric(None))
        reach = Reach.of(metric, self.level)
        if metric.value is None or reach is None:
            return None
        return _Level(metric.value, reach, self.date)


@dataclass(frozen=True)
class _Level:
    """A metric's value in one version, or its mean over several."""

    value: float
    reach: Reach
    date: str

    @classmethod
    def mean(cls, levels: Sequence[_Level]) -> _Level:
        down = math.hypot(*(level.reach.down for level in levels)) / len(levels)
        up = math.hypot(*(level.reach.up for level in levels)) / len(levels)
        return cls(fmean(level.value for level in levels), Reach(down, up), levels[-1].date)

    def is_clearly_above(self, other: _Level, false_alarms: float) -> bool:
        return self.value - other.value > chance_gap(self.reach, other.reach, false_alarms)


def has_dropped(before: Snapshot, now: Snapshot, inputs: int) -> bool:
    """Whether a watched metric fell between two versions by more than chance explains, among so many inputs."""
    pairs = []
    for key in now.metrics:
        earlier, later = before.measured(key), now.measured(key)
        if earlier is not None and later is not None:
            pairs.append((earlier, later))
    return any(earlier.is_clearly_above(later, _DROP_FALSE_ALARMS / inputs / len(pairs)) for earlier, later in pairs)


def decline(earlier: Sequence[Snapshot], now: Snapshot) -> list[Finding]:
    """`decline`, where this version and the one before it are both clearly under some earlier level."""
    if len(earlier) < 2:
        return []
    for key in now.metrics:
        previous, latest = earlier[-1].measured(key), now.measured(key)
        if previous is None or latest is None:
            continue
        levels = _running_levels(earlier[:-1], key)
        lost = [level for level in levels if _is_lost(level, (previous, latest), len(levels) * len(now.metrics))]
        if lost:
            highest = max(lost, key=lambda level: level.value)
            return [DECLINE.found(metric=key, before=highest.value, value=latest.value, date=highest.date[:10])]
    return []


def _running_levels(snapshots: Sequence[Snapshot], key: str) -> list[_Level]:
    values = list(filter(None, (snapshot.measured(key) for snapshot in snapshots)))
    return [_Level.mean(values[max(end - _LEVEL_VERSIONS, 0) : end]) for end in range(1, len(values) + 1)]


def _is_lost(level: _Level, recent: Sequence[_Level], levels_tried: int) -> bool:
    """With Bonferroni's allowance for the levels and metrics that are tried, so that a lucky week sets no standard."""
    highest_fallen = level.value - _SMALLEST_DECLINE * (1 - level.value)
    false_alarms = _DECLINE_FALSE_ALARMS / levels_tried
    return all(later.value < highest_fallen and level.is_clearly_above(later, false_alarms) for later in recent)


def fewer_rows(earlier: Sequence[Snapshot], now: Snapshot) -> list[Finding]:
    """`fewer-rows`, where a version has under half the usual rows."""
    if not earlier:
        return []
    usual = median(snapshot.rows for snapshot in earlier[-_USUAL_VERSIONS:])
    if now.rows >= _FEWEST_OF_USUAL * usual:
        return []
    return [FEWER_ROWS.found(cases=now.rows, usual=round(usual))]
