"""The cases before and after aggregation and recalibration, and what a chosen threshold brings."""

from collections.abc import Iterator, Mapping, Sequence

from evalreport.analysis import catalog
from evalreport.report.blocks import Block, Entry, Facts, Figure, Figures, Section
from evalreport.report.cells import Cell, Count, MetricCell, Number
from evalreport.report.charts import BLUE, DIAGONAL, GREY, INK, Pen, Plot, Series, pen, percent_axis
from evalreport.report.language import Language, metric_value
from evalreport.report.sections import labels, parts
from evalreport.report.sections.calibration import reliability_curve, reliability_plot
from evalreport.report.sections.study_words import amount_text, main_keys, units
from evalreport.report.shown import first_of
from evalreport.report.tables import (
    Row,
    TableBlock,
    TableColumn,
    metric_column,
    model_column,
    narrow_metric_column,
    number_column,
)
from evalreport.results.curves import Curve
from evalreport.results.metric import Metric
from evalreport.results.result import Result
from evalreport.results.study import Recalibration

_FEWEST_ROWS_IN_BIN = 5  # these curves have no intervals to show that a bin is noise
_GAINS_HEIGHT = 55
_PEN_BEFORE = Pen(GREY, (4, 1.5))
_OF_PROBABILITIES = tuple(key for key, spec in catalog.METRICS.items() if spec.family == "probability")


def sections(say: Language, results: Mapping[str, Result]) -> Iterator[Section | None]:
    """Every section that a study's options add. The results are by model, and a lone model has an empty name."""
    yield parts.section(say, results, "folds")
    yield parts.section(say, results, "runs")
    yield _levels_section(say, results)
    yield _threshold_section(say, results)
    yield _recalibration_section(say, results)


def tables(say: Language, results: Mapping[str, Result]) -> list[TableBlock | Facts]:
    """The tables of those sections, for a sheet."""
    blocks: list[TableBlock | Facts] = []
    for section in filter(None, sections(say, results)):
        blocks += [block for block in section.blocks if isinstance(block, TableBlock | Facts)]
    return blocks


def _estimates(keys: Sequence[str], metrics: Mapping[str, Metric]) -> list[Cell]:
    return [MetricCell(key, metrics.get(key)) for key in keys]


def _levels_section(say: Language, results: Mapping[str, Result]) -> Section | None:
    first = first_of(results)
    if first.before_aggregation is None:
        return None
    keys = main_keys(first)
    unit = units(say, first, 1)
    rows: list[Row] = []
    for name, result in results.items():
        before = result.before_aggregation
        assert before is not None
        by_unit = say.labelled(name, say("study.levels.by_unit", unit=unit))
        by_row = say.labelled(name, say("study.levels.by_row"))
        rows.append([by_unit, Count(result.input.rows), *_estimates(keys, result.metrics)])
        rows.append([by_row, Count(before.rows), *_estimates(keys, before.metrics)])
    columns = [TableColumn("level", say("study.levels.level"), "text", 20), TableColumn("cases", "n", width=8)]
    columns += [narrow_metric_column(say, key) for key in keys]
    lead = [say("study.levels.lead", unit=unit)]
    if first.recalibration:
        lead.append(say("study.levels.as_given"))
    elif first.threshold:
        lead.append(say("study.levels.one_threshold"))
    title = say("study.levels.title", unit=unit)
    return Section("levels", title, say.sentences(lead), [TableBlock(columns, rows)])


def _threshold_section(say: Language, results: Mapping[str, Result]) -> Section | None:
    """Page 1 says all there is of a lone model's threshold, but for the gains curve."""
    first = first_of(results)
    if first.threshold is None or first.threshold.rule == "fixed":
        return None
    blocks: list[Block] = []
    if len(results) > 1 and first.is_multi_label:
        blocks.append(labels.thresholds_table(say, results))
    elif len(results) > 1:
        blocks.append(_thresholds_table(say, results))
    if first.threshold.review:
        blocks.append(Figures([_gains(say, results)]))
    if not blocks:
        return None
    return Section("chosen-threshold", say("study.threshold.title"), "", blocks)


def _thresholds_table(say: Language, results: Mapping[str, Result]) -> TableBlock:
    columns = [model_column(say), number_column(say, "threshold")]
    rows: list[Row] = []
    outcome = None
    for name, result in results.items():
        chosen = result.threshold
        assert chosen is not None
        row: list[Cell] = [name, Number(chosen.value, "threshold")]
        if chosen.expected_cost:
            outcome = TableColumn("expected_cost", say("study.threshold.cost"))
            row.append(amount_text(say, chosen.expected_cost))
        elif chosen.review:
            outcome = TableColumn("lift", say("study.review.lift"))
            row.append(amount_text(say, chosen.review.lift))
        rows.append(row)
    if outcome:
        columns.append(outcome)
    return TableBlock(columns, rows)


