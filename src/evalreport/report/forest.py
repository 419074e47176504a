"""Forest plots: one metric with its interval for each of several slices, models or sets."""

from collections.abc import Sequence

from evalreport.report.cells import MetricCell, inline_text
from evalreport.report.charts import Axis, Forest, ForestRow, Pen, axis
from evalreport.report.language import Language, is_percent
from evalreport.results.metric import Metric


def forest(say: Language, key: str, rows: Sequence[tuple[str, Metric, Pen]], reference: float | None = None) -> Forest:
    """A row for each label, metric and pen. `reference` is drawn as a dashed line."""
    drawn = [_forest_row(say, key, label, metric, row_pen) for label, metric, row_pen in rows]
    values = [] if reference is None else [reference]
    for row in drawn:
        values.extend(row.estimate or ())
    return Forest(metric_axis(say, key, values or [0, 1]), drawn, reference)


def metric_axis(say: Language, key: str, values: Sequence[float]) -> Axis:
    """An axis that is named for a metric and spans the values."""
    label = say(f"metric.{key}.name")
    if is_percent(key):
        label += " (%)"
    return axis(label, min(values), max(values), percent=is_percent(key))


def drawn_estimate(metric: Metric) -> tuple[float, float, float]:
    """The value, the low end and the high end. Without an interval, all three are the value."""
    value = metric.value or 0.0
    if metric.low is None or metric.high is None:
        return value, value, value
    return value, metric.low, metric.high


def _forest_row(say: Language, key: str, label: str, metric: Metric, row_pen: Pen) -> ForestRow:
    text = inline_text(say, MetricCell(key, metric))
    if metric.value is None:
        return ForestRow(label, None, text, row_pen)
    return ForestRow(label, drawn_estimate(metric), text, row_pen)
