"""One input's main metric over its versions, and the drops that chance does not explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

from evalreport.batch.records import Glance

_FALSE_ALARMS = 0.05  # for a whole run, however many models it has


@dataclass(frozen=True)
class Point:
    created: str
    value: float
    low: float
    high: float
    dropped: bool


def trend_metric(glance: Glance) -> str:
    return "accuracy" if glance.metrics["accuracy"].value is not None else "roc_auc"


def trend(history: Sequence[Glance], models: int) -> list[Point]:
    """Versions are taken as separate samples. Where they share cases, that errs on the side of no alarm."""
    limit = NormalDist().inv_cdf(1 - _FALSE_ALARMS / models)
    points: list[Point] = []
    earlier_error = 0.0
    for glance in history:
        metric = glance.metrics.get(trend_metric(history[-1]))
        if metric is None or metric.value is None or metric.low is None or metric.high is None:
            continue
        z = NormalDist().inv_cdf((1 + glance.level) / 2)
        # The longer arm of the interval, as a standard error.
        error = max(metric.value - metric.low, metric.high - metric.value) / z
        dropped = bool(points) and points[-1].value - metric.value > limit * math.hypot(earlier_error, error)
        points.append(Point(glance.created, metric.value, metric.low, metric.high, dropped))
        earlier_error = error
    return points
