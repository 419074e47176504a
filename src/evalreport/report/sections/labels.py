"""The sections on a model's labels: their table, their curves, their calibration, and which are swapped."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from evalreport.analysis import catalog
from evalreport.report.blocks import Block, Figure, Figures, Section
from evalreport.report.cells import Cell, Count, MetricCell, Number, inline_text
from evalreport.report.charts import BLUE, DIAGONAL, GUIDE, INK, Pen, Plot, Series, percent_axis
from evalreport.report.language import Language
from evalreport.report.sections import classes, ranking
from evalreport.report.sections.calibration import observed_bounds, reliability_curve
from evalreport.report.shown import first_of
from evalreport.report.tables import (
    Excerpt,
    LazyRows,
    Row,
    TableBlock,
    TableColumn,
    count_cells,
    count_columns,
    estimates,
    metric_column,
    number_column,
)
from evalreport.results.curves import MANY_CLASSES, Curve, CurveSet
from evalreport.results.multilabel import Swap
from evalreport.results.result import Result

_OF_A_LABEL = (catalog.RECALL, catalog.SPECIFICITY, catalog.PRECISION, catalog.F1)
_AREAS = (catalog.ROC_AUC, catalog.AVERAGE_PRECISION)
_AVERAGES: tuple[catalog.Average, ...] = ("micro", "macro", "weighted")
_WORST_ON_PAPER = 15
_SWAPS_ON_PAPER = 10
_SMALL_HEIGHT = 24  # millimetres, so that a page holds the curves of five labels


def section(say: Language, result: Result) -> Section:
    """The averages over the labels, and a row for each."""
    blocks: list[Block] = [averages_table(say, result), label_table(say, result)]
    if len(result.classes) > MANY_CLASSES and result.has_predictions:
        blocks.append(Figures([classes.recall_spread(say, result)]))
    return Section("classes", say("labels.title"), say("classes.lead", level=100 * result.level), blocks)


def averages_table(say: Language, result: Result) -> TableBlock:
    """Micro, macro and weighted, side by side."""
    keys = [key for key in catalog.AVERAGED_OVER_LABELS if classes.any_class_has(result, key)]
    rows: list[Row] = []
    for average in _AVERAGES:
        averaged = [catalog.averaged(key, average) for key in keys]
        rows.append([say(f"labels.average.{average}"), *(MetricCell(key, result.metrics[key]) for key in averaged)])
    columns = [TableColumn("average", say("labels.average.head"), "text", 25)]
    return TableBlock([*columns, *(metric_column(say, key, short=True) for key in keys)], rows)


def label_table(say: Language, result: Result) -> TableBlock:
    """A row for each label."""
    keys = [key for key in (*_OF_A_LABEL, *_AREAS) if classes.any_class_has(result, key)]
    has_thresholds = any(of_label.threshold is not None for of_label in result.per_class.values())
    columns = [_label_column(say, width=16), TableColumn("positives", say("labels.positives"), width=9)]
    if has_thresholds:
        columns.append(number_column(say, "threshold", 10))
    columns += count_columns(only_in="data")
    columns += [metric_column(say, key, short=True) for key in keys]
    if result.has_predictions:
        columns.append(replace(metric_column(say, catalog.NPV, short=True), only_in="data"))
        keys.append(catalog.NPV)

    def row_of(name: str) -> Row:
        of_label = result.per_class[name]
        row: list[Cell] = [say.class_name(name), Count(of_label.support)]
        if has_thresholds:
            row.append(Number(of_label.threshold, "threshold"))
        return [*row, *count_cells(of_label), *estimates(keys, of_label)]

    excerpt = classes.excerpt_of(say, result, classes.shown_classes(result), row_of, "labels.weakest_only")
    return TableBlock(columns, LazyRows(result.classes, row_of), excerpt=excerpt)


def _label_column(say: Language, width: int) -> TableColumn:
    return TableColumn("class", say("labels.label"), "text", width)


def curves_section(say: Language, result: Result) -> Section | None:
    """The averages' curves, and then a small pair for each label or, among many, for the weakest."""
    roc, precision_recall = result.roc, result.precision_recall
    if roc is None or precision_recall is None:
        return None
    overall_roc = ranking.roc_plot(say, _averages(say, result, roc, catalog.ROC_AUC))
    of_precision = _averages(say, result, precision_recall, catalog.AVERAGE_PRECISION)
    figures = [
        Figure("roc", say("figure.roc.title"), say("labels.curves.averages"), overall_roc),
        ranking.precision_recall_figure(say, of_precision, say("labels.curves.averages")),
    ]
    for name in roc.classes:
        figures += _pair(say, result, name, roc.classes[name], precision_recall.classes[name])
    lead = [say("labels.curves.lead")]
    if result.has_predictions:
        lead.append(say("labels.curves.point"))
    if len(roc.classes) < sum(of_label.roc_auc.value is not None for of_label in result.per_class.values()):
        lead.append(say("labels.curves.many", shown=len(roc.classes)))
    return Section("ranking", say("labels.curves.title"), say.sentences(lead), [Figures(figures)])


