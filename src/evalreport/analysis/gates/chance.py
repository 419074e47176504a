"""Whether chance explains the difference between two results on separate cases."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from evalreport.metrics.intervals import quantile
from evalreport.results.metric import Metric


@dataclass(frozen=True)
class Reach:
    """How far under and over an estimate the truth may lie, as standard errors.

    The two differ near the end of a metric's range, where an interval is skewed.
    """

    down: float
    up: float

    @classmethod
    def of(cls, metric: Metric, level: float) -> Reach | None:
        """From the arms of an interval at that level. None where there is no interval."""
        if metric.value is None or metric.low is None or metric.high is None:
            return None
        z = quantile(level)
        return cls(down=(metric.value - metric.low) / z, up=(metric.high - metric.value) / z)


def chance_gap(higher: Reach, lower: Reach, false_alarms: float) -> float:
    """The gap between two equal models' estimates that is exceeded, in this direction, with that probability.

    This is Newcombe's (1998) square-and-add method, which joins the two arms that face each other. Where the results
    share some cases it errs on the side of no alarm.
    """
    return NormalDist().inv_cdf(1 - false_alarms) * math.hypot(higher.down, lower.up)
