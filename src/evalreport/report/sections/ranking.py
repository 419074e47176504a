"""ROC and precision-recall curves."""

from collections.abc import Sequence

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.core.provenance import EXAMPLES
from evalreport.report.blocks import Figure, Figures, Section
from evalreport.report.cells import MetricCell, inline_text
from evalreport.report.charts import DIAGONAL, GREY, INK, Pen, Plot, Series, pen, percent_axis
from evalreport.report.language import Language, metric_value
from evalreport.report.shown import has_scores, sought_class
from evalreport.results.curves import MANY_CLASSES, Curve, CurveSet
from evalreport.results.metric import Metric
from evalreport.results.result import Result

_HEIGHT = 61  # leaves the curves of a few classes room on the page of their table
_MICRO_PEN = Pen(GREY, (1, 1.2), 1.3)
_MACRO_PEN = Pen(INK, (3.5, 1.5), 1.3)


def section(say: Language, result: Result) -> Section | None:
    """How well the scores rank each class's cases. Of two classes, one curve says it all."""
    if result.roc is None:
        return None
    kind = "roc" if has_scores(result) else "one_point"
    sought = sought_class(result)
    if sought is None:
        lead = [say(f"ranking.{kind}_lead"), *_remarks(say, result)]
        figures = _figures_of_classes(say, result, result.roc, kind)
    else:
        lead = [say(f"ranking.two_classes.{kind}_lead", name=sought)]
        figures = _figures_of_one_class(say, result, sought, kind)
    return Section("ranking", say("section.ranking"), say.sentences(lead), [Figures(figures)])


def point_with_intervals(label: str, recall: Metric, specificity: Metric, point_pen: Pen) -> list[Series]:
    """An operating point on a ROC figure, with a cross for its two intervals."""
    if recall.value is None or specificity.value is None:
        return []
    point = Series(label, Curve((1 - specificity.value,), (recall.value,)), point_pen, style="points")
    if recall.low is not None and recall.high is not None:
        point = replace(point, bounds=([recall.low], [recall.high]))
    if specificity.low is not None and specificity.high is not None:
        point = replace(point, x_bounds=([1 - specificity.high], [1 - specificity.low]))
    return [point]


def area_key(result: Result) -> str:
    """The metric that is the area under this result's ROC curves."""
    return catalog.ROC_AUC if has_scores(result) else catalog.HARD_LABEL_AUC


def roc_plot(say: Language, series: Sequence[Series], area: str = catalog.ROC_AUC) -> Plot:
    """The axes and the diagonal of a ROC figure, around any series. `area` heads the legend's values."""
    x_axis = percent_axis(say("axis.false_alarms"))
    y_axis = percent_axis(say("axis.sensitivity"))
    return Plot(x_axis, y_axis, [DIAGONAL, *series], _HEIGHT, say(f"metric.{area}.short"))


def precision_recall_plot(say: Language, series: Sequence[Series]) -> Plot:
    """The axes of a precision-recall figure, around any series."""
    x_axis = percent_axis(say("axis.recall"))
    y_axis = percent_axis(say("axis.precision"))
    return Plot(x_axis, y_axis, series, _HEIGHT, say(f"metric.{catalog.AVERAGE_PRECISION}.name"))


def precision_recall_figure(say: Language, series: Sequence[Series], caption: str) -> Figure:
    """That plot with its title."""
    plot = precision_recall_plot(say, series)
    return Figure("precision-recall", say("figure.precision_recall.title"), caption, plot)


def _figures_of_classes(say: Language, result: Result, roc: CurveSet, kind: str) -> list[Figure]:
    plot = roc_plot(say, series_of(say, result, roc, area_key(result)), area_key(result))
    figures = [Figure("roc", say(f"figure.{kind}.title"), say(f"figure.{kind}.caption"), plot)]
    if result.precision_recall:
        series = series_of(say, result, result.precision_recall, catalog.AVERAGE_PRECISION)
        figures.append(precision_recall_figure(say, series, say("figure.precision_recall.caption")))
    return figures


def _figures_of_one_class(say: Language, result: Result, name: str, kind: str) -> list[Figure]:
    of_class = result.per_class[name]
    series = _class_curve(say, result, result.roc, area_key(result), name)
    point = point_with_intervals(say("thresholds.rule.file"), of_class.recall, of_class.specificity, Pen(INK))
    caption = [say(f"ranking.two_classes.{kind}_caption")]
    if point:
        caption.append(say("ranking.two_classes.point"))
    title = say(f"ranking.two_classes.{kind}_title")
    plot = roc_plot(say, series + point, area_key(result))
    figures = [Figure("roc", title, say.sentences(caption), plot)]
    if result.precision_recall:
        series = _class_curve(say, result, result.precision_recall, catalog.AVERAGE_PRECISION, name)
        figure = precision_recall_figure(say, series, say("figure.precision_recall.caption"))
        figures.append(replace(figure, title=say("ranking.two_classes.precision_recall_title")))
    return figures


def _class_curve(say: Language, result: Result, curves: CurveSet | None, key: str, name: str) -> list[Series]:
    if curves is None or name not in curves.classes:
        return []
    area = MetricCell(key, getattr(result.per_class[name], key))
    return [Series(say.class_name(name), curves.classes[name], pen(0), inline_text(say, area))]


def _remarks(say: Language, result: Result) -> list[str]:
    remarks = [say("ranking.averages")]
    area = result.metrics[catalog.ROC_AUC_MACRO_CURVE].value
    if area is not None:
        mean = result.metrics[catalog.ROC_AUC_MACRO].value
        remarks.append(say("ranking.macro_curve", mean=mean, area=area))
    absent = [name for name, of_class in result.per_class.items() if not of_class.support]
    if absent:
        remarks.append(say("ranking.without", classes=absent[:EXAMPLES], count=len(absent)))
    if result.roc and result.roc.spread:
        remarks.append(say("ranking.many"))
    return remarks


def _class_pens(result: Result) -> dict[str, Pen]:
    """A class has one pen in every figure."""
    names = list(result.classes)
    if len(names) > MANY_CLASSES:
        names = []
        for curves in filter(None, (result.roc, result.precision_recall)):
            names.extend(curves.classes)
    return {name: pen(index) for index, name in enumerate(dict.fromkeys(names))}


def series_of(say: Language, result: Result, curves: CurveSet, key: str) -> list[Series]:
    """Every curve of the set, with its area."""
    series = []
    band = curves.spread
    if band:
        bounds = (band.low, band.high)
        series.append(Series(say("ranking.spread"), Curve(band.x, band.low), Pen(GREY), style="band", bounds=bounds))
    pens = _class_pens(result)
    for name, curve in curves.classes.items():
        area = getattr(result.per_class[name], key).value
        series.append(Series(say.class_name(name), curve, pens[name], metric_value(key, area)))
    if curves.micro:
        area = result.metrics[catalog.averaged(key, "micro")].value
        series.append(Series(say("ranking.micro"), curves.micro, _MICRO_PEN, metric_value(key, area)))
    if curves.macro:
        area = result.metrics[catalog.averaged(key, "macro")].value
        series.append(Series(say("ranking.macro"), curves.macro, _MACRO_PEN, metric_value(key, area)))
    return series