def _averages(say: Language, result: Result, curves: CurveSet, key: str) -> list[Series]:
    return ranking.series_of(say, result, CurveSet({}, curves.micro, curves.macro, curves.spread), key)


def _pair(say: Language, result: Result, name: str, roc: Curve, precision_recall: Curve) -> list[Figure]:
    of_label = result.per_class[name]
    roc_series = [Series("", roc, Pen(BLUE))]
    roc_series += ranking.point_with_intervals("", of_label.recall, of_label.specificity, Pen(INK))
    precision_series = [Series("", precision_recall, Pen(BLUE))]
    if of_label.prevalence is not None:
        precision_series.insert(0, Series("", Curve((0, 1), (of_label.prevalence,) * 2), GUIDE))
    if of_label.recall.value is not None and of_label.precision.value is not None:
        point = Curve((of_label.recall.value,), (of_label.precision.value,))
        precision_series.append(Series("", point, Pen(INK), style="points"))

    plots = ranking.roc_plot(say, roc_series), ranking.precision_recall_plot(say, precision_series)
    place = result.classes.index(name) + 1
    figures = []
    for stem, key, plot in zip(("roc", "precision-recall"), _AREAS, plots, strict=True):
        area = inline_text(say, MetricCell(key, getattr(of_label, key)))
        caption = say("labels.curves.area", metric=key, area=area)
        small_plot = replace(plot, height=_SMALL_HEIGHT, value_title="")
        figures.append(Figure(f"{stem}-label-{place}", say.class_name(name), caption, small_plot))
    return figures


def calibration_section(say: Language, result: Result) -> Section | None:
    """All labels' probabilities in one figure, and a row for each label."""
    assert result.labels is not None
    if not result.labels.reliability:
        return None
    bins = result.labels.reliability
    line = Series("", reliability_curve(bins), Pen(BLUE))
    plot = reliability_plot(say, [line, replace(line, style="points", bounds=observed_bounds(bins))])
    figure = Figure("reliability", say("figure.reliability.title"), say("labels.calibration.caption"), plot)
    lead = say("labels.calibration.lead", ece=result.metrics[catalog.ECE_MACRO].value)
    blocks: list[Block] = [Figures([figure]), calibration_table(say, result)]
    return Section("calibration", say("section.calibration"), lead, blocks)


def reliability_plot(say: Language, series: Sequence[Series]) -> Plot:
    """The axes and the diagonal, around any series."""
    x_axis, y_axis = (percent_axis(say(f"labels.calibration.{key}")) for key in ("stated_axis", "observed_axis"))
    return Plot(x_axis, y_axis, [DIAGONAL, *series])