def _gains(say: Language, results: Mapping[str, Result]) -> Figure:
    series = [DIAGONAL]
    budgets = []
    for index, (name, result) in enumerate(results.items()):
        assert result.threshold is not None and result.threshold.review is not None
        review = result.threshold.review
        series.append(Series(name, review.gains, pen(index)))
        recall = result.metrics[catalog.RECALL].value or 0
        precision = result.metrics[catalog.PRECISION].value
        prevalence = result.majority.metrics[catalog.AVERAGE_PRECISION]
        if precision:
            budgets.append((recall * prevalence / precision, recall))
    if budgets:
        shares_looked_at, recalls = zip(*budgets, strict=True)
        series.append(Series(say("study.review.budget"), Curve(shares_looked_at, recalls), Pen(INK), style="points"))
    x_axis = percent_axis(say("study.review.looked_at"))
    y_axis = percent_axis(say("study.review.caught"))
    plot = Plot(x_axis, y_axis, series, _GAINS_HEIGHT)
    return Figure("gains", say("study.review.figure"), say("study.review.caption"), plot)


def _recalibration_section(say: Language, results: Mapping[str, Result]) -> Section | None:
    first = first_of(results)
    if first.recalibration is None:
        return None
    keys = [key for key in _OF_PROBABILITIES if key in first.metrics]
    formulas, lines = [], []
    rows: list[Row] = []
    figures = []
    for index, (name, result) in enumerate(results.items()):
        assert result.recalibration is not None and result.before_calibration is not None
        if result.is_multi_label:
            lines += labels.lines_tables(say, name, result)
        else:
            formulas += _formulas(say, name, result, result.recalibration)
        rows.append([say.labelled(name, say("study.before")), *_estimates(keys, result.before_calibration.metrics)])
        rows.append([say.labelled(name, say("study.after")), *_estimates(keys, result.metrics)])
        figures += _before_and_after(say, name, result, index)
    columns = [TableColumn("scores", say("study.recalibration.scores"), "text", 18)]
    columns += [metric_column(say, key) for key in keys]
    lead = say("study.recalibration.lead", tuned_on=first.recalibration.tuned_on, rows=first.recalibration.tuned_rows)
    blocks: list[Block] = [TableBlock(columns, rows), Figures(figures), *lines]
    if formulas:
        blocks.insert(0, Facts(formulas))
    return Section("recalibration", say("study.recalibration.title"), lead, blocks)


def _formulas(say: Language, model: str, result: Result, fitted: Recalibration) -> list[Entry]:
    term = say.labelled(model, say("study.recalibration.to_deploy"))
    if result.runs is None:
        return [Entry(term, _formula(say, result, fitted))]
    entries = []
    for name, run in result.runs.parts.items():
        assert run.recalibration is not None
        of_run = say.labelled(say("study.runs.named", name=name), _formula(say, result, run.recalibration))
        entries.append(Entry(term, of_run))
    return entries


def _formula(say: Language, result: Result, fitted: Recalibration) -> str:
    if fitted.temperature is not None:
        return say("study.recalibration.temperature", temperature=fitted.temperature)
    assert result.thresholds is not None
    predictor = say("study.recalibration.log_odds")
    if fitted.of_raw_score:
        predictor = say("study.recalibration.raw")
    line = say(
        "study.recalibration.line", name=result.thresholds.of_class, intercept=fitted.intercept, slope=fitted.slope
    )
    return say.sentences([line, predictor])


def _before_and_after(say: Language, model: str, result: Result, place: int) -> list[Figure]:
    after, before = result.calibration, result.before_calibration
    if result.labels is not None and before is not None:
        lines = [Series(say("study.after"), reliability_curve(result.labels.reliability), Pen(BLUE))]
        if before.bins:
            lines.insert(0, Series(say("study.before"), reliability_curve(before.bins), _PEN_BEFORE))
        return [_recalibration_figure(say, model, place, labels.reliability_plot(say, lines))]
    if after is None or before is None:
        return []
    series = []
    if before.bins:
        error = metric_value(catalog.ECE, before.metrics[catalog.ECE].value)
        series.append(
            Series(say("study.before"), reliability_curve(before.bins, _FEWEST_ROWS_IN_BIN), _PEN_BEFORE, error)
        )
    error = metric_value(catalog.ECE, result.metrics[catalog.ECE].value)
    series.append(Series(say("study.after"), reliability_curve(after.bins, _FEWEST_ROWS_IN_BIN), Pen(BLUE), error))
    return [_recalibration_figure(say, model, place, reliability_plot(say, after, series))]


def _recalibration_figure(say: Language, model: str, place: int, plot: Plot) -> Figure:
    name = "recalibration"
    if model:
        name += f"-{place + 1}"
    title = say.labelled(model, say("study.recalibration.figure"))
    return Figure(name, title, say("study.recalibration.caption"), plot)
