"""The curves of several models, overlaid."""

from collections.abc import Mapping

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Figure, Figures, Section
from evalreport.report.cells import MetricCell, inline_text
from evalreport.report.charts import Pen, Series, pen
from evalreport.report.language import Language
from evalreport.report.sections import labels
from evalreport.report.sections.calibration import reliability_curve, reliability_plot
from evalreport.report.sections.ranking import point_with_intervals, precision_recall_figure, roc_plot
from evalreport.report.sections.thresholds import decision_figure
from evalreport.report.shown import first_of, has_scores, sought_class
from evalreport.results.comparison import Comparison
from evalreport.results.result import Result

_FEWEST_ROWS_IN_BIN = 10  # overlaid curves have no intervals to show that a bin is noise


def section(say: Language, comparison: Comparison) -> Section | None:
    """ROC, precision-recall, reliability and decision curves, as far as the models have them."""
    figures = overlaid_figures(say, comparison.models)
    if not figures:
        return None
    return Section("curves", say("section.curves"), "", [Figures(figures)])


def overlaid_figures(say: Language, results: Mapping[str, Result]) -> list[Figure]:
    """Figures with a curve for each named result."""
    pens = {name: pen(index) for index, name in enumerate(results)}
    figures = [
        _roc(say, results, pens),
        _precision_recall(say, results, pens),
        _reliability(say, results, pens),
        _decision(say, results, pens),
    ]
    return [figure for figure in figures if figure is not None]


def _drawn_class(results: Mapping[str, Result]) -> str | None:
    """The one of two classes that is to be found. With more, the macro average is drawn."""
    return sought_class(first_of(results))


def _caption(say: Language, of_class: str | None) -> str:
    if of_class is None:
        return say("compare.macro_curves")
    return say("compare.class_curves", name=of_class)


def _curve(say: Language, label: str, result: Result, key: str, of_class: str | None, model_pen: Pen) -> list[Series]:
    """The curve whose area is the metric of that key, if the result has it."""
    curves = result.roc if key == catalog.ROC_AUC else result.precision_recall
    if curves is None or (of_class is not None and of_class not in curves.classes):
        return []
    if of_class is None:
        curve = curves.macro
        area = result.metrics[catalog.averaged(key, "macro")]
    else:
        curve = curves.classes[of_class]
        area = getattr(result.per_class[of_class], key)
    if curve is None:
        return []
    return [Series(label, curve, model_pen, inline_text(say, MetricCell(key, area)))]


def _point(label: str, result: Result, of_class: str | None, model_pen: Pen) -> list[Series]:
    """A model with labels alone, such as a human reader."""
    if of_class is None:
        recall = result.metrics[catalog.RECALL_MACRO if result.is_multi_label else catalog.BALANCED_ACCURACY]
        specificity = result.metrics[catalog.SPECIFICITY_MACRO]
    else:
        recall = result.per_class[of_class].recall
        specificity = result.per_class[of_class].specificity
    return point_with_intervals(label, recall, specificity, model_pen)


def _roc(say: Language, results: Mapping[str, Result], pens: Mapping[str, Pen]) -> Figure | None:
    of_class = _drawn_class(results)
    curves, points = [], []
    for name, result in results.items():
        if has_scores(result):
            curves += _curve(say, name, result, catalog.ROC_AUC, of_class, pens[name])
        else:
            points += _point(name, result, of_class, pens[name])
    if not curves and not points:
        return None
    caption = [_caption(say, of_class)]
    if points:
        caption.append(say("compare.points"))
    plot = roc_plot(say, curves + points)
    if not curves:
        plot = replace(plot, value_title="")
    return Figure("roc", say("figure.roc.title"), say.sentences(caption), plot)


def _precision_recall(say: Language, results: Mapping[str, Result], pens: Mapping[str, Pen]) -> Figure | None:
    of_class = _drawn_class(results)
    drawn = []
    for name, result in results.items():
        drawn += _curve(say, name, result, catalog.AVERAGE_PRECISION, of_class, pens[name])
    if not drawn:
        return None
    return precision_recall_figure(say, drawn, _caption(say, of_class))


def _reliability(say: Language, results: Mapping[str, Result], pens: Mapping[str, Pen]) -> Figure | None:
    by_label = {name: result.labels.reliability for name, result in results.items() if result.labels}
    if any(by_label.values()):
        series = [Series(name, reliability_curve(bins), pens[name]) for name, bins in by_label.items() if bins]
        plot = labels.reliability_plot(say, series)
        return Figure("reliability", say("figure.reliability.title"), say("labels.curves.averages"), plot)
    calibrations = {name: result.calibration for name, result in results.items() if result.calibration}
    if not calibrations:
        return None
    drawn = []
    for name, calibration in calibrations.items():
        drawn.append(Series(name, reliability_curve(calibration.bins, _FEWEST_ROWS_IN_BIN), pens[name]))
    plot = reliability_plot(say, first_of(calibrations), drawn)
    return Figure("reliability", say("figure.reliability.title"), say("compare.reliability"), plot)


def _decision(say: Language, results: Mapping[str, Result], pens: Mapping[str, Pen]) -> Figure | None:
    drawn = []
    prevalence = None
    for name, result in results.items():
        population = result.population
        if population and population.decision:
            drawn.append((name, population.decision, pens[name]))
            prevalence = population.prevalence
        elif result.thresholds and result.thresholds.decision:
            drawn.append((name, result.thresholds.decision, pens[name]))
    if not drawn:
        return None
    return decision_figure(say, drawn, prevalence)
