"""Two classes: other thresholds, and other populations."""

from typing import Literal

from msgspec import Struct

from evalreport.results.curves import Numbers
from evalreport.results.metric import Metric

USUAL_THRESHOLD = 0.5  # where the other class becomes the less likely one

PointRule = Literal["file", "sensitivity", "specificity", "youden"]


class OperatingPoint(Struct, frozen=True, kw_only=True):
    """The rates at one threshold."""

    rule: PointRule  # all but the first are chosen on this data
    target: float | None = None
    threshold: float | None  # None for the file's own predictions, and where no row is called positive
    recall: Metric
    specificity: Metric
    precision: Metric
    npv: Metric


class DecisionCurve(Struct, frozen=True):
    """Net benefit at each threshold probability. Treating none has 0."""

    thresholds: Numbers
    model: Numbers
    treat_all: Numbers


class Population(Struct, frozen=True):
    """The predictive values where this share of the cases is positive."""

    prevalence: float
    precision: Metric
    npv: Metric
    decision: DecisionCurve | None = None


class Thresholds(Struct, frozen=True):
    """All that is said of the choice of a threshold."""

    of_class: str  # the positive class, else the second
    points: tuple[OperatingPoint, ...]
    decision: DecisionCurve | None = None
    population: Population | None = None
    # Where one threshold gives the input its own predictions: the highest score called negative, and the lowest called
    # positive.
    implied: tuple[float, float] | None = None