def calibration_table(say: Language, result: Result) -> TableBlock:
    """Paper has room for the labels with the largest calibration error."""

    def row_of(name: str) -> Row:
        of_label = result.per_class[name]
        shares = [Number(of_label.prevalence, "percent"), Number(of_label.mean_probability, "percent")]
        return [say.class_name(name), *shares, *estimates((catalog.ECE, catalog.BRIER), of_label)]

    def error(name: str) -> float:
        ece = result.per_class[name].ece
        if ece is None or ece.value is None:
            return 0.0
        return ece.value

    shown: Sequence[str] = result.classes
    if len(classes.shown_classes(result)) < len(result.classes):
        shown = sorted(result.classes, key=error, reverse=True)[:_WORST_ON_PAPER]
    columns = [
        _label_column(say, width=25),
        TableColumn("prevalence", say("labels.calibration.observed")),
        TableColumn("mean_probability", say("labels.calibration.stated")),
        *(metric_column(say, key) for key in (catalog.ECE, catalog.BRIER)),
    ]
    excerpt = classes.excerpt_of(say, result, shown, row_of, "labels.calibration.worst_only")
    return TableBlock(columns, LazyRows(result.classes, row_of), excerpt=excerpt)


def lines_tables(say: Language, model: str, result: Result) -> list[TableBlock]:
    """What --calibrate fitted for each label, to deploy. Each run has its own."""
    fits = {"": result.recalibration}
    if result.runs is not None:
        fits = {say("study.runs.named", name=name): run.recalibration for name, run in result.runs.parts.items()}
    columns = [_label_column(say, width=40)]
    columns += [TableColumn(key, say(f"labels.lines.{key}")) for key in ("intercept", "slope")]
    tables = []
    for run, fitted in fits.items():
        assert fitted is not None
        rows: list[Row] = []
        for name, (intercept, slope) in fitted.lines.items():
            rows.append([say.class_name(name), Number(intercept, "threshold"), Number(slope, "threshold")])
        predictor = say("study.recalibration.raw" if fitted.of_raw_score else "study.recalibration.log_odds")
        note = say.sentences([say("labels.lines.lead"), predictor])
        tables.append(TableBlock(columns, rows, say.labelled(model, run), note, _first_rows(say, rows)))
    return tables


def thresholds_table(say: Language, results: Mapping[str, Result]) -> TableBlock:
    """Each model's threshold for each label."""
    rows: list[Row] = []
    for name in first_of(results).classes:
        thresholds = [Number(result.per_class[name].threshold, "threshold") for result in results.values()]
        rows.append([say.class_name(name), *thresholds])
    columns = [_label_column(say, width=24), *(TableColumn(model, model) for model in results)]
    return TableBlock(columns, rows, excerpt=_first_rows(say, rows))


def _first_rows(say: Language, rows: Sequence[Row]) -> Excerpt | None:
    if len(rows) <= MANY_CLASSES:
        return None
    return Excerpt(rows[:MANY_CLASSES], say("labels.lines.first", shown=MANY_CLASSES))


def swaps_section(say: Language, result: Result) -> Section | None:
    """Which labels are added where another is missed."""
    assert result.labels is not None
    if not result.labels.swaps:
        return None
    return Section("swaps", say("labels.swaps.title"), say("labels.swaps.lead"), [swaps_table(say, result)])


def swaps_table(say: Language, result: Result) -> TableBlock:
    """Beside each pair's share stands how often that label is added anywhere, which is what chance would give."""
    assert result.labels is not None
    swaps = result.labels.swaps

    def row_of(swap: Swap) -> Row:
        missed, added = result.per_class[swap.missed], result.per_class[swap.added]
        shares = [Number(min(swap.cases / max(missed.fn or 0, 1), 1), "percent")]
        shares.append(Number((added.fp or 0) / result.input.rows, "percent"))
        return [say.class_name(swap.missed), say.class_name(swap.added), Count(swap.cases), *shares]

    columns = [TableColumn(key, say(f"labels.swaps.{key}"), "text", 24) for key in ("missed", "added")]
    columns.append(number_column(say, "cases", 10))
    columns += [TableColumn(key, say(f"labels.swaps.{key}")) for key in ("of_misses", "anywhere")]
    excerpt = None
    if len(swaps) > _SWAPS_ON_PAPER:
        excerpt = Excerpt(LazyRows(swaps[:_SWAPS_ON_PAPER], row_of), say("labels.swaps.first", shown=_SWAPS_ON_PAPER))
    return TableBlock(columns, LazyRows(swaps, row_of), excerpt=excerpt)
